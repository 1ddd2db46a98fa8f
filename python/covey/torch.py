"""covey's functions as the PyTorch operators `torch.ops.covey.*`.

The first call with a tensor imports this. A program needs to do so itself only to load an exported
program that calls covey.
"""

import contextlib
import dataclasses
from collections.abc import Collection
from typing import Any

import numpy as np
import torch
import torch.fx.experimental.proxy_tensor
from torch.autograd import forward_ad
from torch.utils._device import DeviceContext

from covey import _core
from covey._arguments import Array, Arrays, working_dtype
from covey._call import Call
from covey._derivatives import RULES, pull_back, smooth_outputs
from covey._framework import Framework, summed_product
from covey._screening import on_host
from covey._signature import operands_of, outputs_of
from covey._tensors import readable_tensor, torch_dtype

__all__: list[str] = []

type Tensors = tuple[Array, ...]

# PyTorch has no public way to ask these.
_is_transformed = torch._C._are_functorch_transforms_active
_dispatch_modes = torch._C._len_torch_dispatch_stack
_has_function_mode = torch._C._is_torch_function_mode_enabled
_function_modes = torch.overrides._get_current_function_mode_stack
_is_traced = torch._C._is_tracing
_any_requires_grad = torch._C._any_requires_grad
_below_autograd = torch._C._AutoDispatchBelowAutograd
_has_storage = torch._C._has_storage
_is_grad_enabled = torch.is_grad_enabled


def _has_watching_mode() -> bool:
    """`torch.set_default_device` is a mode too, but has no need to see a call."""
    return any(type(mode) is not DeviceContext for mode in _function_modes())


def is_watched(values: Collection[object]) -> bool:
    """Whether PyTorch may need to see a call on plain tensors. To be quick, it errs that way."""
    return bool(
        _is_transformed()
        or _dispatch_modes()
        or (_has_function_mode() and _has_watching_mode())
        or _is_traced()
        or forward_ad._current_level >= 0
        or (_any_requires_grad(*values) and _is_grad_enabled())
    )


def is_differentiated(tensors: Collection[Array]) -> bool:
    """Within a transform of `torch.func`, a tensor does not tell whether it has a derivative."""
    return bool(
        _is_transformed()
        or (_is_grad_enabled() and _any_requires_grad(*tensors))
        or any(forward_ad.unpack_dual(tensor).tangent is not None for tensor in tensors)
    )


def is_recorded(tensors: Collection[Array]) -> bool:
    """Whether the tensors' numbers may be missing, or be other ones when the call is replayed."""
    make_fx = torch.fx.experimental.proxy_tensor
    return (
        _is_traced()
        or make_fx.get_proxy_mode() is not None
        or torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FAKE) is not None
        or any(map(_has_no_plain_memory, tensors))
    )


def _has_no_plain_memory(tensor: Array) -> bool:
    is_subclass = type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
    return bool(is_subclass or tensor.is_meta or not _has_storage(tensor))


class _Torch(Framework):
    xp = torch

    def asarrays(self, inputs: dict[str, Any]) -> Arrays:
        device = next(iter(inputs.values())).device
        tensors = {}
        for name, value in inputs.items():
            if not isinstance(value, torch.Tensor):
                array = on_host(name, value)
                value = torch.tensor(array.astype(working_dtype(name, array.dtype)), device=device)
            if value.device != device:
                raise ValueError(f"{name} is on {value.device}, but a is on {device}")
            tensors[name] = value
        return tensors

    def cast(self, array: Array, dtype: np.dtype[Any]) -> Array:
        if array.dtype == torch_dtype(dtype):
            return array
        if not (is_differentiated([array]) or is_recorded([array])):
            array = readable_tensor(array)  # A GPU would fault on an unaligned one.
        return array.to(torch_dtype(dtype))

    def apply(self, call: Call, inputs: Arrays) -> Arrays:
        applied = _Applied(call, tuple(inputs))
        if _is_transformed():
            outputs = _Differentiable.apply(applied, *inputs.values())
        elif not all(map(_has_storage, inputs.values())):
            # Only an operator unwraps a batch of gradients, or what a finished transform has left.
            outputs = _OPERATORS[call.function, call.with_optional](call, inputs)
        elif is_differentiated(inputs.values()):
            outputs = _Differentiable.apply_untransformed(applied, *inputs.values())
        else:
            outputs = _without_derivative(call, inputs)
        return applied.outputs(outputs)

    def product(self, left: Array, right: Array) -> Array:
        # On an H100, cuBLAS takes four times as long for 4 x 4 matrices, and as long for 8 x 8.
        is_tiny = left.is_cuda and all(
            length <= 6 for length in (*left.shape[-2:], right.shape[-1])
        )
        return summed_product(left, right) if is_tiny or left.shape[-1] == 1 else left @ right

    def joined(self, arrays: list[Array], axis: int) -> Array:
        return torch.cat(arrays, axis)

    def placement(self, like: Array) -> dict[str, Any]:
        return {"device": like.device}


