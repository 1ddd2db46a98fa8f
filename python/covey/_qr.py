"""Householder QR."""

from typing import Any, Literal, NamedTuple, TypedDict, Unpack, overload

from covey._arguments import Array, choice_error
from covey._call import call
from covey._public import MaybeWithStatus, public
from covey._results import HasStatus
from covey._sites import Backend, Kernel


class _Factors(NamedTuple):
    Q: Array
    R: Array


class QRResult(_Factors, HasStatus):
    """Unpacks as `Q, R`."""


class _Reflectors(NamedTuple):
    h: Array
    tau: Array


class RawQRResult(_Reflectors, HasStatus):
    """Unpacks as `h, tau`: LAPACK's geqrf format, with `h` transposed as NumPy has it."""


class _PivotedFactors(NamedTuple):
    Q: Array
    R: Array
    P: Array


class PivotedQRResult(_PivotedFactors, HasStatus):
    """Unpacks as `Q, R, P`, as SciPy's result does."""


class _PivotedTriangle(NamedTuple):
    R: Array
    P: Array


class PivotedRResult(_PivotedTriangle, HasStatus):
    """Unpacks as `R, P`."""


class _PivotedReflectors(NamedTuple):
    h: Array
    tau: Array
    P: Array


class PivotedRawQRResult(_PivotedReflectors, HasStatus):
    """Unpacks as `h, tau, P`."""


_FUNCTIONS = {"reduced": "qr", "complete": "qr", "r": "qr_r", "raw": "qr_raw"}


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
def qr(
    a: Array,
    mode: str = ...,
    *,
    pivoting: bool = ...,
    return_status: bool = ...,
    **options: Unpack[_Options],
) -> Any: ...
@public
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
    return_status: bool = False,
) -> MaybeWithStatus[Any]:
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

    m is at most 2**20, or 4,096 for a complete Q, and n at most 256. `help(covey)` explains the
    other arguments.
    """
    function = _FUNCTIONS.get(mode) if isinstance(mode, str) else None
    if function is None:
        raise choice_error("mode", mode, tuple(_FUNCTIONS))
    options = {"positive_diagonal": positive_diagonal, "complete": mode == "complete" or None}
    out = call(
        function, {"a": a}, options, check, return_status, backend, kernel, threads, bool(pivoting)
    )
    result: Any
    if function == "qr_r":
        result = PivotedRResult(out["r"], out["pivots"])._with_status(out) if pivoting else out["r"]
    elif function == "qr":
        result = (
            PivotedQRResult(out["q"], out["r"], out["pivots"])
            if pivoting
            else QRResult(out["q"], out["r"])
        )._with_status(out)
    else:
        h = out["r"].swapaxes(-1, -2)
        result = (
            PivotedRawQRResult(h, out["tau"], out["pivots"])
            if pivoting
            else RawQRResult(h, out["tau"])
        )._with_status(out)
    return (result, out["status"]) if return_status else result
