"""Results that are mapped from files, so that they may be larger than memory."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from covey._arguments import Array
from covey._cli.batch import Batch, Piece
from covey._signature import ArraySpec


class Layout(NamedTuple):
    """One result for the whole batch, with its batch axes where the input has them."""

    batch: Batch
    spec: ArraySpec

    @property
    def shape(self) -> tuple[int, ...]:
        own, batch = self.spec.shape, self.batch.shape
        return own + batch if self.batch.is_last else batch + own

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.spec.dtype

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


class ResultMap:
    """Stores pieces in one array of the layout's shape, or in a real and an imaginary array."""

    def __init__(self, layout: Layout, *arrays: Array) -> None:
        moved = range(len(layout.spec.shape) if layout.batch.is_last else 0)
        self._batch_first = [
            np.moveaxis(array, list(moved), [axis - len(moved) for axis in moved])
            for array in arrays
        ]

    def store(self, piece: Piece, result: Array) -> None:
        parts = (result,) if len(self._batch_first) == 1 else (result.real, result.imag)
        for array, part in zip(self._batch_first, parts, strict=True):
            array[piece] = part


type Layouts = dict[str, Layout]
type ResultMaps = dict[str, ResultMap]


def reserve(path: Path, size: int) -> None:
    """A store to a mapped page that the disk has no room for would kill the process."""
    with path.open("ab") as file:
        os.posix_fallocate(file.fileno(), 0, size)


@contextlib.contextmanager
def mapped_bytes(path: Path) -> Iterator[Array]:
    mapped = np.memmap(path, np.uint8, "r+")
    yield mapped
    mapped.flush()
