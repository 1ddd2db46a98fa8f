"""Derivatives of least squares, the Gram solve and the pseudo-inverse."""

from covey._arguments import Array, Arrays
from covey._derivatives.point import Point, adjoint, column, each, inner, row
from covey._derivatives.svd import through_singular_values


def gram_solve(p: Point) -> Arrays:
    z = p.rerun("gram_solve", b=p.bar("x"))["x"]
    if set(p.wanted) == {"b"}:
        return {"b": z}
    a, x = p.inputs["a"], p.outputs["x"]
    a_bar = -p.dot(a, z, adjoint(x)) - p.dot(a, x, adjoint(z))
    return {"a": a_bar, "b": z, "ridge": -inner(z, x)}


def lstsq(p: Point) -> Arrays:
    """Differentiates (A^H A + ridge I) x = A^H b."""
    a, x = p.inputs["a"], p.outputs["x"]
    if a.shape[-2] < a.shape[-1]:
        return _wide_lstsq(p)
    residual, residual_bar, x_bar = _through_residual(p)
    # The solve divides by A twice, which can overflow where no gradient does.
    shift = each(_exponent_with_ridge(p, p.largest(p.largest(abs(a)))))
    z = p.rerun("gram_solve", b=p.scaled(x_bar, shift))["x"]
    b_bar = residual_bar + p.scaled(p.dot(a, z), -shift)
    found = {"b": b_bar, "ridge": -inner(z, p.scaled(x, -shift))}
    if "a" in p.wanted:
        found["a"] = p.dot(p.scaled(residual, -shift), adjoint(z)) - p.dot(b_bar, adjoint(x))
    return found


def _exponent_with_ridge(p: Point, size: Array) -> Array:
    """Of A stacked on the ridge's root, from the size of A."""
    return p.exponent(size + _ridge(p) ** 0.5)


def _ridge(p: Point) -> Array:
    return p.inputs.get("ridge", p.call.options.get("ridge", 0))


def _wide_lstsq(p: Point) -> Arrays:
    """Differentiates x = A^H y and (A A^H + ridge I) y = b. The residual is ridge y."""
    a, x, x_bar = p.inputs["a"], p.outputs["x"], p.bar("x")
    y = p.rerun("gram_solve", a=adjoint(a))["x"]
    residual_bar = _normalized(p, y) * row(p.bar("residual_norms"))
    ridge = each(_ridge(p))
    z = p.rerun("gram_solve", a=adjoint(a), b=p.dot(a, x_bar) + ridge * residual_bar)["x"]
    found = {"b": z, "ridge": inner(residual_bar - z, y)}
    if "a" in p.wanted:
        found["a"] = p.dot(y, adjoint(x_bar - p.dot(adjoint(a), z))) - p.dot(z, adjoint(x))
    return found


def _normalized(p: Point, y: Array) -> Array:
    """Its columns are scaled first, since their squares can underflow."""
    y = y * row(p.reciprocal(p.largest(abs(y), -2)))
    norms2 = (y.conj() * y).real.sum(-2)
    return y / row(p.xp.where(norms2 > 0, norms2, 1) ** 0.5)


def _through_residual(p: Point) -> tuple[Array, Array, Array]:
    """Returns b - A x, its cotangent, and the whole cotangent of x."""
    a = p.inputs["a"]
    residual = p.inputs["b"] - p.dot(a, p.outputs["x"])
    # For an exact fit both are rounding errors, and the norm's may be far the smaller.
    norms = p.xp.maximum(p.outputs["residual_norms"], p.largest(abs(residual), -2) / 2)
    residual_bar = residual * row(p.bar("residual_norms") * p.reciprocal(norms))
    return residual, residual_bar, p.bar("x") - p.dot(adjoint(a), residual_bar)


def lstsq_any_rank(p: Point) -> Arrays:
    _, residual_bar, x_bar = _through_residual(p)
    inverse = _FilteredInverse(p)
    found = inverse.pull_back(p.dot(p.inputs["b"], adjoint(x_bar)))
    return found | {
        "a": found["a"] - p.dot(residual_bar, adjoint(p.outputs["x"])),
        "b": residual_bar + inverse.times(x_bar),
    }


def pinv(p: Point) -> Arrays:
    return _FilteredInverse(p).pull_back(adjoint(p.bar("inverse")))


class _FilteredInverse:
    """The adjoint of a pseudo-inverse, U diag(gains) V^H.

    The gain is s / (s^2 + ridge) for a singular value s that is kept, and else 0. The derivative
    allows for the dropped values, which need not be small.
    """

    def __init__(self, p: Point) -> None:
        self._p = p
        a = p.inputs["a"]
        triplets = p.run("svd", a=a, full_matrices=False)
        self._u, self._s, self._vh = triplets["u"], triplets["s"], triplets["vh"]
        if "ranks" in p.outputs:
            self._is_kept = p.indices(self._s.shape[-1], a) < p.outputs["ranks"][..., None]
        else:
            rcond = p.given("rcond")
            rcond = max(a.shape[-2:]) * p.eps(a) if rcond is None else rcond
            self._is_kept = self._s > (rcond * p.largest(self._s))[..., None]
        # The divided differences go as 1 / s^2, so they are taken at a scale of 1.
        size = p.largest(self._s)
        self._shift = _exponent_with_ridge(p, size)[..., None]
        self._s = p.scaled(self._s, -self._shift)
        ridge = p.scaled((_ridge(p) * p.xp.ones_like(size))[..., None], -2 * self._shift)
        kept = p.xp.where(self._is_kept, self._s, 1)
        self._gains = p.xp.where(self._is_kept, kept / (kept * kept + ridge), 0)
        self._ratios = p.xp.where(self._is_kept, 1 / (kept * kept + ridge), 0)
        self._damped = self._ratios * ridge

    def times(self, x: Array) -> Array:
        gains = self._p.scaled(self._gains, -self._shift)
        return self._p.dot(self._u * row(gains), self._p.dot(self._vh, x))

    def pull_back(self, cotangent: Array) -> Arrays:
        p, s, gains = self._p, self._s, self._gains
        # For two kept values, this form of the divided difference also holds where they are equal.
        of_differences = p.xp.where(
            column(self._is_kept) & row(self._is_kept),
            column(self._damped) * row(self._ratios) - column(gains) * row(gains),
            (column(gains) - row(gains)) * p.reciprocal(column(s) - row(s)),
        )
        of_sums = (column(gains) + row(gains)) * p.reciprocal(column(s) + row(s))
        cotangent = p.scaled(cotangent, -column(self._shift))
        a_bar, gains_bar = through_singular_values(
            p, self._u, self._vh, cotangent, of_differences, of_sums, self._ratios
        )
        ridge_bar = p.scaled(-gains_bar * (gains * self._ratios), -2 * self._shift).sum(-1)
        return {"a": p.scaled(a_bar, -column(self._shift)), "ridge": ridge_bar}
