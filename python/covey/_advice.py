"""Says why a matrix was flagged, and what would help."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from covey._arguments import Array, working_dtype
from covey._status import LinAlgError, Status

_CAUSES = {
    Status.NON_FINITE: "holds NaN or Inf",
    Status.NOT_CONVERGED: "did not converge",
    Status.RANK_DEFICIENT: "is rank deficient",
    Status.OVERFLOW: "has a result too large for its dtype",
}
_PUBLIC_NAMES = {
    "lstsq_any_rank": "lstsq",
    "qr_r": "qr",
    "qr_raw": "qr",
    "qr_updated": "qr_update",
}
_NO_DIAGONAL = "its diagonal is all zero, so no loading can mend it"


class Flagged(NamedTuple):
    """A call that has flagged some matrices."""

    function: str
    inputs: Mapping[str, Array]
    options: Mapping[str, Any]

    def error(self, status: Array, origin: tuple[int, ...] | None = None) -> LinAlgError:
        """`origin` is where a Dask chunk begins."""
        # A list is what every library's array can become, on any device.
        codes = np.array(status.tolist())
        index = np.argwhere(codes)[0]
        cause = self._cause(Status(codes[tuple(index)]), index.tolist())
        which = f"matrix {(index + (origin or 0)).tolist()}" if index.size else "the matrix"
        name = _PUBLIC_NAMES.get(self.function, self.function)
        return LinAlgError(
            f"covey.{name}: {which} {cause} ({np.count_nonzero(codes)} of {codes.size} "
            f"flagged{' in its chunk' if origin else ''}; check=False returns every result)"
        )

    def _cause(self, flag: Status, index: list[int]) -> str:
        if flag is Status.NOT_POSITIVE_DEFINITE:
            name = "a" if "eig" not in self.function else "b"
            fault = (
                "is not positive definite"
                if name == "a"
                else "has a b that is not positive definite"
            )
            return f"{fault}; {self._to_make_definite(self._matrix(name, index))}"
        if flag is Status.RANK_DEFICIENT and self.function in ("solve", "inv"):
            has_diagonal = self._matrix("a", index).diagonal().any()
            return "is singular to working precision; " + (
                "if it is a covariance, more loading would mend it"
                if has_diagonal
                else _NO_DIAGONAL
            )
        if flag is Status.RANK_DEFICIENT and self.function in (
            "cholesky_solve",
            "solve_triangular",
        ):
            return "has a zero on its diagonal"
        if flag is Status.RANK_DEFICIENT and self.function == "lstsq":
            return f"{_CAUSES[flag]}; rcond='auto' gives the solution of least norm"
        if flag is Status.OVERFLOW and self.function == "det":
            return f"{_CAUSES[flag]}; slogdet gives its logarithm"
        arrays = [name for name, value in self.inputs.items() if hasattr(value, "shape")]
        names = [name for name in ("ridge", "loading", "rcond") if name in arrays]
        if flag is Status.NON_FINITE and names:
            which = " or ".join(("an " if name == "rcond" else "a ") + name for name in names)
            return f"{_CAUSES[flag]}, or has {which} that is negative or not finite"
        return _CAUSES[flag]

    def _matrix(self, name: str, index: list[int]) -> Array:
        """A copy on the host, in double precision."""
        array = self.inputs[name]
        batch = array.shape[:-2]
        own = index[len(index) - len(batch) :]
        place = tuple(k if size > 1 else 0 for k, size in zip(own, batch, strict=True))
        return np.array(array[place].tolist(), complex)

    def _eps(self) -> float:
        matrices = [(name, self.inputs.get(name)) for name in ("a", "b")]
        dtypes = [working_dtype(name, x.dtype) for name, x in matrices if x is not None]
        return float(np.finfo(np.result_type(*dtypes)).eps)

    def _to_make_definite(self, a: Array) -> str:
        diagonal = a.diagonal().real
        if not diagonal.any():
            return _NO_DIAGONAL
        half = np.triu(a, 1) if self.options.get("upper") else np.tril(a, -1).T
        unit = (abs(diagonal) / abs(diagonal).max()).mean()
        with np.errstate(all="ignore"):
            scaled = (
                np.ascontiguousarray(half + np.diag(diagonal)).view(float)
                / abs(diagonal).max()
                / unit
            )
        if not np.isfinite(scaled).all():
            return "it is far from being a covariance"
        values = np.linalg.eigvalsh(scaled.view(complex), "U")
        # This much leaves a condition number that is always solved.
        needed = 1000 * self._eps() * abs(values).max() - 1.01 * min(values[0], 0)
        enough = f"loading={10.0 ** math.ceil(math.log10(needed)):g}"
        if values[0] > -0.01:
            return f"{enough} would mend it"
        other = (
            ", but assume_a='gen' takes it as it is" if self.function in ("solve", "inv") else ""
        )
        return f"it is indefinite, and would take about {enough}{other}"
