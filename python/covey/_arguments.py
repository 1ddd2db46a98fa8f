"""Checks that come before anything is copied or allocated."""

import functools
import itertools
import operator
import sys
from typing import Any, Literal, SupportsIndex

import numpy as np

type Array = Any
"""An array of NumPy, CuPy, PyTorch, JAX or Dask."""

type Arrays = dict[str, Array]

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


def shape_of(value: Any) -> tuple[int, ...]:
    """As `numpy.shape`, but it converts no list, whose items have yet to be screened."""
    if isinstance(value, list | tuple):
        return (len(value), *shape_of(value[0])) if value else (0,)
    return tuple(value.shape if hasattr(value, "shape") else np.shape(value))


def common_batch(of_a: tuple[int, ...], name: str, of_other: tuple[int, ...]) -> tuple[int, ...]:
    """As `numpy.broadcast_shapes`, which would fix the lengths that a compiler leaves open."""
    common = []
    for one, other in itertools.zip_longest(reversed(of_a), reversed(of_other)):
        if other is None or one is None:
            common.append(one if other is None else other)
        elif one == other or other == 1 or one == 1:
            common.append(other if one == 1 else one)
        else:
            raise ValueError(
                f"{name} has the batch axes {of_other}, which do not broadcast with {of_a}"
            )
    return tuple(reversed(common))


def from_start(name: str, index: int | None, a: Array) -> int | None:
    """Takes an index into a row of `a`, which counts from the end if it is negative."""
    if index is None or integer(name, index, -_INT32_MAX) >= 0:
        return index
    n = (0, *shape_of(a))[-1]
    return index + n if index >= -n else index


def integer(name: str, value: SupportsIndex, least: int, most: int = _INT32_MAX) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} is {value!r}, but must be an integer")
    number = operator.index(value)
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}, but must be from {least} to {most}")
    return number


def choice_error(name: str, value: object, choices: tuple[str | None, ...]) -> ValueError:
    return ValueError(f"{name} is {value!r}, but must be one of {choices}")


def require_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        raise choice_error(name, value, choices)


def is_upper(triangle: str) -> bool:
    if not isinstance(triangle, str) and hasattr(triangle, "__len__"):
        raise TypeError(
            "UPLO is an array, but must be 'L' or 'U'; for a generalized eigenproblem, "
            "name the second matrix, as in eigh(a, b=b)"
        )
    if triangle not in ("L", "U", "l", "u"):
        raise choice_error("UPLO", triangle, ("L", "U", "l", "u"))
    return triangle in "Uu"
