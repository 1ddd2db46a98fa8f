"""Reads the .mat files of MATLAB's versions 4 to 7, through SciPy."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from scipy import sparse
from scipy.io import matlab

from covey._arguments import Array, working_dtype
from covey._cli import matlab_header
from covey._cli.damage import naming_the_cause
from covey._cli.keys import ShapeCheck
from covey._cli.matlab import Variable, chosen_variable, dtype_of_class, is_matrix, unreadable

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


def read_variable(path: Path, key: str | None, check_shape: ShapeCheck) -> Array:
    def holds_a_matrix(name: str) -> bool:
        with naming_the_cause(matlab.MatReadError):
            return _holds_a_matrix(_loaded(file, name))

    with path.open("rb") as file:
        with naming_the_cause(matlab.MatReadError):
            variables = [found for found in _listed(file) if not found.name.startswith("__")]
        name, shape, kind = chosen_variable(key, variables, holds_a_matrix)
        check_shape(shape)
        with naming_the_cause(matlab.MatReadError):
            array = _loaded(file, name)
            if isinstance(array, np.ndarray):
                return _in_its_class(file, name, kind, array)
    raise unreadable(name, f"sparse {kind}")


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


def _holds_a_matrix(value: Array) -> bool:
    if not isinstance(value, np.ndarray):
        return bool(sparse.issparse(value))
    if value.dtype.names:
        return any(_holds_a_matrix(value[field]) for field in value.dtype.names)
    if value.dtype == object:
        return any(map(_holds_a_matrix, value.flat))
    return value.dtype.kind in "biufc" and is_matrix(value.shape)


def _in_its_class(file: BinaryIO, name: str, kind: str, array: Array) -> Array:
    """MATLAB packs numbers in the smallest type that holds them, and SciPy returns that type."""
    dtype = dtype_of_class(kind, array)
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
    order = "<" if bytes(file[: matlab_header.BYTES]).endswith(b"IM") else ">"
    code, body = next(_elements(file[matlab_header.BYTES :], order))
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
