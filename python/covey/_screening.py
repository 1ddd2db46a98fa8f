"""Refuses arguments that mean more than their numbers, which alone reach the compiled core."""

from collections import deque
from typing import Any

import numpy as np

from covey._arguments import Array, is_instance, masked_error
from covey._tensors import is_tensor, plain_tensor, traced_error

PLAIN_TYPES = frozenset((np.ndarray, bool, int, float, complex, str, type(None), *np.ScalarType))
"""The types that need no screening."""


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
