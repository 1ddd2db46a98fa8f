"""Least squares and the Gram solve."""

from typing import NamedTuple

from covey._arguments import Array
from covey._call import Call, HasStatus
from covey._public import WithStatus, public
from covey._sites import Backend, Kernel


class _Solution(NamedTuple):
    x: Array
    residual_norm: Array


class LstsqResult(_Solution, HasStatus):
    """Unpacks as `x, residual_norm`."""


@public
def lstsq(
    a: Array,
    b: Array,
    *,
    ridge: float | Array = 0,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> WithStatus[LstsqResult]:
    """Minimises `norm(a @ x - b)**2 + ridge * norm(x)**2`, for each column of `b`.

    `a` is (..., m, n) and `b` (..., m, k). Returns x (..., n, k) and `norm(a @ x - b)` (..., k).
    A `b` with one axis is one column, and the results then have no axis k. If `a` is wide and
    there is no ridge, x is the solution of least norm. `ridge` is one number, or an array with
    batch axes alone, which is rounded to the precision and range of the results.

    The ridge is not diagonal loading: it is added to `a.conj().T @ a`, and not to `a`. If `a` is a
    covariance, use `solve(a, b, assume_a="pos", loading=...)`.

    m is at most 2**20 and n at most 256. `help(covey)` explains the other arguments.
    """
    call = Call("lstsq", {}, check, backend, kernel, threads)
    out = call(a=a, b=b, ridge=call.unless_number("ridge", ridge))
    return LstsqResult(out["x"], out["residual_norms"])._with_status(out), out["status"]


@public
def gram_solve(
    a: Array,
    b: Array,
    *,
    ridge: float | Array = 0,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> WithStatus[Array]:
    """Solves `(a.conj().T @ a + ridge * I) @ x = b` through R, never forming that matrix.

    For the covariance of snapshots s, the sum of `outer(s, s.conj())`, the rows of `a` are the
    conjugated snapshots. `b` and x are (..., n, k); the rest is as for `lstsq`.
    """
    call = Call("gram_solve", {}, check, backend, kernel, threads)
    out = call(a=a, b=b, ridge=call.unless_number("ridge", ridge))
    return out["x"], out["status"]
