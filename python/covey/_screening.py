"""Refuses arguments that mean more than their numbers, which alone reach the extension."""

from collections import deque
from collections.abc import Collection
from typing import Any

import numpy as np

from covey._arguments import Array, Arrays, is_instance, masked_error, working_dtype
from covey._tensors import dense_tensor, is_tensor, plain_tensor

_PLAIN_TYPES = frozenset((np.ndarray, bool, int, float, complex, str, type(None), *np.ScalarType))
_SEQUENCES = (list, tuple, deque)


def screened(name: str, value: Any) -> Any:
    """Takes an array, and returns one of equal value."""
    if type(value) in _PLAIN_TYPES:
        return value
    if is_tensor(value):
        return dense_tensor(name, value)
    if isinstance(value, np.ndarray):
        return value if isinstance(value, np.matrix) else unmasked(name, value)
    if isinstance(value, _SEQUENCES) and not _PLAIN_TYPES.issuperset(map(type, value)):
        return [_screened_item(name, item) for item in value]
    if is_instance(value, "torch.fx", "Proxy"):
        raise TypeError(f"{name} is a proxy of torch.fx.symbolic_trace; use torch.export instead")
    return value


def screened_option(name: str, value: Any) -> Any:
    if is_instance(value, "jax.core", "Tracer"):
        raise TypeError(f"{name} is being traced, but must be a number that is known beforehand")
    return plain_tensor(name, value) if is_tensor(value) else screened(name, value)


def unmasked(name: str, value: object) -> Array:
    """As `numpy.asarray`, which would drop a mask and show the numbers under it."""
    array = np.asanyarray(value)
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        raise masked_error(name)
    return np.asarray(array)


def on_host(name: str, value: Any) -> Array:
    """Returns a NumPy array, and moves nothing from a GPU unasked."""
    if type(value) is np.ndarray:
        return value
    if is_instance(value, "cupy", "ndarray"):
        raise TypeError(f"{name} is a CuPy array, but the first argument is not")
    if is_tensor(value):
        if value.is_cuda:
            raise TypeError(f"{name} is a tensor on a GPU, but the first argument is not")
        value = plain_tensor(name, value)
    return unmasked(name, value)


def with_lists_as_arrays(inputs: Arrays, matrices: Collection[str]) -> Arrays:
    """Among the `matrices`, a list of Python's numbers takes the precision of the arrays."""
    lists = [name for name in matrices if _holds_python_numbers(inputs[name])]
    dtypes = [
        working_dtype(name, getattr(inputs[name], "dtype", np.dtype(float)))
        for name in matrices
        if lists and name not in lists
    ]
    if not dtypes or np.finfo(np.result_type(*dtypes)).bits > 32:
        return inputs
    return inputs | {name: _in_single_precision(name, np.asarray(inputs[name])) for name in lists}


def _holds_python_numbers(value: Any) -> bool:
    if not isinstance(value, _SEQUENCES):
        return False
    while isinstance(value, _SEQUENCES) and value:
        value = value[0]
    return type(value) in (bool, int, float, complex, *_SEQUENCES)


def _in_single_precision(name: str, array: Array) -> Array:
    is_complex = working_dtype(name, array.dtype).kind == "c"
    try:
        with np.errstate(over="raise"):
            return array.astype(np.complex64 if is_complex else np.float32)
    except FloatingPointError:
        raise ValueError(
            f"{name} is a list with an entry too large for the single precision of the other "
            "arrays; pass an array of doubles"
        ) from None


def _screened_item(name: str, item: Any) -> Any:
    # NumPy would compute a Dask array in a list anyway, and drop its mask.
    if is_instance(item, "dask.array", "Array") and np.ma.isMaskedArray(item._meta):
        item = item.compute()
    return screened_option(name, item)
