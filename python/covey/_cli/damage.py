"""Says in a few words why NumPy or SciPy could not read a file."""

import contextlib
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
    "contains pickled": "the file is pickled, or is not a .npy, .npz or .mat file",
    "Python objects": _PICKLED,
    "Object arrays": _PICKLED,
    "v7.3": "MATLAB's version 7.3 cannot be read; save with -v7",
    "Unknown mat file": "the file is not in MATLAB's format",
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
