"""Householder QR."""

from typing import Any, Literal, NamedTuple, TypedDict, Unpack, overload

import numpy as np

from covey import _core
from covey._arguments import Array, matrix_shape, require_choice, working_dtype
from covey._kinds import any_kind
from covey._narrowing import flag_narrowing_overflow
from covey._sites import Backend, Kernel, site_for
from covey._status import raise_if_flagged


class _Factors(NamedTuple):
    Q: Array
    R: Array


class QRResult(_Factors):
    """Unpacks as `Q, R`."""

    status: Array


class _Reflectors(NamedTuple):
    h: Array
    tau: Array


class RawQRResult(_Reflectors):
    """Unpacks as `h, tau`: LAPACK's geqrf format, with `h` transposed as NumPy has it."""

    status: Array


class _PivotedFactors(NamedTuple):
    Q: Array
    R: Array
    P: Array


class PivotedQRResult(_PivotedFactors):
    """Unpacks as `Q, R, P`, as SciPy's result does."""

    status: Array


class _PivotedTriangle(NamedTuple):
    R: Array
    P: Array


class PivotedRResult(_PivotedTriangle):
    """Unpacks as `R, P`."""

    status: Array


class _PivotedReflectors(NamedTuple):
    h: Array
    tau: Array
    P: Array


class PivotedRawQRResult(_PivotedReflectors):
    """Unpacks as `h, tau, P`."""

    status: Array


_RESULTS: dict[tuple[str, ...], Any] = {
    kind._fields: kind
    for kind in (QRResult, RawQRResult, PivotedQRResult, PivotedRResult, PivotedRawQRResult)
}


class _Options(TypedDict, total=False):
    positive_diagonal: bool
    check: bool
    backend: Backend
    kernel: Kernel
    threads: int | None


@overload
def qr(
    a: Array,
    mode: Literal["reduced", "complete"] = ...,
    *,
    pivoting: Literal[False] = ...,
    **options: Unpack[_Options],
) -> QRResult: ...
@overload
def qr(
    a: Array, mode: Literal["raw"], *, pivoting: Literal[False] = ..., **options: Unpack[_Options]
) -> RawQRResult: ...
@overload
def qr(
    a: Array,
    mode: Literal["reduced", "complete"] = ...,
    *,
    pivoting: Literal[True],
    **options: Unpack[_Options],
) -> PivotedQRResult: ...
@overload
def qr(a: Array, mode: str = ..., *, pivoting: bool = ..., **options: Unpack[_Options]) -> Any: ...
@any_kind(a=2)
def qr(
    a: Array,
    mode: str = "reduced",
    *,
    positive_diagonal: bool = False,
    pivoting: bool = False,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> Any:
    """Factors each m x n matrix as `Q @ R`, as `numpy.linalg.qr` does.

    With k = min(m, n), `mode` gives:

    - "reduced": Q (..., m, k) and R (..., k, n)
    - "complete": Q (..., m, m) and R (..., m, n)
    - "r": R (..., k, n) alone
    - "raw": h (..., n, m) and tau (..., k)

    positive_diagonal
        Make R's diagonal not negative, and so the factors unique. It is not for "raw".
    pivoting
        Also return the order P (..., n) of the columns, for which `a[:, P] = Q @ R` and the
        magnitudes on R's diagonal fall.

    m is at most 4,096 and n at most 256. `help(covey)` explains the other arguments.
    """
    require_choice("mode", mode, ("reduced", "complete", "r", "raw"))
    if positive_diagonal and mode == "raw":
        raise ValueError("positive_diagonal is set, but LAPACK's raw format cannot hold it")
    site = site_for(a, backend, kernel, threads)
    with site.scope():
        a = site.asarray("a", a)
        m, n = matrix_shape("a", a, _core.max_rows, _core.max_columns)
        dtype = working_dtype("a", a.dtype)
        batch = a.shape[:-2]
        k = m if mode == "complete" else min(m, n)
        status = site.empty(batch, np.int32)
        pivots = site.empty((*batch, n if pivoting else 0), np.int32)

        if mode == "raw":
            h, tau = site.empty((*batch, n, m), dtype), site.empty((*batch, k), dtype)
            h[...] = a.swapaxes(-1, -2)
            site.run(_core.qr_in_place, len(batch), h.swapaxes(-1, -2), tau, pivots, status)
            arrays = {"h": h, "tau": tau}
        else:
            q = site.empty((*batch, m, 0 if mode == "r" else k), dtype)
            r = site.empty((*batch, k, n), dtype)
            site.run(
                _core.qr,
                len(batch),
                site.spread(a, batch, dtype),
                q,
                r,
                pivots,
                status,
                positive_diagonal=bool(positive_diagonal),
            )
            arrays = {"R": r} if mode == "r" else {"Q": q, "R": r}
        flag_narrowing_overflow(status, *arrays.values())

        if check:
            raise_if_flagged("qr", status)
        if pivoting:
            arrays["P"] = pivots
        elif mode == "r":
            return arrays["R"]
        result = _RESULTS[tuple(arrays)](**arrays)
        result.status = status[()]
        return result
