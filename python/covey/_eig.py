"""Eigenproblems of any square matrices."""

from typing import NamedTuple

from covey._arguments import Array
from covey._call import call
from covey._public import MaybeWithStatus, public
from covey._results import HasStatus
from covey._sites import Backend, Kernel


class _Eigenpairs(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EigResult(_Eigenpairs, HasStatus):
    """Unpacks as `eigenvalues, eigenvectors`."""


@public
def eig(
    a: Array,
    *,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
    return_status: bool = False,
) -> MaybeWithStatus[EigResult]:
    """Finds the eigenvalues (..., n), and unit eigenvectors as the columns of (..., n, n).

    Unlike NumPy's, the results are always complex, and in order of falling modulus. A real matrix's
    eigenvalues are exactly real, or exact conjugate pairs with the upper one first. In each vector,
    the first entry within 10 dB of the largest is real and positive.

    As in NumPy, each matrix is balanced first, and the errors are small beside the balanced matrix.
    n is at most 256. For a Hermitian matrix, `eigh` is faster. `help(covey)` explains the other
    arguments.
    """
    out = call("eig", {"a": a}, {}, check, return_status, backend, kernel, threads)
    result = EigResult(out["eigenvalues"], out["eigenvectors"])._with_status(out)
    return (result, out["status"]) if return_status else result


@public
def eigvals(
    a: Array,
    *,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
    return_status: bool = False,
) -> MaybeWithStatus[Array]:
    """Finds only the eigenvalues of `eig`."""
    out = call("eigvals", {"a": a}, {}, check, return_status, backend, kernel, threads)
    return (out["eigenvalues"], out["status"]) if return_status else out["eigenvalues"]
