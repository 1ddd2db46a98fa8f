"""Hermitian eigenproblems."""

from typing import NamedTuple

from covey._arguments import Array, Triangle, from_start, is_upper
from covey._call import call
from covey._public import MaybeWithStatus, public
from covey._results import HasStatus
from covey._sites import Backend, Kernel


class _Eigenpairs(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighResult(_Eigenpairs, HasStatus):
    """Unpacks as `eigenvalues, eigenvectors`."""


@public
def eigh(
    a: Array,
    UPLO: Triangle = "L",
    *,
    b: Array | None = None,
    loading: float | Array = 0,
    largest: int | None = None,
    smallest: int | None = None,
    phase_reference: int | None = None,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
    return_status: bool = False,
) -> MaybeWithStatus[EighResult]:
    """Finds ascending eigenvalues (..., k), and eigenvectors as the columns of (..., n, k).

    UPLO
        The triangle of `a` and `b` to read, as in `numpy.linalg.eigh`.
    b
        Positive definite matrices, whose batch axes broadcast with those of `a`. Solves
        `a @ v = w * b @ v`, with `v.conj().T @ b @ v` the identity.
    loading
        First add this times the mean magnitude of the diagonal of `b` to that diagonal. It is one
        number, or an array with batch axes alone.
    largest, smallest
        Find only the k greatest or least eigenvalues, by value and not by magnitude.
    phase_reference
        The entry of each eigenvector to make real and positive. By default, or where that entry
        is zero, it is the first entry within 10 dB of the largest.

    n is at most 256. `help(covey)` explains the other arguments.
    """
    options = {"upper": is_upper(UPLO), "largest": largest, "smallest": smallest}
    if phase_reference is not None:
        options["phase_reference"] = from_start("phase_reference", phase_reference, a)
    out = call(
        "eigh",
        {"a": a, "b": b, "loading": loading},
        options,
        check,
        return_status,
        backend,
        kernel,
        threads,
    )
    result = EighResult(out["eigenvalues"], out["eigenvectors"])._with_status(out)
    return (result, out["status"]) if return_status else result


@public
def eigvalsh(
    a: Array,
    UPLO: Triangle = "L",
    *,
    b: Array | None = None,
    loading: float | Array = 0,
    largest: int | None = None,
    smallest: int | None = None,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
    return_status: bool = False,
) -> MaybeWithStatus[Array]:
    """Finds only the eigenvalues of `eigh`, which explains the arguments."""
    options = {"upper": is_upper(UPLO), "largest": largest, "smallest": smallest}
    out = call(
        "eigvalsh",
        {"a": a, "b": b, "loading": loading},
        options,
        check,
        return_status,
        backend,
        kernel,
        threads,
    )
    return (out["eigenvalues"], out["status"]) if return_status else out["eigenvalues"]
