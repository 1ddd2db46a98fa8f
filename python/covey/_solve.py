"""Square systems, inverses, Cholesky factors, triangles and determinants."""

from typing import Any, Literal, NamedTuple

from covey._arguments import Array, Triangle, is_upper, require_choice
from covey._call import call
from covey._public import MaybeWithStatus, public
from covey._results import HasStatus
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
    return_status: bool = False,
) -> MaybeWithStatus[Array]:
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
    out = call(
        "solve",
        {"a": a, "b": b, "loading": loading},
        _options(assume_a, UPLO),
        check,
        return_status,
        backend,
        kernel,
        threads,
    )
    return (out["x"], out["status"]) if return_status else out["x"]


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
    return_status: bool = False,
) -> MaybeWithStatus[Array]:
    """Inverts each matrix, as `numpy.linalg.inv` does. `solve` explains the arguments."""
    out = call(
        "inv",
        {"a": a, "loading": loading},
        _options(assume_a, UPLO),
        check,
        return_status,
        backend,
        kernel,
        threads,
    )
    return (out["inverse"], out["status"]) if return_status else out["inverse"]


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
    return_status: bool = False,
) -> MaybeWithStatus[Array]:
    """Finds the lower triangle L for which `a = L @ L.conj().T`, as `numpy.linalg.cholesky` does.

    With `upper` it finds `L.conj().T`. It reads only the triangle that it returns, and the other
    is zero in the result. `solve` explains the other arguments.
    """
    out = call(
        "cholesky",
        {"a": a, "loading": loading},
        {"upper": upper},
        check,
        return_status,
        backend,
        kernel,
        threads,
    )
    return (out["factor"], out["status"]) if return_status else out["factor"]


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
    return_status: bool = False,
) -> MaybeWithStatus[Array]:
    """Solves `a @ x = b`, given `cholesky(a, upper=upper)`.

    With `upper`, the factor may also be the R of `qr_update`. Its other triangle is never read.
    `solve` explains the other arguments.
    """
    out = call(
        "cholesky_solve",
        {"factor": factor, "b": b},
        {"upper": upper},
        check,
        return_status,
        backend,
        kernel,
        threads,
    )
    return (out["x"], out["status"]) if return_status else out["x"]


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
    return_status: bool = False,
) -> MaybeWithStatus[Array]:
    """Solves `a @ x = b` for an upper or `lower` triangle, or with `adjoint`, `a.conj().T @ x = b`.

    The other triangle is never read. `solve` explains the other arguments.
    """
    out = call(
        "solve_triangular",
        {"a": a, "b": b},
        {"upper": not lower, "adjoint": adjoint},
        check,
        return_status,
        backend,
        kernel,
        threads,
    )
    return (out["x"], out["status"]) if return_status else out["x"]


@public
def det(
    a: Array,
    *,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
    return_status: bool = False,
) -> MaybeWithStatus[Array]:
    """Finds each matrix's determinant, as `numpy.linalg.det` does.

    A singular matrix is not flagged. A determinant that is too large for the dtype is: use
    `slogdet` for those. n is at most 256. `help(covey)` explains the other arguments.
    """
    out = call("det", {"a": a}, {}, check, return_status, backend, kernel, threads)
    return (out["determinants"], out["status"]) if return_status else out["determinants"]


@public
def slogdet(
    a: Array,
    *,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
    return_status: bool = False,
) -> MaybeWithStatus[SlogdetResult]:
    """Finds each determinant as `sign * exp(logabsdet)`, as `numpy.linalg.slogdet` does.

    For a determinant of 0 they are 0 and -inf. n is at most 256. `help(covey)` explains the other
    arguments.
    """
    out = call("slogdet", {"a": a}, {}, check, return_status, backend, kernel, threads)
    result = SlogdetResult(out["signs"], out["logarithms"])._with_status(out)
    return (result, out["status"]) if return_status else result


def _options(assumption: str, triangle: str) -> dict[str, Any]:
    require_choice("assume_a", assumption, ("gen", "pos"))
    return {"positive_definite": assumption == "pos", "upper": is_upper(triangle)}
