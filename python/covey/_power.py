"""Power iteration."""

from typing import NamedTuple

from covey._arguments import Array, from_start
from covey._call import call
from covey._public import MaybeWithStatus, public
from covey._results import HasStatus
from covey._sites import Backend, Kernel


class _Eigenpair(NamedTuple):
    eigenvalue: Array
    eigenvector: Array


class PowerResult(_Eigenpair, HasStatus):
    """Unpacks as `eigenvalue, eigenvector`."""

    iterations: Array
    residual: Array


@public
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
    return_status: bool = False,
) -> MaybeWithStatus[PowerResult]:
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
    options = {
        "tolerance": tol,
        "max_iterations": max_iterations,
        "shift": shift,
        "phase_reference": from_start("phase_reference", phase_reference, a),
    }
    out = call(
        "power_iteration",
        {"a": a, "start": start},
        options,
        check,
        return_status,
        backend,
        kernel,
        threads,
        True,
    )
    result = PowerResult(out["eigenvalues"], out["eigenvectors"])._with_status(out)
    result.iterations, result.residual = out["iterations"], out["residual_norms"]
    return (result, out["status"]) if return_status else result
