"""What follows a QR: least squares, the Gram solve, and updates."""

import math
from typing import NamedTuple

import numpy as np

from covey import _core
from covey._arguments import Array, common_batch, matrix_shape, square_order, working_dtype
from covey._kinds import any_kind
from covey._narrowing import clear_faded_rows, flag_narrowing_overflow
from covey._sites import Backend, Kernel, Site, site_for
from covey._status import raise_if_flagged

_COMPLEX_RIDGE = "ridge is complex, but must be real"


class _Solution(NamedTuple):
    x: Array
    residual_norm: Array


class LstsqResult(_Solution):
    """Unpacks as `x, residual_norm`."""

    status: Array


@any_kind(a=2, b=2, ridge=0)
def lstsq(
    a: Array,
    b: Array,
    *,
    ridge: float | Array = 0,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> LstsqResult:
    """Minimises `norm(a @ x - b)**2 + ridge * norm(x)**2`, for each column of `b`.

    `a` is (..., m, n) and `b` (..., m, k). Returns x (..., n, k) and `norm(a @ x - b)` (..., k).
    A `b` with one axis is one column, and the results then have no axis k. If `a` is wide and
    there is no ridge, x is the solution of least norm. `ridge` is one number, or an array with
    batch axes alone, which is rounded to the precision and range of the results.

    m is at most 4,096 and n at most 256. `help(covey)` explains the other arguments.
    """
    site = site_for(a, backend, kernel, threads)
    with site.scope():
        result = _solve(site, a, b, ridge, gram=False)
        if check:
            _raise_if_flagged("lstsq", result, ridge)
        return result


@any_kind(a=2, b=2, ridge=0)
def gram_solve(
    a: Array,
    b: Array,
    *,
    ridge: float | Array = 0,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> Array:
    """Solves `(a.conj().T @ a + ridge * I) @ x = b` through R, never forming that matrix.

    For the covariance of snapshots s, the sum of `outer(s, s.conj())`, the rows of `a` are the
    conjugated snapshots. `b` and x are (..., n, k); the rest is as for `lstsq`.
    """
    site = site_for(a, backend, kernel, threads)
    with site.scope():
        result = _solve(site, a, b, ridge, gram=True)
        if check:
            _raise_if_flagged("gram_solve", result, ridge)
        return result.x


def _refuse_ambiguous_rows(r: tuple[int, ...], rows: tuple[int, ...]) -> None:
    """Takes shapes. The axis that counts the rows must not pass for a batch axis of `r`."""
    if len(rows) >= len(r):
        return
    pairs = list(zip(reversed(r[:-2]), reversed(rows[:-1]), strict=False))
    is_broadcast = all(of_r == of_rows or 1 in (of_r, of_rows) for of_r, of_rows in pairs)
    if is_broadcast and any(of_r == of_rows > 1 for of_r, of_rows in pairs):
        raise ValueError(
            f"rows has shape {rows}, which is ambiguous when r has shape {r}; for one row per "
            f"matrix, write rows[..., None, :], and for matrices that share their rows, "
            f"rows[{', '.join(['None'] * (len(r) - len(rows)))}]"
        )


@any_kind(_refuse_ambiguous_rows, r=2, rows=2)
def qr_update(
    r: Array,
    rows: Array,
    *,
    forget: float = 1,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> Array:
    """Returns the triangle whose Gram matrix is `forget` times that of `r`, plus that of `rows`.

    `r` is (..., n, n), and may be zeros; what lies below its diagonal is not read. `rows` is
    (..., m, n), or one row (n,). For a covariance they are the conjugated snapshots. With r of
    (B, n, n), rows of (B, n) are ambiguous and refused: write `rows[..., None, :]` for one row per
    matrix, or `rows[None]` to give every row to every matrix.

    The new diagonal is real and not negative. With `check=False` a flagged matrix keeps its old
    triangle, so that one bad frame does not end a stream. `forget=0` drops `r`, even if it is NaN.

    m is at most 4,096 and n at most 256. `help(covey)` explains the other arguments.
    """
    site = site_for(r, backend, kernel, threads)
    with site.scope():
        r, rows = site.asarray("r", r), site.asarray("rows", rows)
        n = square_order("r", r, _core.max_columns)
        if rows.shape[-1:] != (n,):
            raise np.linalg.LinAlgError(
                f"rows has shape {rows.shape}, but its last axis must be {n}"
            )
        _refuse_ambiguous_rows(tuple(r.shape), tuple(rows.shape))
        rows = site.xp.atleast_2d(rows)
        matrix_shape("rows", rows, _core.max_rows, _core.max_columns)
        if np.ndim(forget) > 0:
            raise TypeError("forget is an array, but must be one number")
        if not 0 <= forget <= 1:
            raise ValueError(f"forget is {forget}, but must be from 0 to 1")
        batch = common_batch(r.shape[:-2], "rows", rows.shape[:-2])
        dtype = np.promote_types(working_dtype("r", r.dtype), working_dtype("rows", rows.dtype))

        updated, status = site.empty((*batch, n, n), dtype), site.empty(batch, np.int32)
        updated[...] = old = site.xp.triu(r)
        site.run(
            _core.qr_update,
            len(batch),
            site.spread(rows, batch, dtype),
            updated,
            status,
            forget=float(forget),
        )
        if 0 < forget < 1:
            clear_faded_rows(updated)
        flag_narrowing_overflow(status, updated, instead=old)
        if check:
            raise_if_flagged("qr_update", status)
        return updated


def _raise_if_flagged(function: str, result: LstsqResult, ridge: float | Array) -> None:
    or_else = "" if np.isscalar(ridge) else ", or has a ridge that is negative or not finite"
    raise_if_flagged(function, result.status, or_else)


def _solve(site: Site, a: Array, b: Array, ridge: float | Array, *, gram: bool) -> LstsqResult:
    a, b = site.asarray("a", a), site.asarray("b", b)
    m, n = matrix_shape("a", a, _core.max_rows, _core.max_columns)
    columns = b[:, None] if b.ndim == 1 else b
    rows = n if gram else m
    if columns.shape[-2:-1] != (rows,):
        raise np.linalg.LinAlgError(
            f"b has shape {b.shape}, but must be (..., {rows}, k) when a is {m} x {n}"
        )
    batch = common_batch(a.shape[:-2], "b", columns.shape[:-2])
    dtype = np.promote_types(working_dtype("a", a.dtype), working_dtype("b", b.dtype))
    real = np.finfo(dtype).dtype

    if isinstance(ridge, complex | np.complexfloating):
        raise TypeError(_COMPLEX_RIDGE)
    if isinstance(ridge, str | bytes):
        raise TypeError("ridge is text, but must be a number or an array")
    if np.isscalar(ridge):
        shared, ridges = float(ridge), site.empty((*batch, 0, 1), real)  # type: ignore[arg-type]
        if not 0 <= shared < math.inf:
            raise ValueError(f"ridge is {shared}, but must be finite and not negative")
    else:
        shared, ridges = 0, site.asarray("ridge", ridge)[..., None, None]
        if working_dtype("ridge", ridges.dtype).kind == "c":
            raise TypeError(_COMPLEX_RIDGE)
        batch = common_batch(batch, "ridge", ridges.shape[:-2])

    k = columns.shape[-1]
    x, norms = site.empty((*batch, n, k), dtype), site.empty((*batch, 0 if gram else k), real)
    status = site.empty(batch, np.int32)
    inputs = (
        site.spread(a, batch, dtype),
        site.spread(columns, batch, dtype),
        site.spread(ridges, batch, real),
    )
    site.run(_core.solve, len(batch), *inputs, x, norms, status, ridge=shared, gram=gram)
    flag_narrowing_overflow(status, x, norms)
    if b.ndim == 1:
        x, norms = x[..., 0], norms if gram else norms[..., 0][()]
    result = LstsqResult(x, norms)
    result.status = status[()]
    return result
