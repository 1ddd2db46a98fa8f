"""Least squares and the Gram solve."""

import functools
from typing import NamedTuple

import numpy as np

from covey._arguments import Array, shape_of
from covey._call import call, is_compiling
from covey._public import MaybeWithStatus, public
from covey._results import HasStatus
from covey._sites import Backend, Kernel
from covey._svd import Cutoff, cutoff_of


class _Solution(NamedTuple):
    x: Array
    residual_norm: Array


class LstsqResult(_Solution, HasStatus):
    """Unpacks as `x, residual_norm`."""

    _ranks: Array
    _full_rank: int | None

    @functools.cached_property
    def rank(self) -> Array:
        """Each matrix's rank, or 0 if it is flagged. With a ridge and no `rcond`, this is None."""
        return self._counted_rank()

    def _counted_rank(self) -> Array:
        if self._full_rank is None:
            return self._ranks
        # The product keeps the status's library and integer type.
        return (self.status * 0 + self._full_rank) * (self.status == 0)


@public
def lstsq(
    a: Array,
    b: Array,
    *,
    ridge: float | Array = 0,
    rcond: Cutoff = None,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
    return_status: bool = False,
) -> MaybeWithStatus[LstsqResult]:
    """Minimises `norm(a @ x - b)**2 + ridge * norm(x)**2`, for each column of `b`.

    `a` is (..., m, n) and `b` (..., m, k). Returns x (..., n, k) and `norm(a @ x - b)` (..., k).
    A `b` with one axis is one column, and the results then have no axis k. If `a` is wide and
    there is no ridge, x is the solution of least norm. `ridge` is one number, or an array with
    batch axes alone, which is rounded to the precision and range of the results.

    With no `rcond`, a matrix whose columns (or rows, if it is wide) are dependent is flagged. With
    one, any rank will do: singular values at or below `rcond` times the largest count as zero, x is
    the solution of least norm, and the result's `rank` says how many are left. `rcond` is "auto"
    for max(m, n) * eps, one number, or an array with batch axes alone. This takes an SVD, so it is
    slower, and has the limits of `svd`.

    The ridge is not diagonal loading: it is added to `a.conj().T @ a`, and not to `a`. If `a` is a
    covariance, use `solve(a, b, assume_a="pos", loading=...)`.

    Otherwise m is at most 2**20 and n at most 256. `help(covey)` explains the other arguments.
    """
    function, inputs = "lstsq", {"a": a, "b": b, "ridge": ridge}
    if rcond is not None:
        function, inputs["rcond"] = "lstsq_any_rank", cutoff_of(rcond)
    out = call(function, inputs, {}, check, return_status, backend, kernel, threads)
    result = LstsqResult(out["x"], out["residual_norms"])._with_status(out)
    is_plain = rcond is None and isinstance(ridge, int | float | np.generic) and ridge == 0
    result._ranks = out.get("ranks")
    result._full_rank = min(shape_of(a)[-2:]) if is_plain else None
    if is_compiling():  # Dynamo cannot read a named tuple's property.
        result.rank = result._counted_rank()
    return (result, out["status"]) if return_status else result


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
    return_status: bool = False,
) -> MaybeWithStatus[Array]:
    """Solves `(a.conj().T @ a + ridge * I) @ x = b` through R, never forming that matrix.

    For the covariance of snapshots s, the sum of `outer(s, s.conj())`, the rows of `a` are the
    conjugated snapshots. `b` and x are (..., n, k); the rest is as for `lstsq`.
    """
    out = call(
        "gram_solve",
        {"a": a, "b": b, "ridge": ridge},
        {},
        check,
        return_status,
        backend,
        kernel,
        threads,
    )
    return (out["x"], out["status"]) if return_status else out["x"]
