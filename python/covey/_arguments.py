"""Checks that come before anything is copied or allocated."""

import functools
import operator
import sys
from typing import Any, Literal, SupportsIndex

import numpy as np

type Array = Any
"""An array of NumPy, CuPy, PyTorch, JAX or Dask."""

type Triangle = Literal["L", "U", "l", "u"]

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


def common_batch(of_a: tuple[int, ...], name: str, of_other: tuple[int, ...]) -> tuple[int, ...]:
    if of_a in (of_other, ()):
        return of_other
    try:
        return np.broadcast_shapes(of_a, of_other)
    except ValueError:
        raise ValueError(
            f"{name} has the batch axes {of_other}, which do not broadcast with {of_a}"
        ) from None


def from_start(name: str, index: int | None, a: Array) -> int | None:
    """Takes an index into a row of `a`, which counts from the end if it is negative."""
    if index is None or integer(name, index, -_INT32_MAX) >= 0:
        return index
    n = np.shape(a)[-1] if np.ndim(a) else 0
    return index + n if index >= -n else index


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


def is_upper(triangle: str) -> bool:
    require_choice("UPLO", triangle, ("L", "U", "l", "u"))
    return triangle in "Uu"
