"""Results that are solved in double precision, for a library that will hold them in single.

Solving in single precision instead would spoil large integers, and doubles beyond its range.
"""

import math
from contextvars import ContextVar

import numpy as np

from covey._arguments import Array
from covey._status import Status

held_in_single: ContextVar[bool] = ContextVar("held_in_single", default=False)
"""Whether this call's results go to JAX with its x64 option off."""


def flag_narrowing_overflow(status: Array, *outputs: Array, instead: Array | None = None) -> None:
    """Flags each matrix with an output too large for single precision, and overwrites its outputs.

    They become NaN, or `instead`. The arrays are NumPy's or CuPy's.
    """
    if not _is_narrowed(outputs[0]):
        return
    overflows = np.zeros_like(status, dtype=bool)
    for output in outputs:
        entries = output.reshape(*status.shape, math.prod(output.shape[status.ndim :]))
        with np.errstate(over="ignore"):
            single = entries.astype(np.complex64 if output.dtype.kind == "c" else np.float32)
        overflows |= np.isinf(single).any(axis=-1)
    status[...] = np.where(overflows, int(Status.OVERFLOW), status)
    for output in outputs:
        nan = complex(math.nan, math.nan) if output.dtype.kind == "c" else math.nan
        chosen = overflows.reshape(status.shape + (1,) * (output.ndim - status.ndim))
        output[...] = np.where(chosen, nan if instead is None else instead, output)


def clear_faded_rows(r: Array) -> None:
    """Clears what has faded below single precision's normal range, as a single update does.

    Such a row would lose its digits in the rounding, and then yield a false fit.
    """
    if _is_narrowed(r):
        is_subnormal = abs(r) < np.finfo(np.float32).tiny
        r[...] = np.where(is_subnormal & is_subnormal.diagonal(0, -2, -1)[..., None], 0, r)


def _is_narrowed(output: Array) -> bool:
    return held_in_single.get() and np.finfo(output.dtype).bits == 64
