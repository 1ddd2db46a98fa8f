"""Reads an array from a user's file."""

from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from numpy.lib.npyio import NpzFile

from covey._arguments import Array
from covey._cli import matlab_header
from covey._cli.damage import naming_the_cause
from covey._cli.keys import ShapeCheck, chosen_key

_HDF5_SUFFIXES = (".h5", ".hdf5")
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_APPENDED = "the file holds several arrays, one appended to another; save them stacked, as one"


def is_matlab(path: Path) -> bool:
    """A v7.3 file under HDF5's suffix is still MATLAB's, with its axes reversed."""
    suffix = path.suffix.lower()
    return suffix == ".mat" or (
        suffix in _HDF5_SUFFIXES and matlab_header.is_v73(matlab_header.read(path))
    )


def read_array(path: Path, key: str | None, check_shape: ShapeCheck) -> Array:
    """Maps the array where its format allows, or loads it once `check_shape` has let it pass."""
    if path.is_file() and path.stat().st_size == 0:
        raise ValueError("the file is empty")
    if is_matlab(path):
        return _read_matlab(path, key, check_shape)
    if path.suffix.lower() in _HDF5_SUFFIXES:
        # Each reader is imported late, so that only its own format needs h5py or SciPy.
        from covey._cli.hdf5 import read_dataset

        return read_dataset(path, key, check_shape)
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


def _read_matlab(path: Path, key: str | None, check_shape: ShapeCheck) -> Array:
    header = matlab_header.read(path)
    if header.startswith(_HDF5_SIGNATURE):
        raise ValueError("the file is HDF5 without MATLAB's header; name it .h5 to read it as such")
    if matlab_header.is_v73(header):
        from covey._cli.matlab_v73 import read_variable
    else:
        from covey._cli.matlab_v7 import read_variable
    return read_variable(path, key, check_shape)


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
