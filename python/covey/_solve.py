"""Square systems, inverses, Cholesky factors, triangles and determinants."""

from typing import Any, Literal, NamedTuple

from covey._arguments import Array, Triangle, is_upper, require_choice
from covey._call import Call, HasStatus
from covey._public import WithStatus, public
from covey._sites import Backend, Kernel

type Assumption = Literal["gen", "pos"]


class _SignAndLogarithm(NamedTuple):
    sign: Array
    logabsdet: Array


class SlogdetResult(_SignAndLogarithm, HasStatus):
    """Unpacks as `sign, logabsdet`."""


@public
def solve(
    a: Array,
    b: Array,
    *,
    assume_a: Assumption = "gen",
    UPLO: Triangle = "L",
    loading: float | Array = 0,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> WithStatus[Array]:
    """Solves `a @ x = b`, as `numpy.linalg.solve` does.

    `a` is (..., n, n), and `b` and x are (..., n, k). A `b` with one axis is one column, and x then
    has no axis k. Rows and columns are scaled first, so their units do not matter. A singular
    matrix is always flagged, and one whose condition number is then below 0.002 / eps never is.

    assume_a
        "pos" for Hermitian positive definite matrices, such as covariances. That is the quicker.
    UPLO
        With "pos", the triangle to read.
    loading
        First add this times the mean magnitude of the diagonal to the diagonal. It is one number,
        or an array with batch axes alone. This is diagonal loading, which `lstsq`'s `ridge` is not.

    n is at most 256. `help(covey)` explains the other arguments.
    """
    call = Call("solve", _options(assume_a, UPLO), check, backend, kernel, threads)
    out = call(a=a, b=b, loading=call.unless_number("loading", loading))
    return out["x"], out["status"]


@public
def inv(
    a: Array,
    *,
    assume_a: Assumption = "gen",
    UPLO: Triangle = "L",
    loading: float | Array = 0,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> WithStatus[Array]:
    """Inverts each matrix, as `numpy.linalg.inv` does. `solve` explains the arguments."""
    call = Call("inv", _options(assume_a, UPLO), check, backend, kernel, threads)
    out = call(a=a, loading=call.unless_number("loading", loading))
    return out["inverse"], out["status"]


@public
def cholesky(
    a: Array,
    *,
    upper: bool = False,
    loading: float | Array = 0,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> WithStatus[Array]:
    """Finds the lower triangle L for which `a = L @ L.conj().T`, as `numpy.linalg.cholesky` does.

    With `upper` it finds `L.conj().T`. It reads only the triangle that it returns, and the other
    is zero in the result. `solve` explains the other arguments.
    """
    call = Call("cholesky", {"upper": upper}, check, backend, kernel, threads)
    out = call(a=a, loading=call.unless_number("loading", loading))
    return out["factor"], out["status"]


@public
def cholesky_solve(
    factor: Array,
    b: Array,
    *,
    upper: bool = False,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> WithStatus[Array]:
    """Solves `a @ x = b`, given `cholesky(a, upper=upper)`.

    With `upper`, the factor may also be the R of `qr_update`. Its other triangle is never read.
    `solve` explains the other arguments.
    """
    out = Call("cholesky_solve", {"upper": upper}, check, backend, kernel, threads)(
        factor=factor, b=b
    )
    return out["x"], out["status"]


@public
def solve_triangular(
    a: Array,
    b: Array,
    *,
    lower: bool = False,
    adjoint: bool = False,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> WithStatus[Array]:
    """Solves `a @ x = b` for an upper or `lower` triangle, or with `adjoint`, `a.conj().T @ x = b`.

    The other triangle is never read. `solve` explains the other arguments.
    """
    options = {"upper": not lower, "adjoint": adjoint}
    out = Call("solve_triangular", options, check, backend, kernel, threads)(a=a, b=b)
    return out["x"], out["status"]


@public
def det(
    a: Array,
    *,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> WithStatus[Array]:
    """Finds each matrix's determinant, as `numpy.linalg.det` does.

    A singular matrix is not flagged. A determinant that is too large for the dtype is: use
    `slogdet` for those. n is at most 256. `help(covey)` explains the other arguments.
    """
    out = Call("det", {}, check, backend, kernel, threads)(a=a)
    return out["determinants"], out["status"]


@public
def slogdet(
    a: Array,
    *,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> WithStatus[SlogdetResult]:
    """Finds each determinant as `sign * exp(logabsdet)`, as `numpy.linalg.slogdet` does.

    For a determinant of 0 they are 0 and -inf. n is at most 256. `help(covey)` explains the other
    arguments.
    """
    out = Call("slogdet", {}, check, backend, kernel, threads)(a=a)
    return SlogdetResult(out["signs"], out["logarithms"])._with_status(out), out["status"]


def _options(assumption: str, triangle: str) -> dict[str, Any]:
    require_choice("assume_a", assumption, ("gen", "pos"))
    return {"positive_definite": assumption == "pos", "upper": is_upper(triangle)}
