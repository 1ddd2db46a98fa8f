"""Writes results as .npy files, or as one .npz file."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from covey._arguments import Array
from covey._cli.result_maps import Layout, Layouts, ResultMap, ResultMaps, reserve

_MOST_BYTES_AROUND_A_MEMBER = 4096


@contextlib.contextmanager
def mapped_npy(layouts: Layouts, *paths: Path) -> Iterator[ResultMaps]:
    """Takes a path for each result."""
    arrays = dict(zip(layouts, map(_new_npy, paths, layouts.values()), strict=True))
    yield {name: ResultMap(layouts[name], array) for name, array in arrays.items()}
    for array in arrays.values():
        array.flush()


@contextlib.contextmanager
def mapped_npz(layouts: Layouts, path: Path) -> Iterator[ResultMaps]:
    """An archive is written one member after another, so the results wait in .npy files."""
    # A disk without room for the archive should show before the solve.
    reserve(path, sum(layout.nbytes + _MOST_BYTES_AROUND_A_MEMBER for layout in layouts.values()))
    with tempfile.TemporaryDirectory(dir=path.parent, ignore_cleanup_errors=True) as folder:
        arrays = {name: _new_npy(Path(folder, name), layout) for name, layout in layouts.items()}
        yield {name: ResultMap(layouts[name], array) for name, array in arrays.items()}
        with path.open("r+b") as file:
            np.savez(file, **arrays)
            file.truncate()


def _new_npy(path: Path, layout: Layout) -> Array:
    """Keeps the input's order, C's or Fortran's."""
    array = np.lib.format.open_memmap(
        path, "w+", layout.dtype, layout.shape, layout.batch.is_fortran
    )
    reserve(path, path.stat().st_size)
    return array
