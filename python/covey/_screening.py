"""Refuses arguments that mean more than their numbers, which alone reach the compiled core."""

import functools
import inspect
import itertools
from collections import deque
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from covey._arguments import Array, is_instance, masked_error
from covey._tensors import is_tensor, never_compiled, plain_tensor, traced_error

PLAIN_TYPES = frozenset((np.ndarray, bool, int, float, complex, str, type(None), *np.ScalarType))
"""The types that need no screening."""


def screens_arguments[F: Callable[..., Any]](function: F) -> F:
    """The way into every public function."""
    parameters = inspect.signature(function).parameters

    @functools.wraps(function)
    @never_compiled
    def call(*given: Any, **named: Any) -> Any:
        if PLAIN_TYPES.issuperset(map(type, (*given, *named.values()))):
            return function(*given, **named)
        names = itertools.chain(parameters, itertools.repeat("an argument"))
        return function(
            *map(screened, names, given),
            **{name: screened(name, value) for name, value in named.items()},
        )

    return cast(F, call)


def screened(name: str, value: Any) -> Any:
    """Takes an array or an option, and returns one of equal value."""
    if type(value) in PLAIN_TYPES:
        return value
    if is_tensor(value):
        return plain_tensor(name, value)
    if isinstance(value, np.ndarray):
        return value if isinstance(value, np.matrix) else unmasked(name, value)
    if isinstance(value, list | tuple | deque) and not PLAIN_TYPES.issuperset(map(type, value)):
        return [_screened_item(name, item) for item in value]
    if is_instance(value, "torch.fx", "Proxy"):
        raise traced_error(name)
    if is_instance(value, "jax.core", "Tracer"):
        raise TypeError(f"{name} is being traced, but covey cannot run under jit, grad or vmap")
    return value


def unmasked(name: str, value: object) -> Array:
    """As `numpy.asarray`, which would drop a mask and show the numbers under it."""
    array = np.asanyarray(value)
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        raise masked_error(name)
    return np.asarray(array)


def _screened_item(name: str, item: Any) -> Any:
    # NumPy would compute a Dask array in a list anyway, and drop its mask.
    if is_instance(item, "dask.array", "Array") and np.ma.isMaskedArray(item._meta):
        item = item.compute()
    return screened(name, item)
