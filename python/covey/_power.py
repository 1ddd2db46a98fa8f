"""Power iteration."""

import math
from typing import Any, NamedTuple

import numpy as np

from covey import _core
from covey._arguments import Array, common_batch, integer, square_order, vector_entry, working_dtype
from covey._kinds import any_kind
from covey._narrowing import flag_narrowing_overflow
from covey._sites import Backend, Kernel, Site, site_for
from covey._status import raise_if_flagged


class _Eigenpair(NamedTuple):
    eigenvalue: Array
    eigenvector: Array


class PowerResult(_Eigenpair):
    """Unpacks as `eigenvalue, eigenvector`."""

    status: Array
    iterations: Array
    residual: Array


@any_kind(a=2, start=1)
def power_iteration(
    a: Array,
    *,
    tol: float | None = None,
    max_iterations: int = 1000,
    start: Array | None = None,
    shift: complex = 0,
    phase_reference: int | None = None,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> PowerResult:
    """Finds each square matrix's eigenvalue of largest magnitude, and its unit eigenvector.

    A result that is not flagged has the dominant eigenvalue, accurate relative to its own size,
    whatever the start. A matrix whose norm does not prove that eigenvalue dominant, because
    `abs(w)**2 < norm(a)**2 / 2`, takes about twice the steps.

    tol
        The bound on `norm(a @ v - w * v) / norm(a)`. The default is 16 sqrt(n) eps. With 0, run
        exactly `max_iterations` steps from the start, and flag nothing as unconverged.
    start
        Vectors (..., n) to start from, whose batch axes broadcast with those of `a`. One that is
        zero or not finite gives way to the default.
    shift
        Iterate on `a - shift * I`, to find the eigenvalue of `a` furthest from `shift`.
    phase_reference
        The entry of each eigenvector to make real and positive. By default, or where that entry
        is zero, it is the first entry within 10 dB of the largest.

    n is at most 4,096. `help(covey)` explains the other arguments.
    """
    site = site_for(a, backend, kernel, threads)
    with site.scope():
        a = site.asarray("a", a)
        n = square_order("a", a, _core.max_rows)
        if n == 0:
            raise np.linalg.LinAlgError("a is 0 x 0, but must be at least 1 x 1")
        dtype = working_dtype("a", a.dtype)
        if tol is not None and not 0 <= tol < math.inf:
            raise ValueError(f"tol is {tol}, but must be finite and not negative")
        if complex(shift).imag != 0 and dtype.kind != "c":
            raise TypeError(f"shift is {shift}, but a is real; make a complex")
        phase_reference = vector_entry("phase_reference", phase_reference, n)
        max_iterations = integer("max_iterations", max_iterations, 1)
        start = _start_vectors(site, start, a.shape, dtype)
        batch = start.shape[:-1]

        value, vector = site.empty(batch, dtype), site.empty((*batch, n), dtype)
        status, iterations = site.empty(batch, np.int32), site.empty(batch, np.int32)
        residual = site.empty(batch, np.finfo(dtype).dtype)
        site.run(
            _core.power_iteration,
            len(batch),
            site.spread(a, batch, dtype),
            *(start, value, vector, iterations, residual, status),
            tolerance=None if tol is None else float(tol),
            max_iterations=max_iterations,
            shift=complex(shift),
            phase_reference=phase_reference,
        )
        flag_narrowing_overflow(status, value, vector)

        if check:
            raise_if_flagged("power_iteration", status)
        result = PowerResult(value[()], vector)
        result.status, result.iterations, result.residual = status[()], iterations[()], residual[()]
        return result


def _start_vectors(
    site: Site, start: object, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> Array:
    """Broadcasts `start` against matrices of `shape`. None becomes vectors of no entries."""
    if start is None:
        return site.empty((*shape[:-2], 0), dtype)
    vectors = site.asarray("start", start)
    if working_dtype("start", vectors.dtype).kind == "c" and dtype.kind != "c":
        raise TypeError("start is complex, but a is real; make a complex")
    if vectors.shape[-1:] != shape[-1:]:
        raise ValueError(f"start has shape {vectors.shape}, but its last axis must be {shape[-1]}")
    batch = common_batch(shape[:-2], "start", vectors.shape[:-1])
    return site.spread(vectors[..., None], batch, dtype)[..., 0]
