"""Reads an array from a user's file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from numpy.lib.npyio import NpzFile

from covey._arguments import Array
from covey._cli.damage import naming_the_cause
from covey._cli.keys import chosen_key

type ShapeCheck = Callable[[tuple[int, ...]], object]

_APPENDED = "the file holds several arrays, one appended to another; save them stacked, as one"


def is_matlab(path: Path) -> bool:
    return path.suffix.lower() == ".mat"


def read_array(path: Path, key: str | None, check_shape: ShapeCheck) -> Array:
    """A .npy file is mapped, and others are loaded once `check_shape` has let them pass."""
    if path.is_file() and path.stat().st_size == 0:
        raise ValueError("the file is empty")
    if is_matlab(path):
        # It needs SciPy, which the other formats do not.
        from covey._cli.matlab import read_variable

        return read_variable(path, key, check_shape)
    with naming_the_cause():
        loaded = np.load(path, mmap_mode="r")
    if isinstance(loaded, NpzFile):
        with loaded:
            return _read_member(loaded, key, check_shape)
    with path.open("rb") as file:
        file.seek(loaded.offset + loaded.nbytes)
        _refuse_more(file.read(len(npy.MAGIC_PREFIX)))
    check_shape(loaded.shape)
    return np.asarray(loaded)


def _read_member(archive: Array, key: str | None, check_shape: ShapeCheck) -> Array:
    # Of several archives in one file, only the last is listed.
    if min((member.header_offset for member in archive.zip.infolist()), default=0) > 0:
        raise ValueError(_APPENDED)
    name = f"{chosen_key(key, archive.files)}.npy"
    with naming_the_cause(), archive.zip.open(name) as member:
        is_first = npy.read_magic(member) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, _, _ = read_header(member)
    check_shape(shape)
    with naming_the_cause(), archive.zip.open(name) as member:
        array, rest = npy.read_array(member), member.read(len(npy.MAGIC_PREFIX))
    _refuse_more(rest)
    return array


def _refuse_more(rest: bytes) -> None:
    """Takes the first bytes after an array, which NumPy would pass over."""
    if rest == npy.MAGIC_PREFIX:
        raise ValueError(_APPENDED)
    if rest:
        raise ValueError("the file has more data than its header's shape holds; save it again")
