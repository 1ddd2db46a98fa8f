"""What a PyTorch tensor must be, for the extension to read its memory."""

import functools
import sys
from typing import Any

import numpy as np

from covey._arguments import Array, is_instance, masked_error, working_dtype


def is_tensor(value: object) -> bool:
    return is_instance(value, "torch", "Tensor")


@functools.cache
def torch_dtype(dtype: np.dtype[Any]) -> Any:
    return getattr(sys.modules["torch"], dtype.name)


def dense_tensor(name: str, tensor: Array) -> Array:
    """Refuses a tensor that is not an array of numbers which covey can solve."""
    torch = sys.modules["torch"]
    if isinstance(tensor, torch.masked.MaskedTensor):
        if not tensor.get_mask().to_dense().all():
            raise masked_error(name)
        tensor = tensor.get_data()
    is_at_hand = tensor.is_cpu or tensor.is_cuda or tensor.is_meta
    if tensor.layout != torch.strided or tensor.is_nested or not is_at_hand:
        raise TypeError(
            f"{name} is a {'nested' if tensor.is_nested else tensor.layout} tensor on "
            f"{tensor.device}, but must be dense, and on the CPU or a CUDA device"
        )
    working_dtype(name, tensor.dtype)
    return tensor


def readable_tensor(tensor: Array) -> Array:
    """Returns a tensor whose memory is aligned, and holds all that the tensor means."""
    torch = sys.modules["torch"]
    if type(tensor) not in (torch.Tensor, torch.nn.Parameter):
        tensor = tensor.as_subclass(torch.Tensor)
    if tensor._is_zerotensor():
        return tensor.clone()
    if tensor.data_ptr() % tensor.itemsize:
        tensor = _aligned_copy(tensor)
    return tensor.resolve_conj().resolve_neg()


def plain_tensor(name: str, tensor: Array) -> Array:
    """For a tensor that leaves PyTorch, as a number or as another library's array.

    Whatever records or transforms operations would miss the rest of the call, and give a wrong
    answer without a word.
    """
    from covey.torch import is_differentiated, is_recorded

    tensor = dense_tensor(name, tensor)
    if is_differentiated([tensor]) or is_recorded([tensor]):
        raise TypeError(
            f"{name} is being differentiated or traced, which works only for a tensor that is an "
            "array of the call, and only if the first argument is a tensor too"
        )
    return readable_tensor(tensor.detach())


def _aligned_copy(tensor: Array) -> Array:
    """Copies bytes, because a GPU faults when it loads an unaligned number."""
    if tensor.is_conj():
        return _aligned_copy(tensor.conj()).conj()
    if tensor.is_neg():
        return -_aligned_copy(tensor._neg_view())
    torch = sys.modules["torch"]
    copy = tensor.unsqueeze(-1).view(torch.uint8).clone(memory_format=torch.contiguous_format)
    return copy.view(tensor.dtype).squeeze(-1)
