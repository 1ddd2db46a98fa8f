"""Writes results as a .mat file of version 7.3, whose variables may have any size.

HDF5 lays out a contiguous dataset for each result, and the file is then mapped.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np

from covey._cli import matlab_header
from covey._cli.matlab_results import matlab_class, matlab_shape, part_dtype
from covey._cli.result_maps import Layout, Layouts, ResultMap, ResultMaps, mapped_bytes, reserve

_HEADER_BLOCK_BYTES = 512
_MOST_BYTES_AROUND_THE_NUMBERS = 1 << 16


@contextlib.contextmanager
def mapped_mat_v73(layouts: Layouts, path: Path) -> Iterator[ResultMaps]:
    # HDF5 gives this room up again, but would itself fail obscurely on a file that is too large.
    numbers = sum(layout.nbytes for layout in layouts.values())
    reserve(path, numbers + _MOST_BYTES_AROUND_THE_NUMBERS)
    # MATLAB's HDF5 library may be much older than ours. Nobody else opens a draft.
    with h5py.File(
        path, "w", libver=("earliest", "v108"), userblock_size=_HEADER_BLOCK_BYTES, locking=False
    ) as file:
        offsets = {name: _lay_out(file, name, layout) for name, layout in layouts.items()}
    reserve(path, path.stat().st_size)
    with path.open("r+b") as file:
        file.write(matlab_header.of_results("7.3", 0x200))
    with mapped_bytes(path) as contents:
        yield {
            name: ResultMap(
                layout, np.ndarray(layout.shape, layout.dtype, contents, offsets[name], order="F")
            )
            for name, layout in layouts.items()
        }


def _lay_out(file: h5py.File, name: str, layout: Layout) -> int:
    """Writes a variable but for its numbers, and returns their offset."""
    shape, part = matlab_shape(layout), part_dtype(layout)
    if layout.nbytes == 0:
        dataset = file.create_dataset(name, data=np.array(shape, np.uint64))
        dataset.attrs["MATLAB_empty"] = np.uint8(1)
    else:
        dtype = np.dtype([("real", part), ("imag", part)]) if layout.dtype.kind == "c" else part
        properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        dataset = file.create_dataset(name, shape[::-1], dtype, dcpl=properties)
    dataset.attrs["MATLAB_class"] = np.bytes_(matlab_class(layout))
    return int(dataset.id.get_offset())
