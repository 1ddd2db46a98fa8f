"""Hermitian eigenproblems."""

import math
from typing import Literal, NamedTuple

import numpy as np

from covey import _core
from covey._arguments import (
    Array,
    common_batch,
    integer,
    require_choice,
    square_order,
    vector_entry,
    working_dtype,
)
from covey._kinds import any_kind
from covey._narrowing import flag_narrowing_overflow
from covey._sites import Backend, Kernel, Site, site_for
from covey._status import raise_if_flagged

type Triangle = Literal["L", "U", "l", "u"]


class _Eigenpairs(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighResult(_Eigenpairs):
    """Unpacks as `eigenvalues, eigenvectors`."""

    status: Array


@any_kind(a=2, b=2)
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
    site = site_for(a, backend, kernel, threads)
    with site.scope():
        result = _solve(site, a, UPLO, b, loading, largest, smallest, phase_reference, vectors=True)
        if check:
            raise_if_flagged("eigh", result.status)
        return result


@any_kind(a=2, b=2)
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
    site = site_for(a, backend, kernel, threads)
    with site.scope():
        result = _solve(site, a, UPLO, b, loading, largest, smallest, None, vectors=False)
        if check:
            raise_if_flagged("eigvalsh", result.status)
        return result.eigenvalues


def _solve(
    site: Site,
    a: Array,
    triangle: str,
    b: Array | None,
    loading: float,
    largest: int | None,
    smallest: int | None,
    phase_reference: int | None,
    *,
    vectors: bool,
) -> EighResult:
    require_choice("UPLO", triangle, ("L", "U", "l", "u"))
    a = site.asarray("a", a)
    n = square_order("a", a, _core.max_columns)
    k = _selected(largest, smallest, n)
    phase_reference = vector_entry("phase_reference", phase_reference, n)
    if np.ndim(loading) > 0:
        raise TypeError("loading is an array, but must be one number")
    if not 0 <= loading < math.inf:
        raise ValueError(f"loading is {loading}, but must be finite and not negative")
    batch, dtype = a.shape[:-2], working_dtype("a", a.dtype)
    if b is None:
        if loading != 0:
            raise ValueError("loading is for b, which is not given")
        b = site.empty((*batch, 0, 0), dtype)
    else:
        b = site.asarray("b", b)
        if b.shape[-2:] != (n, n):
            raise np.linalg.LinAlgError(f"b has shape {b.shape}, but a's matrices are {n} x {n}")
        batch = common_batch(batch, "b", b.shape[:-2])
        dtype = np.promote_types(dtype, working_dtype("b", b.dtype))

    result = EighResult(
        site.empty((*batch, k), np.finfo(dtype).dtype),
        site.empty((*batch, n if vectors else 0, k), dtype),
    )
    status = site.empty(batch, np.int32)
    site.run(
        _core.eigh,
        len(batch),
        site.spread(a, batch, dtype),
        site.spread(b, batch, dtype),
        *result,
        status,
        upper=triangle.upper() == "U",
        from_top=largest is not None,
        loading=float(loading),
        phase_reference=phase_reference,
    )
    flag_narrowing_overflow(status, *result)
    result.status = status[()]
    return result


def _selected(largest: int | None, smallest: int | None, n: int) -> int:
    if largest is not None and smallest is not None:
        raise ValueError("largest and smallest are both given, but only one may be")
    if largest is not None:
        return integer("largest", largest, 0, n)
    return n if smallest is None else integer("smallest", smallest, 0, n)
