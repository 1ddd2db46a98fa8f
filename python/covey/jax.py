"""covey's functions as one JAX primitive, which becomes a call through XLA's FFI.

The first call with a JAX array imports this. A program needs to do so itself only to run an
exported function that calls covey.
"""

import dataclasses
import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.extend.mlir.dialects import sdy
from jax.interpreters import ad, batching, mlir

from covey import _core
from covey._advice import Flagged
from covey._arguments import Array, Arrays, is_instance, working_dtype
from covey._call import Call
from covey._derivatives import pull_back, smooth_outputs
from covey._framework import Framework, summed_product
from covey._screening import on_host
from covey._signature import operands_of, outputs_of
from covey._sites import route_for
from covey._status import with_nan_where_flagged

__all__: list[str] = []

_TARGET = "covey"

_primitive = Primitive("covey")
"""Its parameters are the `call`, and the `names` of its operands."""
_primitive.multiple_results = True


class _Jax(Framework):
    xp = jnp

    def asarrays(self, inputs: dict[str, Any]) -> Arrays:
        arrays = {}
        for name, value in inputs.items():
            if not isinstance(value, jax.Array) and not is_instance(value, "cupy", "ndarray"):
                value = on_host(name, value)
                value = value.astype(working_dtype(name, value.dtype))
            working_dtype(name, value.dtype)
            arrays[name] = jnp.asarray(value)
        return arrays

    def cast(self, array: Array, dtype: np.dtype[Any]) -> Array:
        return array.astype(jax.dtypes.canonicalize_dtype(dtype))

    def apply(self, call: Call, inputs: Arrays) -> Arrays:
        outputs = _bind(dataclasses.replace(call, check=False), inputs)
        if not call.check:
            return outputs
        if isinstance(outputs["status"], jax.core.Tracer):
            return with_nan_where_flagged(jnp, call.function, outputs)
        if outputs["status"].any():
            # Under `grad` outside `jit` the inputs are tracers, but their values are known.
            known = jax.lax.stop_gradient(inputs)
            raise Flagged(call.function, known, call.options).error(outputs["status"])
        return outputs

    def product(self, left: Array, right: Array) -> Array:
        # XLA fuses a sum with its neighbours, which makes it the quicker for small matrices.
        if left.shape[-1] == 1 or max(*left.shape[-2:], right.shape[-1]) <= 12:
            return summed_product(left, right)
        # By default a GPU would round the factors to 10 bits.
        return jnp.matmul(left, right, precision=jax.lax.Precision.HIGHEST)

    def joined(self, arrays: list[Array], axis: int) -> Array:
        return jnp.concatenate(arrays, axis)


JAX = _Jax()


def _bind(call: Call, inputs: Arrays) -> Arrays:
    names = tuple(name for name in operands_of(call.function) if name in inputs)
    if len(names) > 1 and any(map(_is_typed_by_mesh, inputs.values())):
        inputs = _typed_alike(call, inputs)
    outputs = _primitive.bind(*map(inputs.get, names), call=call, names=names)
    return _named_outputs(call, outputs)


def _named_outputs(call: Call, outputs: Any) -> Arrays:
    return dict(zip(outputs_of(call.function, call.with_optional), outputs, strict=True))


def _is_typed_by_mesh(array: Array) -> bool:
    """Whether its type may tell how it is spread over devices, as it does in `shard_map`."""
    return not jax.typeof(array).sharding.mesh.are_all_axes_auto and bool(
        jax.typeof(array).sharding.mesh.axis_names
    )


def _typed_alike(call: Call, inputs: Arrays) -> Arrays:
    """Has JAX's own sums give every input the whole batch, spread in the same way."""
    ranks = {name: len(operands_of(call.function)[name].axes) for name in inputs}
    zeros = sum(
        jnp.zeros_like(array, bool).any(range(-ranks[name], 0)) for name, array in inputs.items()
    )
    return {
        name: array + jnp.expand_dims(zeros, range(-ranks[name], 0)).astype(array.dtype)
        for name, array in inputs.items()
    }


