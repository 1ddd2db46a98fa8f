"""What became of each matrix of a batch."""

import enum
import math
from typing import Any

import numpy as np

from covey._arguments import Arrays

_KEPT_WHEN_FLAGGED = {
    "power_iteration": ("eigenvalues", "eigenvectors"),
    "qr_updated": ("updated",),
}


class Status(enum.IntEnum):
    """A flagged matrix's outputs are NaN, with two exceptions.

    An unconverged power iteration keeps its estimate, and a flagged update its old R.
    """

    OK = 0
    NON_FINITE = 1
    NOT_CONVERGED = 2
    RANK_DEFICIENT = 3
    NOT_POSITIVE_DEFINITE = 4
    OVERFLOW = 5


class LinAlgError(np.linalg.LinAlgError):
    """Some matrix of a batch was flagged."""


def with_nan_where_flagged(xp: Any, function: str, outputs: Arrays) -> Arrays:
    """For a call that should raise for a flag, but cannot, since it runs later."""
    status, marked = outputs["status"], dict(outputs)
    for name in _KEPT_WHEN_FLAGGED.get(function, ()):
        is_ok = status[..., *[None] * (outputs[name].ndim - status.ndim)] == int(Status.OK)
        marked[name] = xp.where(is_ok, outputs[name], math.nan)
    return marked
