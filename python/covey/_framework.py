"""What PyTorch and JAX share: both record a call, and may map or differentiate it."""

import abc
import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from covey._arguments import Array, Arrays
from covey._signature import operands_of

if TYPE_CHECKING:
    from covey._call import Call


class Framework(abc.ABC):
    xp: Any

    @abc.abstractmethod
    def asarrays(self, inputs: dict[str, Any]) -> Arrays: ...

    @abc.abstractmethod
    def cast(self, array: Array, dtype: np.dtype[Any]) -> Array: ...

    @abc.abstractmethod
    def apply(self, call: "Call", inputs: Arrays) -> Arrays:
        """Takes inputs of the call's own dtypes, that omit no axis and have as many batch axes."""

    @abc.abstractmethod
    def product(self, left: Array, right: Array) -> Array:
        """The matrix product."""

    @abc.abstractmethod
    def joined(self, arrays: list[Array], axis: int) -> Array: ...

    def placement(self, like: Array) -> dict[str, Any]:
        """The arguments that put a new array where `like` is."""
        return {}

    def call(self, call: "Call", given: dict[str, Any]) -> Arrays:
        """Brings the inputs to the form that `apply` takes, by operations that are recorded too."""
        inputs = self.asarrays(given)
        signature = call.signature(inputs)
        for name, array in inputs.items():
            spec = signature.specs[name]
            if spec.omitted is not None:
                array = array[*[None] * len(signature.batch), *_at(spec.omitted, None)]
            inputs[name] = signature.with_all_batch_axes(name, self.cast(array, spec.dtype))
        outputs = self.apply(dataclasses.replace(call, options=signature.options), inputs)
        return {
            name: outputs[name] if spec.omitted is None else outputs[name][_at(spec.omitted, 0)]
            for name, spec in signature.outputs.items()
        }

    def with_mapped_axis_first(
        self, function: str, inputs: Arrays, mapped: Sequence[int | None]
    ) -> Arrays:
        """Makes the axis of a `vmap` one more batch axis. None is for an input that lacks it."""
        operands, moved = operands_of(function), {}
        for (name, array), axis in zip(inputs.items(), mapped, strict=True):
            moved[name] = array[None] if axis is None else self.xp.moveaxis(array, axis, 0)
        ranks = {name: array.ndim - len(operands[name].axes) for name, array in moved.items()}
        return {
            name: array[:, *[None] * (max(ranks.values()) - ranks[name])]
            for name, array in moved.items()
        }


def summed_product(left: Array, right: Array) -> Array:
    """The matrix product, from products of entries."""
    if left.shape[-1] == 1:
        return left * right
    return (left[..., None] * right[..., None, :, :]).sum(-2)


def _at(axis: int, index: int | None) -> tuple[Any, ...]:
    """Indexes one axis, which counts from the end."""
    return ..., index, *[slice(None)] * (-1 - axis)