@functools.partial(jax.jit, static_argnames=("call", "names"))
def _compiled(*arrays: Array, call: Call, names: tuple[str, ...]) -> Any:
    return _primitive.bind(*arrays, call=call, names=names)


def _evaluate(*arrays: Array, **parameters: Any) -> Any:
    with jax.disable_jit(False):  # Only compiled code can make a custom call.
        return _compiled(*arrays, **parameters)


def _abstract_outputs(*types: Any, call: Call, names: tuple[str, ...]) -> list[Any]:
    signature = call.signature(dict(zip(names, types, strict=True)))
    like, rank = types[0], len(signature.batch)
    for name, one in zip(names, types, strict=True):
        if any(one.sharding.spec[rank:]):
            raise ValueError(f"{name} is {one}, but only its batch axes may be sharded")
    return [
        like.update(
            shape=signature.batch + spec.shape,
            dtype=spec.dtype,
            weak_type=False,
            sharding=like.sharding.update(
                spec=jax.P(*like.sharding.spec[:rank], *[None] * len(spec.shape))
            ),
        )
        for spec in signature.outputs.values()
    ]


def _map(
    arrays: list[Array], mapped: list[int | None], *, call: Call, names: tuple[str, ...]
) -> tuple[list[Array], list[int]]:
    inputs = dict(zip(names, arrays, strict=True))
    outputs = _bind(call, JAX.with_mapped_axis_first(call.function, inputs, mapped))
    return list(outputs.values()), [0] * len(outputs)


# JAX transposes a linear map where `pull_back` is its adjoint, so conjugates stand on both sides.


def _pull_back(call: Call, *rest: Any) -> Arrays:
    """The rules promote as NumPy does, even in a program that has turned that off."""
    with jax.numpy_dtype_promotion("standard"), jax.numpy_rank_promotion("allow"):
        return pull_back(JAX, call, *rest)


def _differentiate(
    arrays: list[Array], tangents: list[Any], *, call: Call, names: tuple[str, ...]
) -> tuple[list[Array], list[Any]]:
    """The derivative is the adjoint of `pull_back`. Reverse mode then transposes it back."""
    inputs = dict(zip(names, arrays, strict=True))
    outputs = _bind(call, inputs)
    given = {name: x.conj() for name, x in zip(names, tangents, strict=True) if not _is_zero(x)}
    (found,) = jax.linear_transpose(
        lambda cotangents: _pull_back(call, inputs, outputs, cotangents, given),
        {name: outputs[name] for name in smooth_outputs(call)},
    )(given)
    return list(outputs.values()), [
        found[name].conj() if name in found else ad.Zero(jax.typeof(x).to_tangent_aval())
        for name, x in outputs.items()
    ]


def _transpose(cotangents: list[Any], *arrays: Any, call: Call, names: tuple[str, ...]) -> Any:
    """For the solves, which are linear in b. Only its shape is known."""
    if _is_zero(cotangents[0]):
        return [None] * len(names)
    inputs = {
        name: array.aval if ad.is_undefined_primal(array) else array
        for name, array in zip(names, arrays, strict=True)
    }
    found = _pull_back(call, inputs, {}, {"x": cotangents[0].conj()}, ["b"])["b"].conj()
    return [found if name == "b" else None for name in names]


def _is_zero(tangent: Any) -> bool:
    return isinstance(tangent, ad.Zero)


