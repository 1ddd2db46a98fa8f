"""What each command computes, for one piece of a batch."""

import sys
from argparse import Namespace
from dataclasses import dataclass

import numpy as np

from covey import _core
from covey._arguments import Array
from covey._call import Call
from covey._cli.batch import Batch, Piece, index_in_batch
from covey._cli.text import index_text
from covey._signature import ArraySpec, operands_of
from covey._sites import check_site_options


@dataclass(frozen=True)
class Limits:
    rows: int
    columns: int
    square: bool = False
    vector: bool = False
    """Whether an array with one axis is allowed, as one column."""


_FUNCTIONS = {"power": "power_iteration"}
_FUNCTIONS_OF_MODES = {
    ("qr", "r"): "qr_r",
    ("svd", "values"): "svdvals",
    ("eig", "values"): "eigvals",
}
_FILE_NAMES = {
    "eigenvalues": "values",
    "eigenvectors": "vectors",
    "residual_norms": "residual_norm",
    "s": "values",
    "h": "hermitian",
    "ranks": "rank",
}
RESULT_NAMES = (
    "q",
    "r",
    "values",
    "vectors",
    "x",
    "residual_norm",
    "rank",
    "u",
    "vh",
    "inverse",
    "hermitian",
    "status",
)
"""What any of the commands may write."""

# Far above the rounding of a covariance in single precision, or of one that was saved as text.
_MOST_ASYMMETRY = 1e-3


def limits_of(options: Namespace) -> list[Limits]:
    """For each array that the command reads."""
    name = _function_for(options)
    function = _core.functions[name]
    rows, columns = function.limits
    a, *others = (one for one in operands_of(name).values() if one.is_read and not one.is_optional)
    return [
        Limits(rows, columns, square=a.axes[0] == a.axes[1]),
        *(Limits(rows, sys.maxsize, vector=function.optional_axis in one.axes) for one in others),
    ]


def specs_of(options: Namespace, batch: Batch) -> dict[str, ArraySpec]:
    """Refuses wrong options, and maps each result file's name to the spec of its array."""
    outputs = _call_for(options).signature(dict(zip("ab", batch.arrays, strict=False))).outputs
    return {_FILE_NAMES.get(name, name): spec for name, spec in outputs.items()}


def results_of(options: Namespace, arrays: list[Array]) -> dict[str, Array]:
    outputs = _call_for(options)(dict(zip("ab", arrays, strict=False)))
    return {_FILE_NAMES.get(name, name): array for name, array in outputs.items()}


def is_definite(options: Namespace) -> bool:
    return vars(options).get("assume") == "pos"


def _function_for(options: Namespace) -> str:
    given = vars(options)
    if options.operation == "lstsq" and options.rcond is not None:
        return "lstsq_any_rank"
    plain: str = _FUNCTIONS.get(options.operation, options.operation)
    return _FUNCTIONS_OF_MODES.get((options.operation, given.get("mode", "")), plain)


def _call_for(options: Namespace) -> Call:
    """An option that the command lacks keeps its default."""
    given = vars(options)
    function = _function_for(options)
    given = given | {
        "complete": given.get("mode") == "complete",
        "full_matrices": given.get("mode") == "full",
        "rcond": None if given.get("rcond") == "auto" else given.get("rcond"),
        "upper": given.get("triangle") == "upper",
        "positive_definite": is_definite(options),
        "tolerance": given.get("tol"),
    }
    passed = {name: given.get(name) for name in _core.functions[function].options}
    return Call(
        function,
        passed,
        False,
        options.backend,
        "auto",
        check_site_options(options.backend, "auto", options.threads),
    )


def screened(options: Namespace, batch: Batch, piece: Piece, arrays: list[Array]) -> list[Array]:
    """Unless a triangle is named, both count: they must agree, and NaN in either flags a matrix."""
    if not (options.operation == "eigh" or is_definite(options)) or options.triangle is not None:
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
    return [a if is_finite.all() else np.where(is_finite[..., None, None], a, np.nan), *arrays[1:]]
