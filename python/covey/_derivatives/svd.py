"""Derivatives of the SVD, and of the matrices U f(S) V^H that are built on it."""

from covey._arguments import Array, Arrays
from covey._derivatives.conventions import through_phase_rule, twist
from covey._derivatives.point import (
    Point,
    adjoint,
    column,
    diagonal,
    hermitian,
    is_complex,
    left,
    row,
    skew,
)


def svdvals(p: Point) -> Arrays:
    triplets = p.rerun("svd", full_matrices=False)
    return {"a": p.dot(triplets["u"] * row(p.bar("s")), triplets["vh"])}


def svd(p: Point) -> Arrays:
    """Vectors of values that are equal, or 0, do not turn into each other."""
    u, s, v = p.outputs["u"], p.outputs["s"], adjoint(p.outputs["vh"])
    count = s.shape[-1]
    if set(p.cotangents) == {"s"}:
        return {"a": p.dot(u[..., :count] * row(p.bar("s")), adjoint(v[..., :count]))}

    u_bar, v_bar = p.bar("u"), adjoint(p.bar("vh"))
    if is_complex(v):
        of_partners = left(twist(u, u_bar), count)
        if v.shape[-1] > count:
            of_partners = p.spliced(p.xp.zeros_like(v.real[..., 0, :]), of_partners, 0)
        v_bar = through_phase_rule(p, v, v_bar, of_partners)
    (u, u_bar), (v, v_bar) = reduced(p, u, u_bar, count), reduced(p, v, v_bar, count)

    all_u, all_s, all_v = u, s, v
    if count < min(u.shape[-2], v.shape[-2]):
        whole = p.rerun("svd", largest=None, full_matrices=False)
        all_u, all_s = p.spliced(whole["u"], u, 0), p.spliced(whole["s"], s, 0)
        all_v = p.spliced(adjoint(whole["vh"]), v, 0)

    # The cotangents of the turns U^H dU and V^H dV, in the columns that were returned.
    of_u, of_v = p.dot(adjoint(all_u), u_bar), p.dot(adjoint(all_v), v_bar)
    least = p.resolution(all_s)
    together = (of_u + of_v) * p.reciprocal(2 * (row(s) - column(all_s)), least)
    apart = (of_u - of_v) * p.reciprocal(2 * (row(s) + column(all_s)), least)
    values = p.eye(all_s.shape[-1], count, u) * row(p.bar("s"))
    core, mirrored = together + apart + values, together - apart
    beyond = p.reciprocal(row(s), least)

    of_columns = p.dot(all_u, core + adjoint(mirrored) if all_u is u else core)
    if u.shape[-2] > v.shape[-2]:
        of_columns = of_columns + (u_bar - p.dot(all_u, of_u)) * beyond
    a_bar = p.dot(of_columns, adjoint(v))
    if all_u is not u:
        a_bar = a_bar + p.dot(u, adjoint(p.dot(all_v, mirrored)))
    if v.shape[-2] > u.shape[-2]:
        a_bar = a_bar + p.dot(u, adjoint((v_bar - p.dot(all_v, of_v)) * beyond))
    return {"a": a_bar}


def reduced(p: Point, q: Array, q_bar: Array, count: int) -> tuple[Array, Array]:
    """Returns the first columns of Q, with their cotangent. The others only stay orthogonal."""
    if q.shape[-1] == count:
        return q, q_bar
    first, rest = q[..., :count], q[..., count:]
    return first, q_bar[..., :count] - p.dot(rest, p.dot(adjoint(q_bar[..., count:]), first))


def polar(p: Point) -> Arrays:
    """H = U^H A. Its eigenvalues are the singular values, with the sign that a rotation gives."""
    a, u, h_bar = p.inputs["a"], p.outputs["u"], hermitian(p.bar("h"))
    pairs = p.run("eigh", a=p.outputs["h"])
    s, v = pairs["eigenvalues"], pairs["eigenvectors"]
    of_sums = 2 * p.reciprocal(column(s) + row(s))
    u_bar = p.bar("u") + p.dot(a, h_bar)
    a_bar, _ = through_singular_values(
        p, p.dot(u, v), adjoint(v), u_bar, 0, of_sums, p.reciprocal(s)
    )
    return {"a": a_bar + p.dot(u, h_bar)}


def through_singular_values(
    p: Point,
    u: Array,
    vh: Array,
    cotangent: Array,
    of_differences: Array,
    of_sums: Array,
    ratios: Array,
) -> tuple[Array, Array]:
    """Takes the cotangent of U f(S) V^H to those of A and of f(S), after Daleckii and Krein.

    `of_differences` is (f[i] - f[j]) / (s[i] - s[j]), `of_sums` the same with sums, and `ratios`
    is f / s. Unlike the derivatives of U and V, these stay bounded where values repeat.
    """
    on_v = p.dot(cotangent, adjoint(vh))
    core = p.dot(adjoint(u), on_v)
    of_columns = p.dot(u, of_differences * hermitian(core) + of_sums * skew(core))
    if u.shape[-2] > vh.shape[-1]:
        of_columns = of_columns + (on_v - p.dot(u, core)) * row(ratios)
    a_bar = p.dot(of_columns, vh)
    if u.shape[-2] < vh.shape[-1]:
        a_bar = a_bar + p.dot(u * row(ratios), p.dot(adjoint(u), cotangent) - p.dot(core, vh))
    return a_bar, diagonal(core).real
