"""Derivatives of determinants.

They come from a pivoted QR. `inv` would flag a nearly singular matrix, whose determinant is smooth.
Exponents are kept apart, since a product of pivots or of scales can overflow where no result does.
"""

import math

from covey._arguments import Array, Arrays
from covey._derivatives.point import Point, column, diagonal, each, is_complex, row

_OF_ZERO = -(1 << 20)
"""Stands for the exponent of 0."""


def slogdet(p: Point) -> Arrays:
    logarithm_bar = p.bar("logarithms")
    if is_complex(p.inputs["a"]):
        logarithm_bar = logarithm_bar + 1j * (p.bar("signs") * p.outputs["signs"].conj()).imag
    of = _Factors(p)
    return {"a": each(logarithm_bar) * of.inverse_adjoint(1 / of.mantissas, 0)}


def det(p: Point) -> Arrays:
    """The derivative is the adjugate, det(A) A^-1, in which no pivot divides once they cancel."""
    of = _Factors(p)
    sign = p.run("det", a=p.dot(of.q, of.permutation.mT))["determinants"]
    indices = p.indices(of.q.shape[-1], of.q)
    of_others = p.xp.where(column(indices) == row(indices), 1, row(of.mantissas)).prod(-1)
    exponent = (of.of_rows + of.of_columns + of.of_pivots).sum(-1)
    cofactors = of.inverse_adjoint(of_others, each(exponent))
    return {"a": each(p.bar("determinants") * sign.conj()) * cofactors}


class _Factors:
    """A = 2^of_rows Q (mantissas 2^of_pivots) U P^T 2^of_columns, each vector as a diagonal.

    U is a unit triangle with no entry above 1.
    """

    def __init__(self, p: Point) -> None:
        self._p, a, where = p, p.inputs["a"], p.xp.where
        exponents = where(a == 0, _OF_ZERO, p.exponent(a))
        self.of_rows = self._largest(exponents, -1)
        self.of_columns = self._largest(exponents - column(self.of_rows), -2)
        self._scales = column(self.of_rows) + row(self.of_columns)
        found = p.run("qr", with_optional=True, a=p.scaled(a, -self._scales))
        self.q, self.permutation = found["q"], p.permutation(found["pivots"], a)

        # Mantissas on both sides of 1 keep their product in range.
        pivots = diagonal(found["r"])
        exponents = p.exponent(abs(pivots) * math.sqrt(0.5))
        self._least = -p.largest(-exponents)[..., None]
        self.of_pivots = where(pivots == 0, self._least, exponents)
        self.mantissas = p.scaled(pivots, -self.of_pivots)
        above = p.scaled(p.triangle(found["r"], upper=True, strict=True), -column(self.of_pivots))
        n = a.shape[-1]
        self._u = above * column(p.reciprocal(self.mantissas)) + p.eye(n, n, a)

    def _largest(self, exponents: Array, axis: int) -> Array:
        """It is 0 for a line of zeros."""
        largest = self._p.largest(exponents, axis)
        return self._p.xp.where(largest < _OF_ZERO // 2, 0, largest)

    def inverse_adjoint(self, over_mantissas: Array, exponent: Array | int) -> Array:
        """2^exponent A^-H, from what stands in for the reciprocals of the mantissas."""
        p = self._p
        over_pivots = p.scaled(over_mantissas.conj(), self._least - self.of_pivots)
        core = p.dot(p.over_adjoint(self.q * row(over_pivots), self._u), self.permutation.mT)
        return p.scaled(core, exponent - column(self._least) - self._scales)
