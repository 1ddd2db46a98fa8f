"""Results that are solved in double precision, for JAX with x64 off, which holds them in single.

Solving in single precision instead would spoil large integers, and doubles beyond its range.
"""

import math

import numpy as np

from covey._arguments import Array
from covey._status import Status


def flag_narrowing_overflow(status: Array, *outputs: Array, instead: Array | None = None) -> None:
    """Flags each matrix with an output too large for single precision, and overwrites its outputs.

    They become NaN, or `instead`. The arrays are NumPy's or CuPy's.
    """
    overflows = np.zeros_like(status, dtype=bool)
    for output in outputs:
        entries = output.reshape(*status.shape, math.prod(output.shape[status.ndim :]))
        with np.errstate(over="ignore"):
            single = entries.astype(np.complex64 if output.dtype.kind == "c" else np.float32)
        # The logarithm of a determinant of 0 is -inf in any precision.
        overflows |= (np.isinf(single) & np.isfinite(entries)).any(axis=-1)
    status[...] = np.where(overflows, int(Status.OVERFLOW), status)
    for output in outputs:
        nan = complex(math.nan, math.nan) if output.dtype.kind == "c" else math.nan
        chosen = overflows.reshape(status.shape + (1,) * (output.ndim - status.ndim))
        output[...] = np.where(chosen, nan if instead is None else instead, output)


def clear_faded_rows(r: Array) -> None:
    """Clears what has faded below single precision's normal range, as a single update does.

    Such a row would lose its digits in the rounding, and then yield a false fit.
    """
    is_subnormal = abs(r) < np.finfo(np.float32).tiny
    r[...] = np.where(is_subnormal & is_subnormal.diagonal(0, -2, -1)[..., None], 0, r)
