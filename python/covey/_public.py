"""The way into every public function."""

import functools
import inspect
import itertools
from collections.abc import Callable
from typing import Any, Literal, Protocol, cast, get_args, overload

from covey._arguments import Array
from covey._screening import PLAIN_TYPES, screened
from covey._tensors import never_compiled

type WithStatus[R] = tuple[R, Array]


class Public[**P, R](Protocol):
    @overload
    def __call__(
        self, *given: Any, return_status: Literal[True], **named: Any
    ) -> WithStatus[R]: ...
    @overload
    def __call__(self, *given: P.args, **named: P.kwargs) -> R: ...
    @overload
    def __call__(self, *given: Any, return_status: bool, **named: Any) -> Any: ...


def public[**P, R](function: Callable[P, WithStatus[R]]) -> Public[P, R]:
    """Screens the arguments, and adds `return_status`, without which the status is dropped."""
    signature = inspect.signature(function)
    inner: Callable[..., WithStatus[R]] = function

    @functools.wraps(function)
    @never_compiled
    def call(*given: Any, return_status: bool = False, **named: Any) -> Any:
        if not PLAIN_TYPES.issuperset(map(type, (*given, *named.values()))):
            names = itertools.chain(signature.parameters, itertools.repeat("an argument"))
            given = tuple(map(screened, names, given))
            named = {name: screened(name, value) for name, value in named.items()}
        if return_status:
            return inner(*given, **(named | {"check": False}))
        return inner(*given, **named)[0]

    added = inspect.Parameter(
        "return_status", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=bool
    )
    vars(call)["__signature__"] = signature.replace(
        parameters=[*signature.parameters.values(), added],
        return_annotation=get_args(signature.return_annotation)[0],
    )
    return cast(Public[P, R], call)
