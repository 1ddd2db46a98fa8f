"""A batch from files, and the pieces in which it streams through memory."""

import math
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from covey._arguments import Array, common_batch, working_dtype

type Piece = tuple[slice, ...]

_PIECE_BYTES = 16 << 20


class Batch:
    """Arrays of matrices, whose batch axes are broadcast. A vector is shared by all.

    The arrays have their batch axes first. `is_last` says that the files have them last.
    """

    def __init__(self, path: Path, is_last: bool, *arrays: Array) -> None:
        self.path = path
        self.is_last = is_last
        self.shape = common_batch(arrays[0].shape[:-2], "b", arrays[-1].shape[:-2])
        self.count = math.prod(self.shape)
        self.arrays = [
            np.broadcast_to(array, self.shape + array.shape[-2:]) if array.ndim > 1 else array
            for array in arrays
        ]
        self.matrix_shape = arrays[0].shape[-2:]
        self.dtype = working_dtype("a", arrays[0].dtype)
        self.is_fortran = bool(arrays[0].strides[-2] < arrays[0].strides[-1])

    def pieces(self, result_bytes: int) -> Iterator[tuple[Piece, list[Array]]]:
        """Goes in the file's own order, with a progress bar on a terminal.

        `result_bytes` is the size of one matrix's results.
        """
        each = (
            result_bytes + sum(math.prod(x.shape[-2:]) for x in self.arrays) * self.dtype.itemsize
        )
        room = max(_PIECE_BYTES // each, 1)
        axes = range(len(self.shape))
        steps = dict.fromkeys(axes, 1)
        order = list(axes if self.is_fortran else reversed(axes))
        for axis in order:
            steps[axis] = min(self.shape[axis], room)
            room = max(room // self.shape[axis], 1)
        order.reverse()

        progress = None
        if sys.stderr is not None and sys.stderr.isatty():
            from tqdm import tqdm

            progress = tqdm(total=self.count, unit=" matrices", unit_scale=True, leave=False)
        try:
            for place in np.ndindex(*(-(-self.shape[axis] // steps[axis]) for axis in order)):
                starts = {axis: k * steps[axis] for axis, k in zip(order, place, strict=True)}
                piece = tuple(slice(starts[axis], starts[axis] + steps[axis]) for axis in axes)
                arrays = [array[piece] if array.ndim > 1 else array for array in self.arrays]
                yield piece, arrays
                if progress is not None:
                    progress.update(math.prod(arrays[0].shape[:-2]))
        finally:
            if progress is not None:
                progress.close()


def index_in_batch(piece: Piece, local: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(int(part.start + k) for part, k in zip(piece, local, strict=True))
