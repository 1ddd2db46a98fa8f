"""Reads the numbers in an HDF5 dataset."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np

from covey._arguments import Array, working_dtype
from covey._cli.hdf5_nodes import Node

# Before version 2, HDF5 had no complex type, so programs write compounds with these fields.
_COMPLEX_FIELDS = (("r", "i"), ("re", "im"), ("real", "imag"), ("real", "imaginary"))
_BLOCK_BYTES = 16 << 20


def non_numeric_contents(dataset: Node) -> str | None:
    """Says what the dataset holds, unless that is real or complex numbers."""
    try:
        dtype = dataset.dtype.base
    except TypeError:
        return "values of a type that NumPy lacks"
    if dataset.shape is None:
        return "nothing"
    if dtype.kind in "biufc" or _complex_fields(dtype):
        return None
    if h5py.check_string_dtype(dtype):
        return "strings"
    if dtype.names:
        return f"records with the fields {', '.join(map(repr, dtype.names))}"
    if h5py.check_ref_dtype(dtype):
        return "references"
    return "arrays of varying length" if h5py.check_vlen_dtype(dtype) else "opaque values"


def shape_of(dataset: Node) -> tuple[int, ...]:
    """An element may itself be an array."""
    return (*dataset.shape, *dataset.dtype.shape)


def numbers_in(dataset: Node, key: str) -> Array:
    """Maps a dataset that lies in the file as NumPy would hold it, and loads any other."""
    refuse_outside_storage(dataset, key)
    stored = dataset.dtype.base
    fields = _complex_fields(stored)
    parts = [stored[field] for field in fields] or [stored]
    solved = np.result_type(*(working_dtype(repr(key), part) for part in parts))
    dtype = np.promote_types(solved, np.complex64) if fields else stored
    is_laid_out = not fields or stored == np.dtype([(field, solved) for field in fields])
    if is_laid_out and _is_one_plain_run(dataset):
        offset = dataset.id.get_offset()
        return np.asarray(np.memmap(dataset.file.filename, dtype, "r", offset, shape_of(dataset)))
    array = np.empty(shape_of(dataset), dtype)
    for block in _blocks(dataset):
        values = _read_block(dataset, key, block)
        if fields:
            array.real[block], array.imag[block] = (values[field] for field in fields)
        else:
            array[block] = values
    return array


def refuse_outside_storage(dataset: Node, key: str) -> None:
    """Only files that the user names are read, and only those are safe from being overwritten.

    HDF5 also reads a missing source of a virtual dataset, or a short external file, as zeros.
    """
    advice = "copy its numbers into an ordinary dataset"
    if dataset.external:
        raise ValueError(f"{key!r} is stored in another file, {dataset.external[0][0]!r}; {advice}")
    if dataset.is_virtual:
        raise ValueError(f"{key!r} is a virtual dataset, which may read other files; {advice}")


def _complex_fields(dtype: np.dtype[Any]) -> tuple[str, ...]:
    """The names of the real and the imaginary part, if `dtype` is a compound of just those."""
    names = dtype.names or ()
    if len(names) == 2 and all(dtype[name].kind in "iuf" for name in names):
        for real, imaginary in (names, names[::-1]):
            if (real.lower(), imaginary.lower()) in _COMPLEX_FIELDS:
                return real, imaginary
    return ()


def _is_one_plain_run(dataset: Node) -> bool:
    """Whether the dataset is contiguous, has been written, and needs no conversion of its bits."""
    return bool(
        dataset.id.get_create_plist().get_layout() == h5py.h5d.CONTIGUOUS
        and 0 < dataset.id.get_storage_size() == dataset.nbytes
        and dataset.id.get_type() == h5py.h5t.py_create(dataset.dtype)
    )


def _blocks(dataset: Node) -> Iterator[tuple[slice, ...]]:
    """Ctrl-C cannot end a read, so each is short. Blocks are whole chunks, to unpack each once."""
    steps = list(dataset.chunks or [1] * dataset.ndim)
    for axis in reversed(range(dataset.ndim)):
        room = max(_BLOCK_BYTES // (math.prod(steps) * dataset.dtype.itemsize), 1)
        steps[axis] = min(steps[axis] * room, max(dataset.shape[axis], 1))
    return itertools.product(
        *(
            [slice(start, start + step) for start in range(0, size, step)]
            for size, step in zip(dataset.shape, steps, strict=True)
        )
    )


def _read_block(dataset: Node, key: str, block: tuple[slice, ...]) -> Array:
    try:
        return dataset[block]
    except OSError:
        # Only a failure shows that a filter is needed: a writer may skip an optional filter.
        properties = dataset.id.get_create_plist()
        for code, _, _, name in map(properties.get_filter, range(properties.get_nfilters())):
            if not h5py.h5z.filter_avail(code):
                known_as = f" ({name.decode('latin-1')})" if name else ""
                raise ValueError(
                    f"{key!r} needs HDF5's filter {code}{known_as}, which is not installed; "
                    "set HDF5_PLUGIN_PATH to the folder of its plugin, or save with gzip"
                ) from None
        raise
