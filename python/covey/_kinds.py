"""The way into every public function, for arguments of any kind.

No site can write to Dask's arrays, JAX's or `numpy.matrix`. Each is lent to a kind that has a site,
and the results are handed back.
"""

import contextlib
import functools
import inspect
import itertools
import sys
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from covey._arguments import Array, is_instance
from covey._dask import ShapeCheck, call_lazily
from covey._narrowing import held_in_single
from covey._results import map_arrays
from covey._screening import PLAIN_TYPES, screened
from covey._tensors import never_compiled


def any_kind[F: Callable[..., Any]](
    check_shapes: ShapeCheck | None = None, /, **core_axes: int
) -> Callable[[F], F]:
    """`core_axes` names the array parameters, first one first, and counts their own last axes.

    `check_shapes` is a check of the function's that needs the batch axes of whole Dask arrays.
    """

    def decorate(function: F) -> F:
        signature = inspect.signature(function)
        first = next(iter(core_axes))

        @functools.wraps(function)
        @never_compiled
        def call(*given: Any, **named: Any) -> Any:
            if PLAIN_TYPES.issuperset(map(type, (*given, *named.values()))):
                return function(*given, **named)
            names = itertools.chain(signature.parameters, itertools.repeat("an argument"))
            given = tuple(map(screened, names, given))
            named = {name: screened(name, value) for name, value in named.items()}
            if not any(map(_is_foreign, (*given, *named.values()))):
                return function(*given, **named)
            arguments = signature.bind(*given, **named).arguments
            if any(is_instance(arguments.get(name), "dask.array", "Array") for name in core_axes):
                return call_lazily(call, arguments, core_axes, check_shapes)
            with contextlib.ExitStack() as loans:
                lent = {name: _lent(name, value, loans) for name, value in arguments.items()}
                loans.callback(held_in_single.reset, held_in_single.set(_narrows(arguments[first])))
                result = function(**lent)
            return map_arrays(result, functools.partial(_handed_back, like=arguments[first]))

        return cast(F, call)

    return decorate


def _is_foreign(value: object) -> bool:
    return type(value) not in PLAIN_TYPES and (
        isinstance(value, np.matrix)
        or is_instance(value, "dask.array", "Array")
        or is_instance(value, "jax", "Array")
    )


def _lent(name: str, value: Any, loans: contextlib.ExitStack) -> Any:
    if not is_instance(value, "jax", "Array"):
        return value
    if is_instance(value, "jax.core", "Tracer"):
        raise TypeError(f"{name} is being traced, but covey cannot run under jit, grad or vmap")
    if len(value.devices()) > 1:
        raise ValueError(f"{name} is spread over several devices, but must be on one")
    if _device_of(value).platform == "cpu":
        return np.asarray(value)
    try:
        import cupy
    except ModuleNotFoundError:
        raise TypeError(f"{name} is a JAX array on a GPU, which needs CuPy installed") from None
    with cupy.cuda.Device(value.__dlpack_device__()[1]):
        # JAX may reuse the memory once the call returns, and knows nothing of CuPy's stream.
        loans.callback(cupy.cuda.get_current_stream().synchronize)
        return cupy.from_dlpack(value)


def _narrows(like: Any) -> bool:
    """Whether `_handed_back` rounds double precision to single."""
    return is_instance(like, "jax", "Array") and not sys.modules["jax"].config.jax_enable_x64


def _handed_back(array: Array, like: Any) -> Array:
    if isinstance(like, np.matrix):
        return np.asmatrix(array) if np.ndim(array) == 2 else array
    if not is_instance(like, "jax", "Array"):
        return array
    import jax

    if _device_of(like).platform == "cpu":
        return jax.device_put(array, _device_of(like))
    with array.device:
        return jax.dlpack.from_dlpack(array)


def _device_of(jax_array: Array) -> Any:
    (device,) = jax_array.devices()
    return device
