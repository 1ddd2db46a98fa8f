"""Derivatives of QR in all its forms, of its update, and of products with its reflectors.

They need the first min(m, n) columns to be independent, after any pivoting.
"""

from covey._arguments import Array, Arrays
from covey._derivatives.point import Point, adjoint, column, diagonal, each, left, row, skew, top
from covey._derivatives.svd import reduced


def qr(p: Point) -> Arrays:
    a = _pivoted(p)
    count = min(a.shape[-2:])
    q, q_bar = reduced(p, p.outputs["q"], p.bar("q"), count)
    r, r_bar = top(p.outputs["r"], count), top(p.bar("r"), count)
    if "q" in p.cotangents and p.outputs["q"].shape[-1] > count:
        q_bar = q_bar + _through_completion(p, a, r)
    return _unpivoted(p, _through_factors(p, a, q, r, q_bar, r_bar))


def _through_completion(p: Point, a: Array, r: Array) -> Array:
    """The reflectors also turn the further columns of a complete Q into each other."""
    m, count = a.shape[-2:]
    rest, rest_bar = p.outputs["q"][..., count:], p.bar("q")[..., count:]
    raw = p.run("qr_raw", a=a)
    turn_bar = p.dot(rest, skew(p.dot(adjoint(rest), rest_bar)))
    of = _through_product(p, raw["r"], raw["tau"], p.eye(m, m, a)[..., count:], turn_bar)
    _, q_bar = _through_reflectors(p, raw["r"], raw["tau"], of["factors"], of["tau"])
    is_flipped = (diagonal(r).real < 0) != (diagonal(raw["r"]).real < 0)
    return p.xp.where(row(is_flipped), -q_bar, q_bar)


def qr_r(p: Point) -> Arrays:
    """Q comes from this very R, since another call could choose other signs or pivots."""
    a, r = _pivoted(p), p.outputs["r"]
    count = r.shape[-2]
    q = _over(p, left(a, count), left(r, count))
    return _unpivoted(p, _through_factors(p, a, q, r, p.xp.zeros_like(q), p.bar("r")))


def qr_raw(p: Point) -> Arrays:
    factors, tau, factors_bar = p.outputs["r"], p.outputs["tau"], p.bar("r")
    count = tau.shape[-1]
    q, q_bar = _through_reflectors(p, factors, tau, factors_bar, p.bar("tau"))
    r, r_bar = (p.triangle(top(x, count), upper=True) for x in (factors, factors_bar))
    return _unpivoted(p, _through_factors(p, _pivoted(p), q, r, q_bar, r_bar))


def qr_update(p: Point) -> Arrays:
    """The QR of the old triangle over the rows. A flagged update has returned the old triangle."""
    is_flagged, where = each(p.is_flagged()), p.xp.where
    r, r_bar, forget = p.outputs["updated"], p.bar("updated"), p.call.options.get("forget", 1)
    r = where(is_flagged, p.eye(r.shape[-1], r.shape[-1], r), r)
    core = p.from_lower(p.dot(r, adjoint(r_bar)))

    def of_rows(rows: Array) -> Array:
        """Forming their part of Q first keeps the condition number from being squared."""
        return p.over_adjoint(p.dot(_over(p, where(is_flagged, 0, rows), r), core), r)

    # With nothing kept, the old triangle may hold NaN.
    old_bar = forget * of_rows(p.triangle(p.inputs["r"], upper=True)) if forget else 0
    return {
        "r": p.triangle(where(is_flagged, r_bar, old_bar), upper=True),
        "rows": of_rows(p.inputs["rows"]),
    }


def apply_q(p: Point) -> Arrays:
    factors, tau, c = (p.inputs[name] for name in ("factors", "tau", "c"))
    return _through_product(p, factors, tau, c, p.bar("product"), bool(p.given("adjoint")))


def form_q(p: Point) -> Arrays:
    q, factors = p.outputs["q"], p.inputs["factors"]
    identity = p.eye(q.shape[-2], q.shape[-1], q)
    return _through_product(p, factors, p.inputs["tau"], identity, p.bar("q"))


def _over(p: Point, a: Array, r: Array) -> Array:
    """A R^-1, for an upper triangle R."""
    return adjoint(p.solve_triangular(r, adjoint(a), upper=True, adjoint=True))


