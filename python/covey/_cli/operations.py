"""What each command computes, for one piece of a batch."""

import sys
from argparse import Namespace
from dataclasses import dataclass

import numpy as np

import covey
from covey import _core
from covey._arguments import Array
from covey._cli.batch import Batch, Piece, index_in_batch
from covey._cli.text import index_text


@dataclass(frozen=True)
class Limits:
    rows: int
    columns: int
    square: bool = False
    vector: bool = False
    """Whether an array with one axis is allowed, as one column."""


_MATRIX = Limits(_core.max_rows, _core.max_columns)
LIMITS = {
    "qr": [_MATRIX],
    "eigh": [Limits(_core.max_columns, _core.max_columns, square=True)],
    "power": [Limits(_core.max_rows, _core.max_rows, square=True)],
    "lstsq": [_MATRIX, Limits(_core.max_rows, sys.maxsize, vector=True)],
}
RESULT_NAMES = ("q", "r", "values", "vectors", "x", "residual_norm", "status")
"""What any of the commands may write."""

# Far above the rounding of a covariance in single precision, or of one that was saved as text.
_MOST_ASYMMETRY = 1e-3


def results_of(options: Namespace, arrays: list[Array]) -> dict[str, Array]:
    """Maps each file's name to its array. An option that the command lacks keeps its default."""

    def passed(*names: str) -> dict[str, Array]:
        given = {name: getattr(options, name) for name in names if name in options}
        return given | {"check": False, "backend": options.backend, "threads": options.threads}

    (a, *rest), mode = arrays, getattr(options, "mode", "reduced")
    result: Array
    match options.operation:
        case "qr" if mode == "r":
            r = covey.qr(a, "r", **passed("positive_diagonal"))
            return {"r": r, "status": _status_of_r(a, r)}
        case "qr":
            result, names = covey.qr(a, mode, **passed("positive_diagonal")), ("q", "r")
        case "eigh":
            triangle: Array = "U" if options.triangle == "upper" else "L"
            result = covey.eigh(a, triangle, **passed("largest", "smallest"))
            names = ("values", "vectors")
        case "power":
            result = covey.power_iteration(a, **passed("tol", "max_iterations", "shift"))
            names = ("values", "vectors")
        case _:
            result, names = covey.lstsq(a, *rest, **passed("ridge")), ("x", "residual_norm")
    return dict(zip(names, result, strict=True)) | {"status": result.status}


def _status_of_r(a: Array, r: Array) -> Array:
    """A bare R shows only that it is flagged. QR has two causes for that."""
    status = np.zeros(a.shape[:-2], np.int32)
    flagged = np.isnan(r[..., 0, 0])
    is_finite = np.isfinite(a[flagged]).all(axis=(-2, -1))
    status[flagged] = np.where(is_finite, covey.Status.OVERFLOW, covey.Status.NON_FINITE)
    return status


def screened(options: Namespace, batch: Batch, piece: Piece, arrays: list[Array]) -> list[Array]:
    """Unless a triangle is named, both count: they must agree, and NaN in either flags a matrix."""
    if options.operation != "eigh" or options.triangle is not None:
        return arrays
    a = arrays[0].astype(batch.dtype, copy=False)
    with np.errstate(all="ignore"):
        size = np.maximum(abs(a.real).max(axis=(-2, -1)), abs(a.imag).max(axis=(-2, -1)))
        asymmetry = abs(a - a.conj().swapaxes(-1, -2)).max(axis=(-2, -1))
        is_skewed = asymmetry > _MOST_ASYMMETRY * size
    if is_skewed.any():
        local = tuple(np.argwhere(is_skewed)[0])
        raise ValueError(
            f"{batch.path}: matrix {index_text(index_in_batch(piece, local))} is not Hermitian; "
            "to read one triangle alone, give --triangle lower or --triangle upper"
        )
    is_finite = np.isfinite(size)
    return [a if is_finite.all() else np.where(is_finite[..., None, None], a, np.nan)]
