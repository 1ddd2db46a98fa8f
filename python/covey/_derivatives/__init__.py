"""The derivative of every function, written once for PyTorch and JAX.

A rule is the adjoint of its function's derivative, under the inner product Re tr(X^H Y). It takes
the outputs' *cotangents*, written `x_bar`, to those of the inputs. For a real loss these are
PyTorch's gradients, and the conjugates of JAX's. Each framework finds forward derivatives by
transposing the rule, and higher ones by differentiating it. So a rule must be linear in the
cotangents, and must not branch on any array's numbers.

A matrix that is read as Hermitian, from one triangle, gets a Hermitian cotangent.
"""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from covey import _core
from covey._arguments import Array, Arrays
from covey._derivatives import determinants, eigenpairs, least_squares, qr, solves, svd
from covey._derivatives.point import Point
from covey._framework import Framework
from covey._signature import operands_of, outputs_of

if TYPE_CHECKING:
    from covey._call import Call

RULES: dict[str, Callable[[Point], Arrays]] = {
    "apply_q": qr.apply_q,
    "cholesky": solves.cholesky,
    "cholesky_solve": solves.cholesky_solve,
    "det": determinants.det,
    "eig": eigenpairs.eig,
    "eigh": eigenpairs.eigh,
    "eigvals": eigenpairs.eig,
    "eigvalsh": eigenpairs.eigh,
    "form_q": qr.form_q,
    "gram_solve": least_squares.gram_solve,
    "inv": solves.inv,
    "lstsq": least_squares.lstsq,
    "lstsq_any_rank": least_squares.lstsq_any_rank,
    "pinv": least_squares.pinv,
    "polar": svd.polar,
    "power_iteration": eigenpairs.power_iteration,
    "qr": qr.qr,
    "qr_r": qr.qr_r,
    "qr_raw": qr.qr_raw,
    "qr_updated": qr.qr_update,
    "slogdet": determinants.slogdet,
    "solve": solves.solve,
    "solve_triangular": solves.solve_triangular,
    "svd": svd.svd,
    "svdvals": svd.svdvals,
}


def smooth_outputs(call: "Call") -> list[str]:
    """The optional outputs only tell how the call went."""
    operands = operands_of(call.function)
    return [
        name
        for name in outputs_of(call.function, with_optional=False)
        if operands[name].type is not _core.Type.integer
    ]


def pull_back(
    framework: Framework,
    call: "Call",
    inputs: Arrays,
    outputs: Arrays,
    cotangents: Arrays,
    wanted: Collection[str],
) -> Arrays:
    """Returns the cotangents of the `wanted` inputs. One that is left out of `cotangents` is 0."""
    found = RULES[call.function](Point(framework, call, inputs, outputs, cotangents, wanted))
    return {
        name: _summed_to(found[name], inputs[name])
        if name in found
        else framework.xp.zeros_like(inputs[name])
        for name in wanted
    }


def _summed_to(cotangent: Array, like: Array) -> Array:
    """Undoes the broadcasting of batch axes."""
    pairs = enumerate(zip(cotangent.shape, like.shape, strict=True))
    shared = tuple(axis for axis, (found, own) in pairs if found != own)
    return cotangent.sum(axis=shared, keepdims=True) if shared else cotangent
