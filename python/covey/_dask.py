"""Lazy calls on Dask arrays. One task solves each chunk, and its results are picked from that."""

import dataclasses
import functools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from covey._arguments import Array
from covey._screening import screened

if TYPE_CHECKING:
    from covey._call import Call


def call_lazily(call: "Call", inputs: dict[str, Any]) -> dict[str, Array]:
    import dask.array as da

    arrays = {name: da.asarray(value) for name, value in inputs.items()}
    for name, array in arrays.items():
        if any(map(math.isnan, array.shape)):
            raise ValueError(f"{name} has chunks of unknown size; call its compute_chunk_sizes()")
    signature = call.signature(arrays)
    batch, specs, outputs = signature.batch, signature.specs, signature.outputs
    arrays = {name: signature.with_all_batch_axes(name, array) for name, array in arrays.items()}

    # Each axis of the batch has an array of its indices, from which a chunk learns where it lies.
    chunks = {
        (axis, array.shape[axis]): array.chunks[axis]
        for name, array in arrays.items()
        for axis in range(array.ndim - len(specs[name].shape))
    }
    indices = [
        da.arange(size, chunks=(chunks[axis, size],)).reshape(-1, *[1] * (len(batch) - 1 - axis))
        for axis, size in enumerate(batch)
    ]
    given = [_axes(name, specs[name].shape) for name in arrays]
    made = [_axes(f"new_{name}", spec.shape) for name, spec in outputs.items()]
    like = next(iter(arrays.values()))._meta
    like = like.data if np.ma.isMaskedArray(like) else like
    # Dask's own threads already take the processors.
    each_chunk = dataclasses.replace(call, options=signature.options, threads=call.threads or 1)
    lazy = da.apply_gufunc(
        functools.partial(_solve_chunk, each_chunk, list(arrays)),
        f"{_signature([*given, *[{}] * len(batch)])}->{_signature(made)}",
        *arrays.values(),
        *indices,
        output_sizes={axis: size for axes in made for axis, size in axes.items()},
        meta=tuple(np.empty_like(like, spec.dtype, shape=(0,)) for spec in outputs.values()),
        allow_rechunk=True,
    )
    return dict(zip(outputs, lazy, strict=True))


def _solve_chunk(call: "Call", names: list[str], *chunks: Array) -> tuple[Array, ...]:
    """`chunks` has an array for each name, and then each batch axis's indices."""
    arrays = {name: screened(name, chunk) for name, chunk in zip(names, chunks, strict=False)}
    origin = tuple(int(indices.flat[0]) if indices.size else 0 for indices in chunks[len(names) :])
    return tuple(call.solve(arrays, origin=origin).values())


def _axes(prefix: str, shape: tuple[int, ...]) -> dict[str, int]:
    return {f"{prefix}{axis}": size for axis, size in enumerate(shape)}


def _signature(operands: list[dict[str, int]]) -> str:
    return ",".join(f"({','.join(axes)})" for axes in operands)