def _lower(context: Any, *values: Any, call: Call, names: tuple[str, ...], is_on_gpu: bool) -> Any:
    signature = call.signature(dict(zip(names, context.avals_in, strict=True)))
    kinds = _core.functions[call.function].options
    attributes = {
        "function": call.function,
        "operands": np.uint64(
            sum(
                1 << k
                for k, name in enumerate(operands_of(call.function))
                if name in signature.specs
            )
        ),
        "scalar": np.int64(signature.scalar.value),
        "route": np.int64(route_for(is_on_gpu, call.backend, call.kernel).value),
        "kernel": np.int64(_core.Kernel[call.kernel].value),
        "threads": np.int64(call.threads or 0),
        **{name: _attribute(value, kinds[name]) for name, value in signature.options.items()},
    }
    is_partitioned = getattr(context.module_context.axis_context, "num_devices", 1) > 1
    # XLA partitions a call only if all of its operands have the whole batch.
    types = [
        one.update(shape=signature.batch + signature.specs[name].shape)
        if is_partitioned or (is_on_gpu and _splits_into_small_launches(one, signature.batch))
        else one
        for name, one in zip(names, context.avals_in, strict=True)
    ]
    # A transpose that is laid out by columns is the array that it came from, and needs no copy.
    is_by_columns = call.first_is_transpose and not is_partitioned
    layouts = [tuple(reversed(range(one.ndim))) for one in types]
    if is_by_columns:
        layouts[0] = (layouts[0][1], layouts[0][0], *layouts[0][2:])
    if types != list(context.avals_in):
        shapes = [one.shape for one in types]
        spread = mlir.lower_fun(lambda *arrays: list(map(jnp.broadcast_to, arrays, shapes)))
        values = spread(context.replace(avals_out=types), *values)
    extras = _partitioning(signature.batch, types, context.avals_out) if is_partitioned else {}
    lowering = jax.ffi.ffi_lowering(_TARGET, operand_layouts=layouts, extra_attributes=extras)
    return lowering(
        context.replace(avals_in=types), *values, first_by_columns=is_by_columns, **attributes
    )


def _splits_into_small_launches(operand: Any, batch: tuple[int, ...]) -> bool:
    """Axes do not merge where an operand has only some, and a launch then covers just one."""
    own, matrix = operand.shape[: len(batch)], operand.shape[len(batch) :]
    launch_bytes = max(batch, default=1) * math.prod(matrix) * operand.dtype.itemsize
    return bool(own != batch and math.prod(own) > 1 and launch_bytes < 1 << 20)


def _attribute(option: Any, kind: _core.Type) -> Any:
    if kind is _core.Type.scalar:
        return np.array([option.real, option.imag])
    return option if isinstance(option, bool) else np.array(option)[()]


def _partitioning(batch: tuple[int, ...], inputs: list[Any], outputs: list[Any]) -> dict[str, Any]:
    return {
        "mhlo.frontend_attributes": mlir.ir_attribute({"num_batch_dims": str(len(batch))}),
        "sdy.sharding_rule": _sharding_rule(batch, inputs, outputs),
    }


def _sharding_rule(batch: tuple[int, ...], inputs: list[Any], outputs: list[Any]) -> Any:
    """For Shardy: the arrays share their batch axes, and a device needs the others whole."""
    sizes = list(batch)

    def mapping(array: Any) -> Any:
        own = range(len(sizes), len(sizes) + array.ndim - len(batch))
        sizes.extend(array.shape[len(batch) :])
        return sdy.TensorMappingAttr.get(
            [sdy.DimMappingAttr.get([factor]) for factor in (*range(len(batch)), *own)]
        )

    operands, results = list(map(mapping, inputs)), list(map(mapping, outputs))
    return sdy.OpShardingRuleAttr.get(
        sizes,
        operands,
        results,
        need_replication_factors=list(range(len(batch), len(sizes))),
        is_custom=True,
    )


_primitive.def_impl(_evaluate)
_primitive.def_abstract_eval(_abstract_outputs)
batching.primitive_batchers[_primitive] = _map
ad.primitive_jvps[_primitive] = _differentiate
ad.primitive_transposes[_primitive] = _transpose
mlir.register_lowering(_primitive, functools.partial(_lower, is_on_gpu=False), platform="cpu")
mlir.register_lowering(_primitive, functools.partial(_lower, is_on_gpu=True), platform="cuda")
jax.ffi.register_ffi_target(_TARGET, _core.xla_on_host, platform="cpu")
jax.ffi.register_ffi_target(_TARGET, _core.xla_on_gpu, platform="CUDA")
jax.ffi.register_ffi_target_as_batch_partitionable(_TARGET)
