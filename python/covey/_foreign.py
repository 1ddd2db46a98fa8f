"""Arrays that the compiled core cannot write to: JAX's, Dask's and `numpy.matrix`.

JAX's arrays and matrices are lent to NumPy or CuPy, and the results are handed back.
"""

import contextlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from covey._arguments import Array, is_instance
from covey._screening import PLAIN_TYPES


def call_on_loan(
    solve: Callable[[dict[str, Array], bool], dict[str, Array]], inputs: dict[str, Any]
) -> dict[str, Array]:
    first = next(iter(inputs.values()))
    narrows = is_instance(first, "jax", "Array") and not sys.modules["jax"].config.jax_enable_x64
    with contextlib.ExitStack() as loans:
        lent = {name: _lent(name, value, loans) for name, value in inputs.items()}
        outputs = solve(lent, narrows)
    return {name: _handed_back(array, first) for name, array in outputs.items()}


def is_foreign(value: object) -> bool:
    return type(value) not in PLAIN_TYPES and (
        isinstance(value, np.matrix)
        or is_instance(value, "dask.array", "Array")
        or is_instance(value, "jax", "Array")
    )


def _lent(name: str, value: Any, loans: contextlib.ExitStack) -> Any:
    if not is_instance(value, "jax", "Array"):
        return value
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
