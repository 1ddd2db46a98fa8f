"""What a function's compiled description says of a call: whether it is valid, and its outputs.

This adds the array libraries' own conventions, which are the same for every function: batch axes
broadcast, and matrices promote to one dtype. It looks only at shapes and dtypes.
"""

import functools
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from covey import _core
from covey._arguments import Array, common_batch, integer, working_dtype

type Shape = tuple[int, ...]


class Operand(NamedTuple):
    name: str
    axes: str
    type: _core.Type
    is_optional: bool
    is_read: bool
    is_written: bool


class ArraySpec(NamedTuple):
    """One operand of a call, without its batch axes."""

    operand: Operand
    shape: Shape
    rows_and_columns: Shape
    dtype: np.dtype[Any]


class Signature(NamedTuple):
    batch: Shape
    scalar: _core.ScalarType
    specs: dict[str, ArraySpec]
    options: dict[str, object]

    @property
    def outputs(self) -> dict[str, ArraySpec]:
        return {name: spec for name, spec in self.specs.items() if spec.operand.is_written}


@functools.cache
def operands_of(function: str) -> dict[str, Operand]:
    return {fields[0]: Operand(*fields) for fields in _core.functions[function].operands}


@functools.cache
def _dtypes(dtype: np.dtype[Any]) -> tuple[_core.ScalarType, dict[_core.Type, np.dtype[Any]]]:
    return _core.ScalarType[dtype.name], {
        _core.Type.scalar: dtype,
        _core.Type.real: np.finfo(dtype).dtype,
        _core.Type.complex: np.promote_types(dtype, np.complex64),
        _core.Type.integer: np.dtype(np.int32),
    }


def signature_of(
    function: str, inputs: Mapping[str, Array], options: Mapping[str, Any], wanted: Collection[str]
) -> Signature:
    """Raises for a wrong call. `wanted` names the optional outputs to include."""
    compiled, operands = _core.functions[function], operands_of(function)
    omitted = compiled.optional_axis
    if not any(one.ndim == 1 and omitted in operands[name].axes for name, one in inputs.items()):
        omitted = ""

    batch: Shape = ()
    extents, dtypes = {}, {}
    for name, array in inputs.items():
        axes = operands[name].axes
        split = array.ndim - len(axes.replace(omitted, ""))
        if split < 0:
            raise np.linalg.LinAlgError(
                f"{name} has shape {tuple(array.shape)}, but needs at least "
                + ("two axes" if len(axes) == 2 else "one axis")
            )
        batch = common_batch(batch, name, tuple(array.shape[:split]))
        own = iter(array.shape[split:])
        extents[name] = (*[1 if axis == omitted else next(own) for axis in axes], 1, 1)[:2]
        dtypes[name] = working_dtype(name, array.dtype)

    matrices = [dtypes[name] for name in inputs if len(operands[name].axes) == 2]
    scalar, by_type = _dtypes(functools.reduce(np.promote_types, matrices))
    for name, dtype in dtypes.items():
        _refuse_complex(name, dtype.kind == "c", operands[name].type, scalar)
    types = compiled.options
    numbers = {
        name: _number(name, value, types[name], scalar)
        for name, value in options.items()
        if value is not None
    }

    lengths = compiled.lengths(scalar, extents, numbers)
    specs = {
        name: ArraySpec(
            operand,
            tuple([lengths[axis] for axis in operand.axes if axis != omitted]),
            (*[lengths[axis] for axis in operand.axes], 1, 1)[:2],
            by_type[operand.type],
        )
        for name, operand in operands.items()
        if name in inputs or name in wanted or not operand.is_optional
    }
    return Signature(batch, scalar, specs, numbers)


def _refuse_complex(
    name: str, is_complex: bool, kind: _core.Type, scalar: _core.ScalarType
) -> None:
    if is_complex and kind is not _core.Type.scalar:
        raise TypeError(f"{name} is complex, but must be real")
    if is_complex and scalar.name.startswith("float"):
        raise TypeError(f"{name} is complex, but a is real; make a complex")


def _number(name: str, value: Any, kind: _core.Type, scalar: _core.ScalarType) -> object:
    if kind is _core.Type.flag:
        return bool(value)
    if kind is _core.Type.integer:
        return integer(name, value, -(2**63), 2**63 - 1)
    if type(value) not in (int, float):
        if isinstance(value, str | bytes):
            raise TypeError(f"{name} is text, but must be a number")
        if np.ndim(value) > 0:
            raise TypeError(f"{name} is an array, but must be one number")
    number = complex(value)
    _refuse_complex(name, number.imag != 0, kind, scalar)
    return number if kind is _core.Type.scalar else number.real
