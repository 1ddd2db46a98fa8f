"""Derivatives of determinants.

They come from a pivoted QR. `inv` would flag a nearly singular matrix, whose determinant is smooth.
"""

from typing import NamedTuple

from covey._arguments import Array, Arrays
from covey._derivatives.point import Point, column, diagonal, each, is_complex, row


class _Factors(NamedTuple):
    """A = diag(scales) Q diag(pivots) U P^T, where U is a unit triangle with no entry above 1."""

    scales: Array
    q: Array
    pivots: Array
    u: Array
    permutation: Array

    def inverse_adjoint(self, p: Point, over_scales: Array, over_pivots: Array) -> Array:
        """A^-H, from what stands in for the reciprocals of the two diagonals."""
        core = p.over_adjoint(column(over_scales) * self.q * row(over_pivots.conj()), self.u)
        return p.dot(core, self.permutation.mT)


def slogdet(p: Point) -> Arrays:
    logarithm_bar = p.bar("logarithms")
    if is_complex(p.inputs["a"]):
        logarithm_bar = logarithm_bar + 1j * (p.bar("signs") * p.outputs["signs"].conj()).imag
    of = _factors(p)
    return {"a": each(logarithm_bar) * of.inverse_adjoint(p, 1 / of.scales, 1 / of.pivots)}


def det(p: Point) -> Arrays:
    """The derivative is the adjugate, det(A) A^-1, in which no pivot divides once they cancel."""
    of = _factors(p)
    sign = p.run("det", a=p.dot(of.q, of.permutation.mT))["determinants"]
    cofactors = of.inverse_adjoint(p, _of_others(p, of.scales), _of_others(p, of.pivots))
    return {"a": each(p.bar("determinants") * sign.conj()) * cofactors}


def _factors(p: Point) -> _Factors:
    a = p.inputs["a"]
    largest = p.largest(abs(a))
    scales = p.xp.where(largest > 0, largest, 1)
    found = p.run("qr", with_optional=True, a=a / column(scales))
    pivots, above = diagonal(found["r"]), p.triangle(found["r"], upper=True, strict=True)
    u = above * column(p.reciprocal(pivots)) + p.eye(a.shape[-1], a.shape[-1], a)
    return _Factors(scales, found["q"], pivots, u, p.permutation(found["pivots"], a))


def _of_others(p: Point, x: Array) -> Array:
    """For each entry, the product of the others."""
    indices = p.indices(x.shape[-1], x)
    return p.xp.where(column(indices) == row(indices), 1, row(x)).prod(-1)
