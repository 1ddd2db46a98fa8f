"""What became of each matrix of a batch."""

import enum

import numpy as np

from covey._arguments import Array


class Status(enum.IntEnum):
    """A flagged matrix's outputs are NaN, but an unconverged power iteration keeps its estimate."""

    OK = 0
    NON_FINITE = 1
    NOT_CONVERGED = 2
    RANK_DEFICIENT = 3
    NOT_POSITIVE_DEFINITE = 4
    OVERFLOW = 5


class LinAlgError(np.linalg.LinAlgError):
    """Some matrix of a batch was flagged."""


_CAUSES = {
    Status.NON_FINITE: "holds NaN or Inf",
    Status.NOT_CONVERGED: "did not converge",
    Status.RANK_DEFICIENT: "is rank deficient",
    Status.NOT_POSITIVE_DEFINITE: "has a b that is not positive definite, and may need loading",
    Status.OVERFLOW: "has a result too large for its dtype",
}


def raise_if_flagged(function: str, status: Array) -> None:
    if not status.any():
        return
    flagged = status != Status.OK.value
    index = tuple(map(int, np.unravel_index(int(flagged.argmax()), status.shape)))
    which = f"matrix {list(index)}" if index else "the matrix"
    raise LinAlgError(
        f"covey.{function}: {which} {_CAUSES[Status(int(status[index]))]} "
        f"({int(flagged.sum())} of {status.size} flagged; check=False returns every result)"
    )
