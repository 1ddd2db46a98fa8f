"""Turns the command's files into batches: which axes are a matrix, and whether the shapes fit."""

import contextlib
import math
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from covey._arguments import Array, working_dtype
from covey._cli.batch import Batch
from covey._cli.files import is_matlab, read_array
from covey._cli.operations import Limits, limits_of

type Shape = tuple[int, ...]


class Input(NamedTuple):
    path: Path
    limits: Limits
    array: Array
    """With its axes as they were saved."""


def read_batches(options: Namespace) -> list[Batch]:
    """One --key serves every file that has keys, and several go with the arrays in turn."""
    limits, files, axis = limits_of(options), options.files, options.batch_axis
    is_pair = len(limits) == 2
    if is_pair:
        files = files * 2 if len(files) == 1 and len(options.key) == 2 else files
        if len(files) != 2:
            raise ValueError(
                f"{options.operation} takes two files, A and b, or one with a --key for each"
            )
    if len(options.key) not in (0, 1, len(files)):
        raise ValueError(f"there are {len(options.key)} keys for {len(files)} files")
    keys = options.key if len(options.key) > 1 else (options.key or [None]) * len(files)
    may_be_last = [is_matlab(path) or (is_pair and any(map(is_matlab, files))) for path in files]
    inputs = [
        _read(path, key, limits[number % len(limits)], axis, may_be_last[number])
        for number, (path, key) in enumerate(zip(files, keys, strict=True))
    ]
    return [_batch(group, axis) for group in ([inputs] if is_pair else [[one] for one in inputs])]


def _read(
    path: Path, key: str | None, limits: Limits, axis: str | None, may_be_last: bool
) -> Input:
    def check_shape(shape: Shape) -> None:
        """Loads nothing that is wrong under every reading that is still open."""
        if axis is not None or not may_be_last:
            _check_shape(shape, limits, axis == "last")
        elif _shape_fault(shape, limits, batch_last=False):
            _check_shape(shape, limits, batch_last=True)

    with _naming(path):
        array = read_array(path, key, check_shape)
        working_dtype("the array", array.dtype)
    return Input(path, limits, array)


def _batch(inputs: list[Input], axis: str | None) -> Batch:
    batch_last = _is_batch_last(inputs) if axis is None else axis == "last"
    for path, limits, array in inputs:
        with _naming(path):
            _check_shape(array.shape, limits, batch_last)
    if len(inputs) == 2:
        with _naming(inputs[1].path):
            _check_right_hand_sides(inputs[0].array.shape, inputs[1].array.shape, batch_last)
    arrays = [one.array for one in inputs]
    return Batch(inputs[0].path, batch_last, *(_pages_first(arrays) if batch_last else arrays))


def _is_batch_last(inputs: list[Input]) -> bool:
    """MATLAB has its batch axes last, but a program in Python may have written the .mat file."""
    paged = [one for one in inputs if is_matlab(one.path) and one.array.ndim > 2]
    if not paged or not _makes_sense(inputs, batch_last=False):
        return bool(paged)
    if not _makes_sense(inputs, batch_last=True):
        return False
    shape = paged[0].array.shape
    raise ValueError(
        f"{paged[0].path}: an array of shape {shape} is ambiguous; give --batch-axis last for "
        f"matrices of {shape[0]} x {shape[1]}, as MATLAB has them, or --batch-axis first for "
        f"{shape[-2]} x {shape[-1]}"
    )


def _makes_sense(inputs: list[Input], batch_last: bool) -> bool:
    """Size is no evidence: matrices beyond the limits must be refused, and not read another way."""
    (rows, columns), *others = (_matrix(one.array.shape, batch_last) for one in inputs)
    is_square_enough = rows == columns or not inputs[0].limits.square
    return is_square_enough and all(other_rows == rows for other_rows, _ in others)


def _pages_first(arrays: list[Array]) -> list[Array]:
    """Moves batch axes to the front. As in MATLAB, an array lacks the last ones, not the first."""
    axes = max(array.ndim for array in arrays)
    return [
        np.moveaxis(array[(..., *[None] * (axes - array.ndim))], (0, 1), (-2, -1))
        if array.ndim > 1
        else array
        for array in arrays
    ]


def _matrix(shape: Shape, batch_last: bool) -> Shape:
    """A vector is one column."""
    return (*(shape[:2] if batch_last else shape[-2:]), 1)[:2]


def _check_shape(shape: Shape, limits: Limits, batch_last: bool) -> None:
    if fault := _shape_fault(shape, limits, batch_last):
        raise ValueError(fault)


def _shape_fault(shape: Shape, limits: Limits, batch_last: bool) -> str | None:
    if math.prod(shape) == 0:
        return f"the array is empty, of shape {shape}"
    if len(shape) < (1 if limits.vector else 2):
        return (
            f"the array is {'one' if shape else 'zero'}-dimensional, of shape {shape}, "
            "but a matrix needs two axes"
        )
    rows, columns = _matrix(shape, batch_last)
    hint = "" if batch_last or len(shape) < 3 else "; or is --batch-axis last meant?"
    if rows > limits.rows or columns > limits.columns:
        return (
            f"the matrices are {rows} x {columns}, but the limit is "
            f"{limits.rows} x {limits.columns}{hint}"
        )
    if limits.square and rows != columns:
        return f"the matrices are {rows} x {columns}, but must be square{hint}"
    return None


def _check_right_hand_sides(a: Shape, b: Shape, batch_last: bool) -> None:
    advice = "a batch of vectors needs an axis for its one column"
    batch = a[2:] if batch_last else a[:-2]
    rows, rows_of_b = _matrix(a, batch_last)[0], _matrix(b, batch_last)[0]
    if rows_of_b != rows:
        raise ValueError(f"b has {rows_of_b} rows, but A has {rows}; {advice}")
    if math.prod(batch) > 1 and b == ((rows, *batch) if batch_last else (*batch, rows)):
        raise ValueError(
            f"b, of shape {b}, could be a vector for each A, or columns for all of them; "
            f"{advice}, and shared columns a batch axis of 1"
        )


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from None
