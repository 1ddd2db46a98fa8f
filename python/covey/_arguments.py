"""Checks that come before anything is copied or allocated."""

import functools
import operator
import sys
from typing import Any, SupportsIndex

import numpy as np

type Array = Any
"""An array of NumPy, CuPy, PyTorch, JAX or Dask."""

_INT32_MAX = 2**31 - 1
_WORKING_DTYPES: dict[str, np.dtype[Any]] = {
    **{name: np.dtype(name) for name in ("float32", "float64", "complex64", "complex128")},
    **{f"{kind}{bits}": np.dtype(float) for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    "bool": np.dtype(float),
}


def is_instance(value: object, module: str, name: str) -> bool:
    """Imports nothing: a library that is not loaded has made no arrays."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


@functools.cache
def working_dtype(name: str, dtype: Any) -> np.dtype[Any]:
    """The type in which an array is solved. As in numpy.linalg, integers become float64."""
    text = dtype.name if isinstance(dtype, np.dtype) else str(dtype).removeprefix("torch.")
    if text not in _WORKING_DTYPES:
        raise TypeError(
            f"{name} has dtype {dtype}, but must be float32, float64, complex64, complex128 "
            "or an integer type"
        )
    return _WORKING_DTYPES[text]


def masked_error(name: str) -> ValueError:
    return ValueError(
        f"{name} has masked entries, which covey cannot leave out; remove them, or fill them in"
    )


def matrix_shape(name: str, a: Array, most_rows: int, most_columns: int) -> tuple[int, int]:
    if a.ndim < 2:
        raise np.linalg.LinAlgError(f"{name} has shape {a.shape}, but needs at least two axes")
    rows, columns = a.shape[-2:]
    if rows > most_rows or columns > most_columns:
        raise ValueError(
            f"{name} has {rows} rows and {columns} columns in its last two axes, but the limits "
            f"are {most_rows} rows and {most_columns} columns"
        )
    return rows, columns


def square_order(name: str, a: Array, most: int) -> int:
    rows, columns = matrix_shape(name, a, most, most)
    if rows != columns:
        raise np.linalg.LinAlgError(f"{name} is {rows} x {columns}, but must be square")
    return rows


def common_batch(of_a: tuple[int, ...], name: str, of_other: tuple[int, ...]) -> tuple[int, ...]:
    if of_a == of_other:
        return of_a
    try:
        return np.broadcast_shapes(of_a, of_other)
    except ValueError:
        raise ValueError(
            f"{name} has the batch axes {of_other}, which do not broadcast with {of_a}"
        ) from None


def vector_entry(name: str, index: int | None, n: int) -> int | None:
    """Counts a negative index from the end."""
    return None if index is None else integer(name, index, -n, n - 1) % n


def integer(name: str, value: SupportsIndex, least: int, most: int = _INT32_MAX) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} is {value!r}, but must be an integer")
    number = operator.index(value)
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}, but must be from {least} to {most}")
    return number


def require_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {choices}")
