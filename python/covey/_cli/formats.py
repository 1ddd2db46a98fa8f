"""The formats of results: which files each writes, and how."""

import zipfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from covey._cli import matlab_header, matlab_results
from covey._cli.numpy_results import mapped_npy, mapped_npz
from covey._cli.operations import RESULT_NAMES
from covey._cli.result_maps import Layouts, ResultMaps

FORMATS = ("npy", "npz", "mat")
_STATUS_NPY, _NPZ, _MAT = "status.npy", "results.npz", "results.mat"
FILES_WITH_A_STATUS = (_STATUS_NPY, _NPZ, _MAT)
"""Every run writes one of these in each of its folders."""
RESULT_FILES = (*(f"{name}.npy" for name in RESULT_NAMES), _NPZ, _MAT)


class Writer(NamedTuple):
    files: list[str]
    mapped: Callable[..., AbstractContextManager[ResultMaps]]
    """Takes a new path for each of the files, and completes the files when its block ends."""
    is_v73: bool = False


def writer_for(file_format: str, layouts: Layouts) -> Writer:
    """Touches no file, and fails now if the format needs a package that is missing."""
    if file_format == "npy":
        return Writer([f"{name}.npy" for name in layouts], partial(mapped_npy, layouts))
    if file_format == "npz":
        return Writer([_NPZ], partial(mapped_npz, layouts))
    if all(layout.nbytes <= matlab_results.MOST_BYTES for layout in layouts.values()):
        return Writer([_MAT], partial(matlab_results.mapped_mat, layouts))
    from covey._cli.matlab_v73_results import mapped_mat_v73

    return Writer([_MAT], partial(mapped_mat_v73, layouts), is_v73=True)


def may_be_a_result(path: Path) -> bool:
    """Takes a path with a result's name. Users often have a results.mat or .npz of their own."""
    try:
        if path.name not in (_NPZ, _MAT):
            return path.exists()
        if not path.is_file():
            return False
        if path.name == _NPZ:
            with zipfile.ZipFile(path) as archive:
                return _STATUS_NPY in archive.namelist()
        return matlab_header.is_of_results(matlab_header.read(path))
    except (PermissionError, zipfile.BadZipFile):
        return False
