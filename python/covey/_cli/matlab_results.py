"""Writes results as a .mat file of version 5, uncompressed, which every reader of .mat files opens.

`scipy.io.savemat` would copy each result into memory. Here the file is laid out first, and mapped.
After its header, each variable is an element that holds further elements: its class, its shape, its
name, its real part and any imaginary part. An element is a type code, a size and the contents,
padded to a multiple of 8 bytes. Numbers are in Fortran's order.
"""

import contextlib
import math
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from covey._cli import matlab_header
from covey._cli.result_maps import Layout, Layouts, ResultMap, ResultMaps, mapped_bytes, reserve

# MATLAB loads no variable of 2 GiB, which includes its name and shape.
MOST_BYTES = 2**31 - 1024

_INT8, _INT32, _UINT32, _MATRIX = 1, 5, 6, 14
_COMPLEX_FLAG = 0x800
# The codes of the class, and of the elements' type.
_CODES = {"double": (6, 9), "single": (7, 7), "int32": (12, _INT32)}
_CLASSES = {"float64": "double", "float32": "single", "int32": "int32"}


@contextlib.contextmanager
def mapped_mat(layouts: Layouts, path: Path) -> Iterator[ResultMaps]:
    with path.open("wb") as file:
        file.write(matlab_header.of_results("5.0", 0x100))
        offsets = {name: _lay_out(file, name, layout) for name, layout in layouts.items()}
        size = file.tell()
    reserve(path, size)
    with mapped_bytes(path) as contents:
        maps = {}
        for name, layout in layouts.items():
            parts = (
                np.ndarray(layout.shape, part_dtype(layout), contents, offset, order="F")
                for offset in offsets[name]
            )
            maps[name] = ResultMap(layout, *parts)
        yield maps


def matlab_class(layout: Layout) -> str:
    return _CLASSES[part_dtype(layout).name]


def matlab_shape(layout: Layout) -> tuple[int, ...]:
    """MATLAB's arrays have at least two axes. A lone batch axis stays first, or last."""
    ones = (1,) * (2 - len(layout.shape))
    is_row = layout.batch.is_last and not layout.spec.shape
    return ones + layout.shape if is_row else layout.shape + ones


def part_dtype(layout: Layout) -> np.dtype[np.generic]:
    return np.empty(0, layout.dtype).real.dtype


def _lay_out(file: BinaryIO, name: str, layout: Layout) -> list[int]:
    """Writes a variable but for its numbers, and returns the offset of each part's numbers."""
    class_code, type_code = _CODES[matlab_class(layout)]
    is_complex = layout.dtype.kind == "c"
    shape = matlab_shape(layout)
    description = (
        _element(_UINT32, struct.pack("=II", class_code | is_complex * _COMPLEX_FLAG, 0))
        + _element(_INT32, struct.pack(f"={len(shape)}i", *shape))
        + _element(_INT8, name.encode())
    )
    parts = 2 if is_complex else 1
    part_bytes = layout.nbytes // parts
    part_tag = _tag(type_code, part_bytes)
    size = len(description) + parts * (len(part_tag) + _padded(part_bytes))
    file.write(_tag(_MATRIX, size) + description)
    offsets = []
    for _ in range(parts):
        file.write(part_tag)
        offsets.append(file.tell())
        file.seek(file.tell() + _padded(part_bytes))
    return offsets


def _element(code: int, contents: bytes) -> bytes:
    return _tag(code, len(contents)) + contents.ljust(_padded(len(contents)), b"\0")


def _tag(code: int, size: int) -> bytes:
    return struct.pack("=II", code, size)


def _padded(size: int) -> int:
    return math.ceil(size / 8) * 8