TORCH = _Torch()


def _without_derivative(call: Call, inputs: Arrays) -> Tensors:
    """The operator costs several times as much as a small call, so it runs only if it is seen."""
    is_seen = _dispatch_modes() or (_has_function_mode() and _has_watching_mode()) or _is_traced()
    if is_seen or any(map(_has_no_plain_memory, inputs.values())):
        return _OPERATORS[call.function, call.with_optional](call, inputs)
    return tuple(call.solve(inputs).values())


@dataclasses.dataclass(slots=True)
class _Applied:
    """A call, and the names of its inputs. `torch.func` would look inside a tuple."""

    call: Call
    names: tuple[str, ...]

    def inputs(self, tensors: Collection[Array]) -> Arrays:
        return dict(zip(self.names, tensors, strict=True))

    def outputs(self, tensors: Collection[Array]) -> Arrays:
        names = outputs_of(self.call.function, self.call.with_optional)
        return dict(zip(names, tensors, strict=True))


class _SumsAsDifferences(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Inductor adds complex tensors through real views, which fails for some single columns."""

    def __torch_function__(
        self, function: Any, _: object, given: Any = (), named: Any = None
    ) -> Any:
        if function is torch.Tensor.add and not named and given[0].is_complex():
            return torch.sub(*given, alpha=-1)
        return function(*given, **(named or {}))


class _Differentiable(torch.autograd.Function):  # type: ignore[misc]
    """Unlike an operator's own derivative, this works under `torch.func` and in forward mode."""

    @classmethod
    def apply_untransformed(cls, *arguments: Any) -> Any:
        """`apply` would first look for default arguments, for as long as the call itself takes."""
        return super(torch.autograd.Function, cls).apply(*arguments)

    @staticmethod
    def forward(applied: _Applied, *inputs: Array) -> Tensors:
        with _below_autograd():
            return _without_derivative(applied.call, applied.inputs(inputs))

    @staticmethod
    def setup_context(ctx: Any, arguments: tuple[Any, ...], outputs: Tensors) -> None:
        ctx.applied, *inputs = arguments
        smooth = smooth_outputs(ctx.applied.call)
        ctx.mark_non_differentiable(
            *[tensor for name, tensor in ctx.applied.outputs(outputs).items() if name not in smooth]
        )
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*inputs, *outputs)
        ctx.save_for_forward(*inputs, *outputs)

    @staticmethod
    def backward(ctx: Any, *gradients: Array | None) -> tuple[Array | None, ...]:
        applied: _Applied = ctx.applied
        inputs, outputs = _split(applied, ctx.saved_tensors)
        wanted = [name for name, is_so in applied.inputs(ctx.needs_input_grad[1:]).items() if is_so]
        given = {name: x for name, x in applied.outputs(gradients).items() if x is not None}
        with _SumsAsDifferences() if is_recorded(inputs.values()) else contextlib.nullcontext():
            found = pull_back(TORCH, applied.call, inputs, outputs, given, wanted) if given else {}
        return None, *map(found.get, applied.names)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Array | None) -> tuple[Array | None, ...]:
        """The derivative is the adjoint of `pull_back`, which is linear."""
        applied: _Applied = ctx.applied
        given = {name: x for name, x in applied.inputs(tangents).items() if x is not None}
        # PyTorch turns forward mode off here, and an enclosing `jvp` would then see only zeros.
        with forward_ad._set_fwd_grad_enabled(True):
            primals = [forward_ad.unpack_dual(tensor).primal for tensor in ctx.saved_tensors]
            inputs, outputs = _split(applied, primals)
            _, push_forward = torch.func.vjp(
                lambda gradients: pull_back(TORCH, applied.call, inputs, outputs, gradients, given),
                {name: torch.zeros_like(outputs[name]) for name in smooth_outputs(applied.call)},
            )
            (found,) = push_forward(given)
        return tuple(map(found.get, outputs))

    @staticmethod
    def vmap(
        _: object, mapped: tuple[int | None, ...], applied: _Applied, *inputs: Array
    ) -> tuple[Tensors, int]:
        call = applied.call
        moved = TORCH.with_mapped_axis_first(call.function, applied.inputs(inputs), mapped[1:])
        return tuple(TORCH.apply(call, moved).values()), 0


