"""Lazy calls on Dask arrays. One task solves each chunk, and its results are picked from that."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from covey._arguments import Array, common_batch
from covey._results import list_arrays, map_arrays
from covey._sites import check_site_options
from covey._status import chunk_origin

type ShapeCheck = Callable[..., None]
"""Takes each array's shape, by the array's name."""

_SITE_OPTIONS = ("backend", "kernel", "threads")


def call_lazily(
    function: Callable[..., Any],
    arguments: dict[str, Any],
    core_axes: dict[str, int],
    check_shapes: ShapeCheck | None,
) -> Any:
    import dask.array as da

    arrays = {
        name: da.asarray(value)
        for name, value in arguments.items()
        if name in core_axes and value is not None and not np.isscalar(value)
    }
    options = {name: value for name, value in arguments.items() if name not in arrays}
    splits = {name: max(array.ndim - core_axes[name], 0) for name, array in arrays.items()}
    for name, array in arrays.items():
        if any(map(math.isnan, array.shape)):
            raise ValueError(f"{name} has chunks of unknown size; call its compute_chunk_sizes()")
    if check_shapes is not None:
        check_shapes(**{name: array.shape for name, array in arrays.items()})
    batch: tuple[int, ...] = ()
    for name, array in arrays.items():
        batch = common_batch(batch, name, array.shape[: splits[name]])

    example = _solve_nothing(function, arrays, splits, options)
    outputs = list_arrays(example)
    shapes = [output.shape[1:] for output in outputs]
    # Each axis of the batch has an array of its indices, from which a chunk learns where it lies.
    chunks = {
        (len(batch) - splits[name] + axis, array.shape[axis]): array.chunks[axis]
        for name, array in arrays.items()
        for axis in range(splits[name])
    }
    indices = [
        da.arange(size, chunks=(chunks[axis, size],)).reshape(-1, *[1] * (len(batch) - 1 - axis))
        for axis, size in enumerate(batch)
    ]
    given = [_axes(name, array.shape[splits[name] :]) for name, array in arrays.items()]
    made = [_axes(f"out{number}_", shape) for number, shape in enumerate(shapes)]
    like = next(iter(arrays.values()))._meta
    like = like.data if np.ma.isMaskedArray(like) else like
    metas = tuple(np.empty_like(like, output.dtype, shape=(0,)) for output in outputs)
    # A chunk gets every batch axis, so that no accident of its size makes its shape ambiguous.
    new_axes = {
        name: len(batch) - splits[name] if array.ndim >= core_axes[name] else 0
        for name, array in arrays.items()
    }
    lazy = da.apply_gufunc(
        functools.partial(_solve_chunk, function, new_axes, options),
        f"{_signature([*given, *[{}] * len(batch)])}->{_signature(made)}",
        *arrays.values(),
        *indices,
        output_sizes={axis: size for axes in made for axis, size in axes.items()},
        meta=metas if len(metas) > 1 else metas[0],
        allow_rechunk=True,
    )
    results = iter(lazy if len(metas) > 1 else [lazy])
    return map_arrays(example, lambda _: next(results))


def _solve_nothing(
    function: Callable[..., Any],
    arrays: dict[str, Array],
    splits: dict[str, int],
    options: dict[str, Any],
) -> Any:
    """Refuses a wrong call now, and shows the results' form. This machine need not have a GPU."""
    check_site_options(**{name: options[name] for name in _SITE_OPTIONS if name in options})
    # An array with too few axes for a matrix is left so, to be accepted or refused as it is.
    empty = {
        name: np.zeros(
            (0,) * (splits[name] > 0 or array.ndim > 1) + array.shape[splits[name] :], array.dtype
        )
        for name, array in arrays.items()
    }
    plain = {name: value for name, value in options.items() if name not in _SITE_OPTIONS}
    return function(**empty, **(plain | {"check": False}))


def _solve_chunk(
    function: Callable[..., Any], new_axes: dict[str, int], options: dict[str, Any], *chunks: Array
) -> Any:
    """`chunks` has an array for each name in `new_axes`, and then each batch axis's indices."""
    arrays = {
        name: chunk[(None,) * count] if count else chunk
        for (name, count), chunk in zip(new_axes.items(), chunks, strict=False)
    }
    origin = tuple(int(indices.flat[0]) if indices.size else 0 for indices in chunks[len(arrays) :])
    token = chunk_origin.set(origin)
    try:
        outputs = list_arrays(function(**arrays, **options))
    finally:
        chunk_origin.reset(token)
    return tuple(outputs) if len(outputs) > 1 else outputs[0]


def _axes(prefix: str, shape: tuple[int, ...]) -> dict[str, int]:
    return {f"{prefix}{axis}": size for axis, size in enumerate(shape)}


def _signature(operands: list[dict[str, int]]) -> str:
    return ",".join(f"({','.join(axes)})" for axes in operands)
