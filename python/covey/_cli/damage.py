"""Says in a few words why NumPy, SciPy or h5py could not read a file."""

import contextlib
import os
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterator

_DAMAGE = (
    EOFError,
    struct.error,
    IndexError,
    KeyError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)
_TRUNCATED = "the file is truncated or damaged"
_PICKLED = "the file holds pickled objects, which are never loaded; save a numeric array"
# From a phrase of NumPy's or SciPy's own message.
_CAUSES = {
    "mmap length": _TRUNCATED,
    "EOF": _TRUNCATED,
    "truncated": _TRUNCATED,
    "could not read bytes": _TRUNCATED,
    "contains pickled": "the file is pickled, or is not a .npy, .npz, .mat, .h5 or .hdf5 file",
    "Python objects": _PICKLED,
    "Object arrays": _PICKLED,
    "Unknown mat file": "the file is not in MATLAB's format",
}
_BEING_WRITTEN = "another program has the file open for writing, or did not close it"
# From a phrase of HDF5's own message.
_HDF5_CAUSES = {
    "truncated file": _TRUNCATED,
    "signature not found": "the file is truncated, or is not in HDF5's format",
    "unable to lock file": _BEING_WRITTEN,
    "already open for write": _BEING_WRITTEN,
}


@contextlib.contextmanager
def naming_the_cause(*also: type[Exception]) -> Iterator[None]:
    damage: tuple[type[Exception], ...] = (*_DAMAGE, *also)
    try:
        yield
    except damage:
        raise ValueError(_TRUNCATED) from None
    except (ValueError, TypeError, NotImplementedError, OSError) as error:
        if isinstance(error, OSError) and error.errno is not None:
            raise
        causes = [cause for phrase, cause in _CAUSES.items() if phrase in str(error)]
        raise ValueError(causes[0] if causes else f"{_TRUNCATED}: {error}") from None


@contextlib.contextmanager
def naming_the_cause_in_hdf5() -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, KeyError) as error:
        causes = [cause for phrase, cause in _HDF5_CAUSES.items() if phrase in str(error)]
        if not causes and isinstance(error, OSError) and error.errno:
            raise ValueError(os.strerror(error.errno)) from None
        raise ValueError(causes[0] if causes else f"{_TRUNCATED}: {error}") from None
