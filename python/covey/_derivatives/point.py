"""What a rule works with: the call at which it differentiates, and the algebra of its arrays."""

import dataclasses
import functools
import math
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from covey._arguments import Array, Arrays, working_dtype
from covey._framework import Framework
from covey._signature import operands_of
from covey._status import Status

if TYPE_CHECKING:
    from covey._call import Call


def adjoint(a: Array) -> Array:
    return a.conj().mT


def hermitian(a: Array) -> Array:
    return (a + adjoint(a)) / 2


def skew(a: Array) -> Array:
    return (a - adjoint(a)) / 2


def row(v: Array) -> Array:
    """As a factor, it scales a matrix's columns."""
    return v[..., None, :]


def column(v: Array) -> Array:
    """As a factor, it scales a matrix's rows."""
    return v[..., :, None]


def left(a: Array, count: int) -> Array:
    """The first columns. PyTorch cannot map a slice of everything over a batch of gradients."""
    return a if count == a.shape[-1] else a[..., :count]


def top(a: Array, count: int) -> Array:
    return left(a.mT, count).mT


def each(x: Any) -> Any:
    """Makes one number, or one for each matrix, a factor for matrices."""
    return x if isinstance(x, int | float) else x[..., None, None]


def diagonal(a: Array) -> Array:
    return a.diagonal(0, -2, -1)


def inner(a: Array, b: Array) -> Array:
    """Re tr(A^H B)."""
    return (a.conj() * b).real.sum((-2, -1))


def is_complex(a: Array) -> bool:
    return working_dtype("a", a.dtype).kind == "c"


@dataclasses.dataclass
class Point:
    """Every array has all of its own axes, and as many batch axes as the others."""

    framework: Framework
    call: "Call"
    inputs: Arrays
    outputs: Arrays
    cotangents: Arrays
    wanted: Collection[str]
    """The inputs whose cotangents are needed. A rule may return more, or none for a 0."""

    @property
    def xp(self) -> Any:
        return self.framework.xp

    def bar(self, output: str) -> Array:
        if output in self.cotangents:
            return self.cotangents[output]
        return self.xp.zeros_like(self.outputs[output])

    def given(self, name: str) -> Any:
        """An input or an option of the call, or None."""
        return self.inputs.get(name, self.call.options.get(name))

    def is_flagged(self) -> Array:
        return self.outputs["status"] != int(Status.OK)

    def run(
        self,
        function: str,
        with_optional: bool = False,
        first_is_transpose: bool = False,
        **arguments: Any,
    ) -> Arrays:
        """Calls one of covey's functions as this one was called. A flag shows as NaN."""
        given = {name: value for name, value in arguments.items() if value is not None}
        inputs = {
            name: given.pop(name)
            for name in operands_of(function)
            if hasattr(given.get(name), "shape")
        }
        call = dataclasses.replace(
            self.call,
            function=function,
            options=given,
            check=False,
            with_optional=with_optional,
            first_is_transpose=first_is_transpose,
        )
        return self.framework.apply(call, inputs)

    def rerun(self, function: str, **changes: Any) -> Arrays:
        """The same, with this call's own inputs and options but for the `changes`."""
        return self.run(function, **(self.call.options | self.inputs | changes))

    def solve_triangular(self, a: Array, b: Array, upper: bool, adjoint: bool = False) -> Array:
        return self.run("solve_triangular", a=a, b=b, upper=upper, adjoint=adjoint)["x"]

    def over_adjoint(self, b: Array, r: Array) -> Array:
        """B R^-H, for an upper triangle R."""
        return adjoint(self.solve_triangular(r, adjoint(b), upper=True))

    def dot(self, *factors: Array) -> Array:
        return functools.reduce(self.framework.product, factors)

    def triangle(self, a: Array, upper: bool, strict: bool = False) -> Array:
        return self.xp.triu(a, int(strict)) if upper else self.xp.tril(a, -int(strict))

    def from_lower(self, a: Array) -> Array:
        """The Hermitian matrix that has the lower triangle of A."""
        below = self.triangle(a, upper=False, strict=True)
        return below + adjoint(below) + self.diagonal_matrix(diagonal(a).real, a)

    def eye(self, rows: int, columns: int, like: Array) -> Array:
        """It has the dtype of `like`, and a batch axis of length 1 for each of that matrix's."""
        eye = self.xp.eye(rows, columns, dtype=like.dtype, **self.framework.placement(like))
        return eye[(None,) * (like.ndim - 2)]

    def indices(self, count: int, like: Array) -> Array:
        return self.xp.arange(count, **self.framework.placement(like))

    def permutation(self, pivots: Array, like: Array) -> Array:
        """As a factor, it puts the columns of `like` in the order of `pivots`."""
        is_one = column(self.indices(pivots.shape[-1], pivots)) == row(pivots)
        return is_one * self.xp.ones_like(like[..., :1, :1])

    def diagonal_matrix(self, v: Array, like: Array) -> Array:
        return self.eye(v.shape[-1], v.shape[-1], like) * row(v)

    def largest(self, x: Array, axis: int = -1) -> Array:
        """Of magnitudes. It is 0 if there are none."""
        return self.xp.amax(x, axis) if x.shape[axis] else x.sum(axis)

    def eps(self, like: Array) -> float:
        return float(self.xp.finfo(like.dtype).eps)

    def reciprocal(self, x: Array, least: Any = 0) -> Array:
        """1 / x, or 0 where its magnitude is at most `least`."""
        is_small = abs(x) <= least  # NaN is not, and so stays NaN.
        return ~is_small / self.xp.where(is_small, 1, x)

    def exponent(self, x: Array) -> Array:
        """The e with 2^(e - 1) <= |x| < 2^e, or 0 for 0. Of a complex x, its larger part's."""
        size = self.xp.maximum(abs(x.real), abs(x.imag)) if is_complex(x) else x
        return self.xp.frexp(size)[1]

    def scaled(self, x: Array, exponent: Array) -> Array:
        """x 2^exponent. It takes two steps, since that power may be out of range."""
        most = math.frexp(self.xp.finfo(x.dtype).max)[1] - 2
        one = self.xp.ones((1,) * exponent.ndim, dtype=x.real.dtype, **self.framework.placement(x))
        for step in exponent // 2, exponent - exponent // 2:
            x = x * 2 ** (one * self.xp.clip(step, -most, most))
        return x

    def resolution(self, values: Array) -> Array:
        """How far rounding can part a matrix's repeated eigenvalues, or singular values."""
        return each(8 * math.sqrt(values.shape[-1]) * self.eps(values) * self.largest(abs(values)))

    def spliced(self, whole: Array, part: Array, first: int) -> Array:
        """Puts `part` in place of as many columns, from `first` on."""
        rest = whole[..., first + part.shape[-1] :]
        return self.framework.joined([whole[..., :first], part, rest], -1)
