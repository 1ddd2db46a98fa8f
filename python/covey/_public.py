"""The types of a public function, whose result depends on `return_status`."""

from collections.abc import Callable
from typing import Any, Literal, Protocol, cast, overload

from covey._arguments import Array

type MaybeWithStatus[R] = R | tuple[R, Array]


class Public[**P, R](Protocol):
    @overload
    def __call__(
        self, *given: Any, return_status: Literal[True], **named: Any
    ) -> tuple[R, Array]: ...
    @overload
    def __call__(self, *given: P.args, **named: P.kwargs) -> R: ...


def public[**P, R](function: Callable[P, MaybeWithStatus[R]]) -> Public[P, R]:
    """It is only for type checkers: a wrapper would add a tenth to the time of a small call."""
    return cast(Public[P, R], function)
