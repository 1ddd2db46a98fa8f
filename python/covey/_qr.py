"""Householder QR."""

from typing import Literal, NamedTuple, TypedDict, Unpack, overload

import numpy as np

from covey import _core
from covey._arguments import Array, matrix_shape, require_choice, working_dtype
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


class _Options(TypedDict, total=False):
    check: bool
    backend: Backend
    kernel: Kernel
    threads: int | None


@overload
def qr(
    a: Array, mode: Literal["reduced", "complete"] = ..., **options: Unpack[_Options]
) -> QRResult: ...
@overload
def qr(a: Array, mode: Literal["raw"], **options: Unpack[_Options]) -> RawQRResult: ...
@overload
def qr(a: Array, mode: Literal["r"], **options: Unpack[_Options]) -> Array: ...
def qr(
    a: Array,
    mode: str = "reduced",
    *,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
) -> QRResult | RawQRResult | Array:
    """Factors each m x n matrix as `Q @ R`, as `numpy.linalg.qr` does.

    With k = min(m, n), `mode` gives:

    - "reduced": Q (..., m, k) and R (..., k, n)
    - "complete": Q (..., m, m) and R (..., m, n)
    - "r": R (..., k, n) alone
    - "raw": h (..., n, m) and tau (..., k)

    m is at most 4,096 and n at most 256. `help(covey)` explains the other arguments.
    """
    require_choice("mode", mode, ("reduced", "complete", "r", "raw"))
    site = site_for(a, backend, kernel, threads)
    with site.device:
        a = site.asarray("a", a)
        m, n = matrix_shape("a", a, _core.max_rows, _core.max_columns)
        dtype = working_dtype("a", a.dtype)
        batch = a.shape[:-2]
        k = m if mode == "complete" else min(m, n)
        status = site.empty(batch, np.int32)

        result: QRResult | RawQRResult | Array
        if mode == "raw":
            h = a.swapaxes(-1, -2).astype(dtype, order="C")
            result = RawQRResult(h, site.empty((*batch, k), dtype))
            site.run(_core.qr_in_place, len(batch), h.swapaxes(-1, -2), result.tau, status)
        elif mode == "r":
            result = site.empty((*batch, k, n), dtype)
            site.run(_core.qr_r, len(batch), a.astype(dtype, copy=False), result, status)
        else:
            result = QRResult(site.empty((*batch, m, k), dtype), site.empty((*batch, k, n), dtype))
            site.run(_core.qr, len(batch), a.astype(dtype, copy=False), *result, status)

        if check:
            raise_if_flagged("qr", status)
        if mode != "r":
            result.status = status[()]
        return result
