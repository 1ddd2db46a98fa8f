"""What a function's compiled description says of a call: whether it is valid, and its outputs.

This adds the array libraries' own conventions, which are the same for every function: batch axes
broadcast, and matrices promote to one dtype. It looks only at shapes and dtypes.
"""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from covey import _core
from covey._arguments import Array, common_batch, integer, working_dtype

type Shape = tuple[int, ...]


_PYTHON_NUMBERS = frozenset((bool, int, float, complex, type(None)))


class _Form(NamedTuple):
    shape: Shape
    dtype: Any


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
    dtype: np.dtype[Any]
    omitted: int | None
    """Which of the operand's axes the array lacks, counted from the end."""


class Signature(NamedTuple):
    batch: Shape
    scalar: _core.ScalarType
    specs: dict[str, ArraySpec]
    options: dict[str, object]

    @property
    def outputs(self) -> dict[str, ArraySpec]:
        return {name: spec for name, spec in self.specs.items() if spec.operand.is_written}

    def with_all_batch_axes(self, name: str, array: Array) -> Array:
        """Gives an input those that it lacks, with length 1. A lone vector stays as it is."""
        spec = self.specs[name]
        missing = len(self.batch) + len(spec.shape) - array.ndim
        return array[(None,) * missing] if missing and spec.omitted is None else array

    def dense_shape(self, name: str) -> Shape:
        """Of an input that is broadcast over the batch. A lone vector stays as it is."""
        spec = self.specs[name]
        return self.batch + spec.shape if spec.omitted is None else spec.shape


@functools.cache
def operands_of(function: str) -> dict[str, Operand]:
    return {fields[0]: Operand(*fields) for fields in _core.functions[function].operands}


@functools.cache
def outputs_of(function: str, with_optional: bool) -> tuple[str, ...]:
    operands = operands_of(function).values()
    return tuple(
        one.name for one in operands if one.is_written and (with_optional or not one.is_optional)
    )


@functools.cache
def _dtypes(dtype: np.dtype[Any]) -> tuple[_core.ScalarType, dict[_core.Type, np.dtype[Any]]]:
    return _core.ScalarType[dtype.name], {
        _core.Type.scalar: dtype,
        _core.Type.real: np.finfo(dtype).dtype,
        _core.Type.complex: np.promote_types(dtype, np.complex64),
        _core.Type.integer: np.dtype(np.int32),
    }


def signature_of(
    function: str, inputs: Mapping[str, Array], options: Mapping[str, Any], with_optional: bool
) -> Signature:
    """Raises for a wrong call. `with_optional` includes the optional outputs."""
    forms = tuple([(name, _Form(tuple(x.shape), x.dtype)) for name, x in inputs.items()])
    has_plain_options = _PYTHON_NUMBERS.issuperset(map(type, options.values()))
    if has_plain_options and all(type(length) is int for _, x in forms for length in x.shape):
        typed = tuple([(name, value, type(value)) for name, value in options.items()])
        return _remembered(function, forms, typed, with_optional)
    return _worked_out(function, dict(forms), options, with_optional)


@functools.lru_cache(maxsize=1024)
def _remembered(
    function: str,
    forms: tuple[tuple[str, _Form], ...],
    options: tuple[tuple[str, object, type], ...],
    with_optional: bool,
) -> Signature:
    """An option's type is in the key, since 1.0 equals 1 but is no integer."""
    return _worked_out(function, dict(forms), {name: x for name, x, _ in options}, with_optional)


def _worked_out(
    function: str, inputs: dict[str, _Form], options: Mapping[str, Any], with_optional: bool
) -> Signature:
    compiled, operands = _core.functions[function], operands_of(function)
    omitted = compiled.optional_axis
    if not any(
        len(one.shape) == 1 and omitted in operands[name].axes for name, one in inputs.items()
    ):
        omitted = ""

    batch: Shape = ()
    extents, dtypes = {}, {}
    for name, array in sorted(inputs.items(), key=lambda item: not operands[item[0]].axes):
        axes = operands[name].axes
        split = len(array.shape) - len(axes.replace(omitted, ""))
        if split < 0:
            raise np.linalg.LinAlgError(
                f"{name} has shape {array.shape}, but needs at least "
                + ("two axes" if len(axes) == 2 else "one axis")
            )
        if not axes and function != "pinv":  # That one broadcasts as in NumPy.
            _refuse_matrix_axes(name, array.shape, batch)
        batch = common_batch(batch, name, array.shape[:split])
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

    lengths = _lengths(function, scalar, extents, numbers)
    specs = {}
    for name, operand in operands.items():
        if name in inputs or name in outputs_of(function, with_optional):
            axes = operand.axes
            place = axes.index(omitted) - len(axes) if omitted and omitted in axes else None
            shape = tuple([lengths[axis] for axis in axes if axis != omitted])
            specs[name] = ArraySpec(operand, shape, by_type[operand.type], place)
    return Signature(batch, scalar, specs, numbers)


def _lengths(
    function: str, scalar: _core.ScalarType, extents: dict[str, Shape], options: dict[str, object]
) -> dict[str, int]:
    """Each axis's length, by its letter.

    A length that `torch.compile` leaves open stays so, unless the description may have worked out
    another from it. `int` fixes a length, and a comparison fixes its own outcome.
    """
    operands = operands_of(function)
    examples = {name: tuple(map(_example_of, shape)) for name, shape in extents.items()}
    lengths = _core.functions[function].lengths(scalar, examples, options)
    given = {
        axis: length
        for name, shape in reversed(extents.items())
        for axis, length in zip(operands[name].axes, shape, strict=False)
    }
    if worked_out := [length for axis, length in lengths.items() if axis not in given]:
        short, long = sorted(extents[next(iter(operands))])
        if long == int(short) or max(worked_out) > short:
            int(long)
    return lengths | given


def _example_of(length: Any) -> int:
    return getattr(getattr(length, "node", None), "hint", None) or int(length)


def _refuse_matrix_axes(name: str, shape: Shape, batch: Shape) -> None:
    """A number for each matrix is often kept as (B, 1, 1), which would square the batch."""
    leading, rest = shape[: len(batch)], shape[len(batch) :]
    pairs = list(zip(leading, batch, strict=False))
    if (
        rest in ((1,), (1, 1))
        and all(own == common or 1 in (own, common) for own, common in pairs)
        and any(own == common != 1 for own, common in pairs)
    ):
        raise ValueError(
            f"{name} has shape {shape}, which is ambiguous when the batch axes are {batch}; for "
            f"one {name} per matrix, write {name}[...{', 0' * len(rest)}], and to try each on "
            f"every matrix, write a[{', '.join(['None'] * len(rest))}]"
        )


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
    return number if number.imag != 0 else number.real
