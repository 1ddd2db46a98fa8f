"""What became of each matrix of a batch."""

import enum

import numpy as np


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
