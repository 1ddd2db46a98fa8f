"""What became of each matrix of a batch."""

import enum
from collections.abc import Container

import numpy as np

from covey._arguments import Array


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


_CAUSES = {
    Status.NON_FINITE: "holds NaN or Inf",
    Status.NOT_CONVERGED: "did not converge",
    Status.RANK_DEFICIENT: "is rank deficient",
    Status.NOT_POSITIVE_DEFINITE: "has a b that is not positive definite, and may need loading",
    Status.OVERFLOW: "has a result too large for its dtype",
}


def raise_if_flagged(
    function: str, status: Array, origin: tuple[int, ...] | None, inputs: Container[str]
) -> None:
    """`origin` is where a Dask chunk begins. `inputs` names the arrays that were read."""
    if not status.any():
        return
    # A list is what every library's array can become, on any device.
    codes = np.array(status.tolist())
    index = np.argwhere(codes)[0]
    first = Status(codes[tuple(index)])
    cause = _CAUSES[first]
    if first is Status.NON_FINITE and "ridge" in inputs:
        cause += ", or has a ridge that is negative or not finite"
    which = f"matrix {(index + (origin or 0)).tolist()}" if index.size else "the matrix"
    raise LinAlgError(
        f"covey.{function}: {which} {cause} ({np.count_nonzero(codes)} of {codes.size} flagged"
        f"{' in its chunk' if origin else ''}; check=False returns every result)"
    )
