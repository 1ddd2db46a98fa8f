"""Reads a variable from a .mat file, as MATLAB would show it."""

import struct
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from scipy import sparse
from scipy.io import matlab

from covey._arguments import Array, working_dtype
from covey._cli.damage import naming_the_cause
from covey._cli.keys import chosen_key

_CONTAINERS = ("cell", "object", "sparse", "struct")
_NON_NUMERIC = (*_CONTAINERS, "char", "function", "opaque")

# From the format of versions 5 to 7: the data types of its elements, by their codes.
_NUMBER_TYPES = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}
_COMPRESSED = 15
_HEADER_BYTES = 128


class Variable(NamedTuple):
    name: str
    shape: tuple[int, ...]
    kind: str
    """MATLAB's class."""


def read_variable(
    path: Path, key: str | None, check_shape: Callable[[tuple[int, ...]], object]
) -> Array:
    with path.open("rb") as file:
        with naming_the_cause(matlab.MatReadError):
            variables = [found for found in _listed(file) if not found.name.startswith("__")]
        name, shape, kind = _chosen(file, key, variables)
        if kind not in _NON_NUMERIC:
            check_shape(shape)
            with naming_the_cause(matlab.MatReadError):
                array = _loaded(file, name)
                if isinstance(array, np.ndarray):
                    return _in_its_class(file, name, kind, array)
            kind = f"sparse {kind}"
    raise ValueError(f"{name!r} is of class {kind}, but must be a full numeric array")


def _listed(file: BinaryIO) -> list[Variable]:
    try:
        return [Variable(*found) for found in matlab.whosmat(file)]
    except TypeError:
        # SciPy cannot list a string, a datetime or a table, but can split them from the rest.
        return [_listed_alone(name, part) for name, part in matlab.varmats_from_mat(file)]


def _listed_alone(name: str, file: BinaryIO) -> Variable:
    try:
        return Variable(*matlab.whosmat(file)[0])
    except TypeError:
        return Variable(name, (), "opaque")


def _loaded(file: BinaryIO, name: str) -> Array:
    return matlab.loadmat(file, variable_names=[name], spmatrix=False)[name]


def _chosen(file: BinaryIO, key: str | None, variables: list[Variable]) -> Variable:
    numeric = [variable for variable in variables if variable.kind not in _NON_NUMERIC]
    named = [variable for variable in variables if variable.name == key]
    choices = named or numeric or variables
    name = chosen_key(key, [variable.name for variable in choices])
    (chosen,) = (variable for variable in choices if variable.name == name)
    if key is None and numeric:
        for other in variables:
            if other is not chosen and _may_be_the_data(file, other, chosen):
                raise ValueError(
                    f"the data may be in {other.name!r}, of class {other.kind}, which cannot be "
                    f"read; save it as a full numeric array, or give --key {name} to solve {name!r}"
                )
    return chosen


def _may_be_the_data(file: BinaryIO, other: Variable, numeric: Variable) -> bool:
    """Whether `other` is as likely to be meant as the file's only numeric variable."""
    if not _is_matrix(numeric.shape):
        return other.kind not in ("char", "function")
    with naming_the_cause(matlab.MatReadError):
        return other.kind in _CONTAINERS and _holds_a_matrix(_loaded(file, other.name))


def _is_matrix(shape: tuple[int, ...]) -> bool:
    """MATLAB gives two axes to scalars and vectors too."""
    return sum(size > 1 for size in shape) > 1


def _holds_a_matrix(value: Array) -> bool:
    if not isinstance(value, np.ndarray):
        return bool(sparse.issparse(value))
    if value.dtype.names:
        return any(_holds_a_matrix(value[field]) for field in value.dtype.names)
    if value.dtype == object:
        return any(map(_holds_a_matrix, value.flat))
    return value.dtype.kind in "biufc" and _is_matrix(value.shape)


def _in_its_class(file: BinaryIO, name: str, kind: str, array: Array) -> Array:
    """MATLAB packs numbers in the smallest type that holds them, and SciPy returns that type."""
    real = np.float32 if kind == "single" else np.float64
    dtype = np.promote_types(real, np.complex64) if array.dtype.kind == "c" else np.dtype(real)
    if working_dtype(name, array.dtype) == dtype:
        return array
    is_rounded = array.dtype == np.complex64 and matlab.matfile_version(file)[0] == 1
    array = array.astype(dtype)
    if is_rounded:
        # SciPy has rounded both parts to single precision, because the real one took four bytes.
        parts = _packed_parts(dict(matlab.varmats_from_mat(file))[name].getbuffer())
        array.real, array.imag = (part.reshape(array.shape, order="F") for part in parts)
    return array


def _packed_parts(file: memoryview) -> list[Array]:
    """The real and imaginary parts of a file's only variable, in the types that they have there."""
    order = "<" if bytes(file[:_HEADER_BYTES]).endswith(b"IM") else ">"
    code, body = next(_elements(file[_HEADER_BYTES:], order))
    if code == _COMPRESSED:
        _, body = next(_elements(memoryview(zlib.decompressobj().decompress(body)), order))
    _flags, _shape, _name, *parts = _elements(body, order)
    return [np.frombuffer(data, order + _NUMBER_TYPES[code]) for code, data in parts]


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """Yields each element's type code and contents. An element starts at a multiple of 8 bytes."""
    while data:
        code, size = struct.unpack_from(f"{order}II", data)
        # Contents of up to four bytes share the tag's 8 bytes, and their size the code's word.
        start, size, code = (4, code >> 16, code & 0xFFFF) if code >> 16 else (8, size, code)
        yield code, data[start : start + size]
        data = data[-(-(start + size) // 8) * 8 :]