def _split(applied: _Applied, saved: Any) -> tuple[Arrays, Arrays]:
    return applied.inputs(saved[: len(applied.names)]), applied.outputs(saved[len(applied.names) :])


_SCHEMA_TYPES = {
    _core.Type.flag: "bool?",
    _core.Type.integer: "int?",
    _core.Type.real: "float?",
    _core.Type.scalar: "Scalar?",
}
_SETTINGS = "bool check, str? backend, str kernel, int? threads"
_LIBRARY = torch.library.Library("covey", "DEF")


class _Operator:
    """Its arguments are the function's inputs, its options, and then the rest of a `Call`."""

    def __init__(self, function: str, with_optional: bool, name: str) -> None:
        self._function, self._with_optional = function, with_optional
        self._inputs = {name: one for name, one in operands_of(function).items() if one.is_read}
        self._options = _core.functions[function].options
        arguments = [
            *(f"Tensor{'?' * one.is_optional} {name}" for name, one in self._inputs.items()),
            *(
                f"{_SCHEMA_TYPES[kind]} {self._name_of(name)}"
                for name, kind in self._options.items()
            ),
        ]
        results = ", ".join(f"Tensor {one}" for one in outputs_of(function, with_optional))
        _LIBRARY.define(
            f"{name}({', '.join(arguments)}, {_SETTINGS}) -> ({results})",
            tags=(torch.Tag.pt2_compliant_tag,),
        )
        self._operator = getattr(torch.ops.covey, name).default
        _LIBRARY.impl(name, self._solve, "CompositeExplicitAutograd")
        _LIBRARY.impl(name, self._differentiate, "Autograd")
        torch.library.register_fake(self._operator, self._fake, lib=_LIBRARY)
        torch.library.register_vmap(self._operator, self._map, lib=_LIBRARY)

    def __call__(self, call: Call, inputs: Arrays) -> Tensors:
        outputs: Tensors = self._operator(
            *map(inputs.get, self._inputs),
            *map(call.options.get, self._options),
            *(call.check, call.backend, call.kernel, call.threads),
        )
        return outputs

    def _name_of(self, option: str) -> str:
        return f"common_{option}" if option in self._inputs else option.replace(".", "_")

    def _parsed(self, arguments: tuple[Any, ...]) -> tuple[Call, Arrays]:
        rest = iter(arguments)
        inputs = {name: x for name in self._inputs if (x := next(rest)) is not None}
        options = {name: x for name in self._options if (x := next(rest)) is not None}
        check, backend, kernel, threads = rest
        call = Call(self._function, options, check, backend, kernel, threads, self._with_optional)
        return call, inputs

    def _solve(self, *arguments: Any) -> Tensors:
        call, inputs = self._parsed(arguments)
        return tuple(call.solve(inputs).values())

    def _differentiate(self, *arguments: Any) -> Tensors:
        if _is_transformed():
            raise NotImplementedError(
                f"torch.func cannot differentiate the operator covey::{self._function}, as an "
                "exported program calls it; use backward(), or transform the original function"
            )
        call, inputs = self._parsed(arguments)
        if is_differentiated(inputs.values()):
            return tuple(TORCH.call(call, inputs).values())
        with _below_autograd():
            return self(call, inputs)

    def _fake(self, *arguments: Any) -> Tensors:
        call, inputs = self._parsed(arguments)
        signature, like = call.signature(inputs), next(iter(inputs.values()))
        return tuple(
            like.new_empty(signature.batch + spec.shape, dtype=torch_dtype(spec.dtype))
            for spec in signature.outputs.values()
        )

    def _map(self, _: object, mapped: Any, *arguments: Any) -> tuple[Tensors, int]:
        call, inputs = self._parsed(arguments)
        axes = [axis for name, axis in zip(self._inputs, mapped, strict=False) if name in inputs]
        return self(call, TORCH.with_mapped_axis_first(self._function, inputs, axes)), 0


_OPERATORS = {
    (function, with_optional): _Operator(function, with_optional, name)
    for function, with_optional, name in (
        *((function, function == "power_iteration", function) for function in RULES),
        *((function, True, f"{function}_pivoted") for function in ("qr", "qr_r", "qr_raw")),
    )
}
