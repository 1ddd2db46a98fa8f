"""Hermitian eigenproblems."""

from typing import Any, Literal, NamedTuple

from covey._arguments import Array, from_start, require_choice
from covey._call import Call, HasStatus
from covey._screening import screens_arguments
from covey._sites import Backend, Kernel

type Triangle = Literal["L", "U", "l", "u"]


class _Eigenpairs(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighResult(_Eigenpairs, HasStatus):
    """Unpacks as `eigenvalues, eigenvectors`."""


@screens_arguments
def eigh(
    a: Array,
    UPLO: Triangle = "L",
    *,
    b: Array | None = None,
    loading: float = 0,
    largest: int | None = None,
    smallest: int | None = None,
    phase_reference: int | None = None,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> EighResult:
    """Finds ascending eigenvalues (..., k), and eigenvectors as the columns of (..., n, k).

    UPLO
        The triangle of `a` and `b` to read, as in `numpy.linalg.eigh`.
    b
        Positive definite matrices, whose batch axes broadcast with those of `a`. Solves
        `a @ v = w * b @ v`, with `v.conj().T @ b @ v` the identity.
    loading
        First add `loading * trace(b) / n` to the diagonal of `b`.
    largest, smallest
        Find only the k greatest or least eigenvalues, by value and not by magnitude.
    phase_reference
        The entry of each eigenvector to make real and positive. By default, or where that entry
        is zero, it is the first entry within 10 dB of the largest.

    n is at most 256. `help(covey)` explains the other arguments.
    """
    options = _options(UPLO, loading, largest, smallest)
    options["phase_reference"] = from_start("phase_reference", phase_reference, a)
    out = Call("eigh", options, check, backend, kernel, threads)(a=a, b=b)
    return EighResult(out["eigenvalues"], out["eigenvectors"])._with_status(out)


@screens_arguments
def eigvalsh(
    a: Array,
    UPLO: Triangle = "L",
    *,
    b: Array | None = None,
    loading: float = 0,
    largest: int | None = None,
    smallest: int | None = None,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> Array:
    """Finds only the eigenvalues of `eigh`, which explains the arguments."""
    options = _options(UPLO, loading, largest, smallest)
    return Call("eigvalsh", options, check, backend, kernel, threads)(a=a, b=b)["eigenvalues"]


def _options(
    triangle: str, loading: float, largest: int | None, smallest: int | None
) -> dict[str, Any]:
    require_choice("UPLO", triangle, ("L", "U", "l", "u"))
    return {"upper": triangle in "Uu", "loading": loading, "largest": largest, "smallest": smallest}
