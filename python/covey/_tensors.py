"""Which PyTorch tensors covey can take, and when.

The compiled core reads and writes a tensor's memory unseen by PyTorch. Whatever records or
transforms operations would therefore miss the call, and give a wrong answer without a word.
"""

import sys
from collections.abc import Callable
from typing import Any

from covey._arguments import Array, is_instance, masked_error


def is_tensor(value: object) -> bool:
    return is_instance(value, "torch", "Tensor")


def never_compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """As `torch.compiler.disable`, but for a program that may load PyTorch later, or never."""
    disabled = None

    def call(*given: Any, **named: Any) -> Any:
        nonlocal disabled
        if "torch._dynamo" not in sys.modules:
            return function(*given, **named)
        if disabled is None:
            disabled = sys.modules["torch"].compiler.disable(function)
        return disabled(*given, **named)

    # With these marks the graph breaks at the user's own line, and an error can give the reason.
    vars(call).update(_torchdynamo_disable=True, _torchdynamo_disable_msg="covey cannot be traced")
    return call


def plain_tensor(name: str, tensor: Array) -> Array:
    """Returns a tensor whose memory is aligned, and holds all that the tensor means."""
    torch = sys.modules["torch"]
    _refuse_transforms(name)
    if type(tensor) is not torch.Tensor:
        tensor = _without_subclass(name, tensor)
    if tensor.requires_grad:
        raise ValueError(f"{name} requires gradients, which covey has not; pass {name}.detach()")
    if tensor.layout != torch.strided or tensor.is_nested or not (tensor.is_cpu or tensor.is_cuda):
        raise TypeError(
            f"{name} is a {'nested' if tensor.is_nested else tensor.layout} tensor on "
            f"{tensor.device}, but must be dense, and on the CPU or a CUDA device"
        )
    if torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        raise ValueError(
            f"{name} has a forward-mode tangent, but covey has no derivatives; pass {name}.detach()"
        )
    if tensor.data_ptr() % tensor.itemsize:
        tensor = _aligned_copy(tensor)
    # A conjugated or negated view only notes that in a bit, which its memory does not show.
    return tensor.resolve_conj().resolve_neg()


def traced_error(name: str) -> TypeError:
    return TypeError(
        f"{name} is being traced, but covey cannot run under torch.jit.trace, torch.export, "
        "torch.fx, make_fx or fake tensors; call it outside the traced function"
    )


def _refuse_transforms(name: str) -> None:
    torch = sys.modules["torch"]
    if torch._C._are_functorch_transforms_active():
        raise TypeError(
            f"{name} is inside a torch.func transform, but covey cannot run under vmap, grad, jvp "
            "or functionalize; in place of vmap, pass the whole batch"
        )
    make_fx = sys.modules.get("torch.fx.experimental.proxy_tensor")
    if (
        torch.jit.is_tracing()
        or (make_fx is not None and make_fx.get_proxy_mode() is not None)
        or torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FAKE) is not None
    ):
        raise traced_error(name)


def _without_subclass(name: str, tensor: Array) -> Array:
    torch = sys.modules["torch"]
    if isinstance(tensor, torch.masked.MaskedTensor):
        if not tensor.get_mask().to_dense().all():
            raise masked_error(name)
        return tensor.get_data()
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(
            f"{name} is a {type(tensor).__name__}, whose entries covey cannot read; "
            "pass a plain dense tensor"
        )
    return tensor


def _aligned_copy(tensor: Array) -> Array:
    """Copies bytes, because a GPU faults when it loads an unaligned number."""
    if tensor.is_conj():
        return _aligned_copy(tensor.conj()).conj()
    if tensor.is_neg():
        return -_aligned_copy(tensor._neg_view())
    torch = sys.modules["torch"]
    copy = tensor.unsqueeze(-1).view(torch.uint8).clone(memory_format=torch.contiguous_format)
    return copy.view(tensor.dtype).squeeze(-1)
