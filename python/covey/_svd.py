"""The singular value decomposition, the pseudo-inverse and the polar decomposition."""

from typing import Any, Literal, NamedTuple, TypedDict, Unpack, overload

from covey._arguments import Array
from covey._call import Call, HasStatus
from covey._public import WithStatus, public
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
) -> WithStatus[Any]:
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
    function = "svd" if compute_uv else "svdvals"
    options = {"largest": largest, "full_matrices": bool(full_matrices) if compute_uv else None}
    out = Call(function, options, check, backend, kernel, threads, public_name="svd")(a=a)
    if not compute_uv:
        return out["s"], out["status"]
    return SVDResult(out["u"], out["s"], out["vh"])._with_status(out), out["status"]


@public
def svdvals(
    a: Array,
    *,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> WithStatus[Array]:
    """Finds the S of `svd` alone, as `numpy.linalg.svdvals` does."""
    out = Call("svdvals", {}, check, backend, kernel, threads)(a=a)
    return out["s"], out["status"]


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
) -> WithStatus[Array]:
    """Finds each m x n matrix's pseudo-inverse (..., n, m), as `numpy.linalg.pinv` does.

    rcond, rtol
        Two names for one cutoff: singular values at or below this times the largest count as zero.
        It is one number, or an array with batch axes alone. The default is max(m, n) * eps, which
        is NumPy's for `rtol=None`.

    `svd` explains `hermitian` and the limits, and `help(covey)` the other arguments.
    """
    if rcond is not None and rtol is not None:
        raise ValueError("rcond and rtol are both given, but only one may be")
    call = Call("pinv", {}, check, backend, kernel, threads)
    out = call(a=a, rcond=cutoffs_for(call, rtol if rcond is None else rcond))
    return out["inverse"], out["status"]


@public
def polar(
    a: Array,
    *,
    rotation: bool = False,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> WithStatus[PolarResult]:
    """Factors each m x n matrix as `U @ H`, as `scipy.linalg.polar` does, for m >= n.

    U (..., m, n) is the nearest matrix with orthonormal columns. H (..., n, n) is Hermitian and
    positive semidefinite.

    rotation
        For a real square `a`, make U the nearest matrix of determinant +1, as Kabsch's alignment
        of two point sets needs. If `a` has a negative determinant, H then has one negative
        eigenvalue.

    `a` is at most 4,096 x 256. `help(covey)` explains the other arguments.
    """
    out = Call("polar", {"rotation": rotation}, check, backend, kernel, threads)(a=a)
    return PolarResult(out["u"], out["h"])._with_status(out), out["status"]


def cutoffs_for(call: Call, rcond: Cutoff) -> Array | None:
    """As `Call.unless_number`. "auto" leaves the default."""
    if not isinstance(rcond, str):
        return call.unless_number("rcond", rcond)
    if rcond != "auto":
        raise ValueError(f"rcond is {rcond!r}, but must be a number or 'auto'")
    return None