def _through_factors(p: Point, a: Array, q: Array, r: Array, q_bar: Array, r_bar: Array) -> Array:
    """For the reduced QR. The further columns of a wide R are Q^H times those of A."""
    count = q.shape[-1]
    is_wide = a.shape[-1] > count
    if is_wide:
        q_bar = q_bar + p.dot(a[..., count:], adjoint(r_bar[..., count:]))
    square = left(r, count)
    core = p.dot(square, adjoint(left(r_bar, count))) - p.dot(adjoint(q_bar), q)
    a_bar = p.over_adjoint(q_bar + p.dot(q, p.from_lower(core)), square)
    return p.framework.joined([a_bar, p.dot(q, r_bar[..., count:])], -1) if is_wide else a_bar


def _pivoted(p: Point) -> Array:
    a = p.inputs["a"]
    return p.dot(a, p.permutation(p.outputs["pivots"], a)) if "pivots" in p.outputs else a


def _unpivoted(p: Point, a_bar: Array) -> Arrays:
    if "pivots" in p.outputs:
        a_bar = p.dot(a_bar, p.permutation(p.outputs["pivots"], a_bar).mT)
    return {"a": a_bar}


def _vectors(p: Point, factors: Array, count: int) -> Array:
    """The reflectors' vectors Y, with their leading ones."""
    below = p.triangle(left(factors, count), upper=False, strict=True)
    return below + p.eye(factors.shape[-2], count, factors)


def _through_reflectors(
    p: Point, factors: Array, tau: Array, factors_bar: Array, tau_bar: Array
) -> tuple[Array, Array]:
    """Returns the reduced Q and its cotangent, since Y U is the LU of I - Q, and tau is diag U."""
    count = tau.shape[-1]
    q, y = p.run("form_q", factors=factors, tau=tau)["q"], _vectors(p, factors, count)
    y_bar = p.triangle(left(factors_bar, count), upper=False, strict=True)
    y_top, y_top_bar = top(y, count), top(y_bar, count)
    u = p.solve_triangular(y_top, p.eye(count, count, q) - top(q, count), upper=False)
    # The last reflector of a real square is the identity, and its pivot divides nothing.
    u = p.triangle(u, upper=True, strict=True) + p.diagonal_matrix(p.xp.where(tau == 0, 1, tau), u)
    upper = column(tau_bar) * adjoint(u) - p.dot(adjoint(y[..., count:, :]), y_bar[..., count:, :])
    core = p.triangle(upper, upper=True) + p.triangle(p.dot(adjoint(y_top), y_top_bar), False, True)
    of_top = p.solve_triangular(y_top, core, upper=False, adjoint=True)
    return q, -p.over_adjoint(p.framework.joined([of_top, y_bar[..., count:, :]], -2), u)


def _through_product(
    p: Point, factors: Array, tau: Array, c: Array, product_bar: Array, is_adjoint: bool = False
) -> Arrays:
    """Q C = C - Y Z, where (I + D U) Z = D Y^H C, D = diag tau, and U is Y^H Y above its diagonal.

    For Q^H, D is conjugated and U lies below.
    """
    count, upper = tau.shape[-1], not is_adjoint
    y, d = _vectors(p, factors, count), column(tau.conj() if is_adjoint else tau)
    u, w = p.triangle(p.dot(adjoint(y), y), upper, strict=True), p.dot(adjoint(y), c)
    system = p.eye(count, count, y) + d * u
    z = p.solve_triangular(system, d * w, upper)
    g = p.solve_triangular(system, -p.dot(adjoint(y), product_bar), upper, adjoint=True)
    d_bar, w_bar = (g * (w - p.dot(u, z)).conj()).sum(-1), d.conj() * g
    u_bar = -p.triangle(p.dot(w_bar, adjoint(z)), upper, strict=True)
    y_bar = (
        p.dot(c, adjoint(w_bar)) - p.dot(product_bar, adjoint(z)) + p.dot(y, u_bar + adjoint(u_bar))
    )
    if factors.shape[-1] > count:
        y_bar = p.dot(y_bar, p.eye(count, factors.shape[-1], y))
    return {
        "factors": p.triangle(y_bar, upper=False, strict=True),
        "tau": d_bar.conj() if is_adjoint else d_bar,
        "c": product_bar + p.dot(y, w_bar),
    }
