"""What all versions of .mat files share: which variable is solved, and in which precision."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from covey._arguments import Array
from covey._cli.keys import chosen_key

NUMERIC_CLASSES = (
    "double",
    "single",
    "logical",
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
)
_CONTAINERS = ("cell", "object", "sparse", "struct")


class Variable(NamedTuple):
    name: str
    shape: tuple[int, ...]
    """Of a numeric variable, as MATLAB shows it."""
    kind: str
    """MATLAB's class, as `scipy.io.whosmat` names it."""


def chosen_variable(
    key: str | None, variables: list[Variable], holds_a_matrix: Callable[[str], bool]
) -> Variable:
    """Returns a numeric variable. `holds_a_matrix` looks into the container of a given name."""

    def may_be_the_data(other: Variable) -> bool:
        """Whether `other` is as likely to be meant as the file's only numeric variable."""
        if not is_matrix(chosen.shape):
            return other.kind not in ("char", "function")
        return other.kind in _CONTAINERS and holds_a_matrix(other.name)

    # Version 7.3 forgets the order of saving, and a message should not depend on the version.
    variables = sorted(variables)
    numeric = [variable for variable in variables if variable.kind in NUMERIC_CLASSES]
    named = [variable for variable in variables if variable.name == key]
    choices = named or numeric or variables
    name = chosen_key(key, [variable.name for variable in choices])
    (chosen,) = (variable for variable in choices if variable.name == name)
    if chosen.kind not in NUMERIC_CLASSES:
        raise unreadable(name, chosen.kind)
    if key is None:
        for other in variables:
            if other is not chosen and may_be_the_data(other):
                raise ValueError(
                    f"the data may be in {other.name!r}, of class {other.kind}, which cannot be "
                    f"read; save it as a full numeric array, or give --key {name} to solve {name!r}"
                )
    return chosen


def unreadable(name: str, kind: str) -> ValueError:
    return ValueError(f"{name!r} is of class {kind}, but must be a full numeric array")


def is_matrix(shape: tuple[int, ...]) -> bool:
    """MATLAB gives two axes to scalars and vectors too."""
    return sum(size > 1 for size in shape) > 1


def dtype_of_class(kind: str, stored: Array) -> np.dtype[Any]:
    """The type in which a variable is solved, whichever type its numbers were stored in."""
    real = np.float32 if kind == "single" else np.float64
    return np.promote_types(real, np.complex64) if stored.dtype.kind == "c" else np.dtype(real)
