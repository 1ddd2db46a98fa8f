"""The singular value decomposition, the pseudo-inverse and the polar decomposition."""

from typing import Any, Literal, NamedTuple, TypedDict, Unpack, overload

from covey._arguments import Array
from covey._call import call
from covey._public import MaybeWithStatus, public
from covey._results import HasStatus
from covey._sites import Backend, Kernel

type Cutoff = float | Literal["auto"] | Array | None


class _Triplets(NamedTuple):
    U: Array
    S: Array
    Vh: Array


class SVDResult(_Triplets, HasStatus):
    """Unpacks as `U, S, Vh`."""


class _PolarFactors(NamedTuple):
    U: Array
    H: Array


class PolarResult(_PolarFactors, HasStatus):
    """Unpacks as `U, H`."""


class _Options(TypedDict, total=False):
    largest: int | None
    check: bool
    backend: Backend
    kernel: Kernel
    threads: int | None


@overload
def svd(
    a: Array,
    full_matrices: bool = ...,
    compute_uv: Literal[True] = ...,
    hermitian: bool = ...,
    **options: Unpack[_Options],
) -> SVDResult: ...
@overload
def svd(
    a: Array,
    full_matrices: bool = ...,
    compute_uv: bool = ...,
    hermitian: bool = ...,
    *,
    return_status: bool = ...,
    **options: Unpack[_Options],
) -> Any: ...
@public
def svd(
    a: Array,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    *,
    largest: int | None = None,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
    return_status: bool = False,
) -> MaybeWithStatus[Any]:
    """Factors each m x n matrix as `U @ diag(S) @ Vh`, as `numpy.linalg.svd` does.

    With k = min(m, n), S is (..., k), and descends. U is (..., m, m) and Vh (..., n, n) or, without
    `full_matrices`, (..., m, k) and (..., k, n). Without `compute_uv`, S alone is returned. The
    vectors are orthonormal at any rank. In each row of Vh, the first entry within 10 dB of the
    largest is real and positive.

    hermitian
        A hint, which changes nothing: all of `a` is read.
    largest
        Take this for k, and return only so many of the largest triplets, reduced.

    `a` is at most 4,096 x 256, or 256 x 4,096. `help(covey)` explains the other arguments.
    """
    options = {"largest": largest, "full_matrices": bool(full_matrices) if compute_uv else None}
    function = "svd" if compute_uv else "svdvals"
    out = call(function, {"a": a}, options, check, return_status, backend, kernel, threads)
    result = SVDResult(out["u"], out["s"], out["vh"])._with_status(out) if compute_uv else out["s"]
    return (result, out["status"]) if return_status else result


@public
def svdvals(
    a: Array,
    *,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
    return_status: bool = False,
) -> MaybeWithStatus[Array]:
    """Finds the S of `svd` alone, as `numpy.linalg.svdvals` does."""
    out = call("svdvals", {"a": a}, {}, check, return_status, backend, kernel, threads)
    return (out["s"], out["status"]) if return_status else out["s"]


@public
def pinv(
    a: Array,
    rcond: Cutoff = None,
    hermitian: bool = False,
    *,
    rtol: Cutoff = None,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
    return_status: bool = False,
) -> MaybeWithStatus[Array]:
    """Finds each m x n matrix's pseudo-inverse (..., n, m), as `numpy.linalg.pinv` does.

    rcond, rtol
        Two names for one cutoff: singular values at or below this times the largest count as zero.
        It is one number, or an array with batch axes alone. The default is max(m, n) * eps, which
        is NumPy's for `rtol=None`.

    `svd` explains `hermitian` and the limits, and `help(covey)` the other arguments.
    """
    if rcond is not None and rtol is not None:
        raise ValueError("rcond and rtol are both given, but only one may be")
    inputs = {"a": a, "rcond": cutoff_of(rtol if rcond is None else rcond)}
    out = call("pinv", inputs, {}, check, return_status, backend, kernel, threads)
    return (out["inverse"], out["status"]) if return_status else out["inverse"]


@public
def polar(
    a: Array,
    *,
    rotation: bool = False,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
    return_status: bool = False,
) -> MaybeWithStatus[PolarResult]:
    """Factors each m x n matrix as `U @ H`, as `scipy.linalg.polar` does, for m >= n.

    U (..., m, n) is the nearest matrix with orthonormal columns. H (..., n, n) is Hermitian and
    positive semidefinite.

    rotation
        For a real square `a`, make U the nearest matrix of determinant +1, as Kabsch's alignment
        of two point sets needs. If `a` has a negative determinant, H then has one negative
        eigenvalue.

    `a` is at most 4,096 x 256. `help(covey)` explains the other arguments.
    """
    out = call(
        "polar", {"a": a}, {"rotation": rotation}, check, return_status, backend, kernel, threads
    )
    result = PolarResult(out["u"], out["h"])._with_status(out)
    return (result, out["status"]) if return_status else result


def cutoff_of(rcond: Cutoff) -> Array | None:
    """Returns None for "auto", which is the default."""
    if not isinstance(rcond, str):
        return rcond
    if rcond != "auto":
        raise ValueError(f"rcond is {rcond!r}, but must be a number or 'auto'")
    return None
