"""How a call looks to Dynamo, the front end of `torch.compile`.

Dynamo cannot trace the extension, nor an `autograd.Function` with a forward derivative. So it puts
the whole call in its graph, and the next stage of the compiler finds the operator inside.
"""

from typing import Any

import torch

from covey._arguments import Array, Arrays
from covey._call import Call
from covey._signature import outputs_of


def call_while_compiling(
    function: str, inputs: dict[str, Any], options: dict[str, Any], *settings: Any
) -> Arrays:
    """`settings` are the rest of a `Call`."""
    first = next(iter(inputs.values()))
    is_for_graph = isinstance(first, torch.Tensor) and not any(
        isinstance(value, torch.Tensor) for value in options.values()
    )
    solve = _in_graph if is_for_graph and not _is_in_forward_mode() else _untraced
    outputs = solve(function, inputs, options, *settings)
    return dict(zip(_names_of_outputs(function, settings[-1]), outputs, strict=True))


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _in_graph(
    function: str, inputs: dict[str, Any], options: dict[str, Any], *settings: Any
) -> Any:
    return _untraced(function, _fixed(inputs), _fixed(options), *settings)


@torch.compiler.disable(  # type: ignore[untyped-decorator]
    reason="covey is compiled only if its first argument is a tensor, its options are numbers, "
    "and no forward derivative is being taken"
)
def _untraced(function: str, inputs: dict[str, Any], *rest: Any) -> list[Array]:
    return list(Call(function, *rest)(inputs).values())


def _fixed(arguments: dict[str, Any]) -> dict[str, Any]:
    """Dynamo makes a symbol of a number that has changed, but a call's checks need its value."""
    kinds = {torch.SymBool: bool, torch.SymFloat: float, torch.SymInt: int}
    return {name: kinds[type(x)](x) if type(x) in kinds else x for name, x in arguments.items()}


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _names_of_outputs(function: str, with_optional: bool) -> tuple[str, ...]:
    return outputs_of(function, with_optional)


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _is_in_forward_mode() -> bool:
    """A forward derivative nests a transform, which corrupts PyTorch's state while it compiles."""
    return bool(torch.autograd.forward_ad._current_level >= 0)
