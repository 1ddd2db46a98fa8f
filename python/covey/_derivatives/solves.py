"""Derivatives of square solves, inverses and Cholesky factors.

A rule for a solve reads no output unless the matrix's cotangent is wanted, since JAX also takes it
for the transpose of the solve.
"""

from covey._arguments import Array, Arrays
from covey._derivatives.conventions import through_loading
from covey._derivatives.point import Point, adjoint, hermitian


def solve(p: Point) -> Arrays:
    if p.given("positive_definite"):
        b_bar = p.rerun("solve", b=p.bar("x"))["x"]
    else:
        # This spares a conjugated copy of A.
        a, b = p.inputs["a"].mT, p.bar("x").conj()
        b_bar = p.rerun("solve", a=a, b=b, first_is_transpose=True)["x"].conj()
    if set(p.wanted) == {"b"}:
        return {"b": b_bar}
    return {"b": b_bar} | _as_read(p, p.dot(-b_bar, adjoint(p.outputs["x"])))


def inv(p: Point) -> Arrays:
    inverse = adjoint(p.outputs["inverse"])
    return _as_read(p, -p.dot(inverse, p.bar("inverse"), inverse))


def _as_read(p: Point, loaded_bar: Array) -> Arrays:
    is_hermitian = bool(p.given("positive_definite"))
    return through_loading(
        p, "a", hermitian(loaded_bar) if is_hermitian else loaded_bar, is_hermitian
    )


def cholesky(p: Point) -> Arrays:
    r, r_bar = p.outputs["factor"], p.bar("factor")
    if not p.given("upper"):
        r, r_bar = adjoint(r), adjoint(r_bar)
    core = p.from_lower(p.dot(r, adjoint(r_bar))) / 2
    loaded_bar = p.over_adjoint(p.solve_triangular(r, core, upper=True), r)
    return through_loading(p, "a", loaded_bar, is_hermitian=True)


def cholesky_solve(p: Point) -> Arrays:
    b_bar = p.rerun("cholesky_solve", b=p.bar("x"))["x"]
    if "factor" not in p.wanted:
        return {"b": b_bar}
    upper = bool(p.given("upper"))
    factor = p.triangle(p.inputs["factor"], upper)
    twice_a_bar = -2 * hermitian(p.dot(b_bar, adjoint(p.outputs["x"])))
    factor_bar = p.dot(factor, twice_a_bar) if upper else p.dot(twice_a_bar, factor)
    return {"factor": p.triangle(factor_bar, upper), "b": b_bar}


def solve_triangular(p: Point) -> Arrays:
    upper, is_adjoint = bool(p.given("upper")), bool(p.given("adjoint"))
    b_bar = p.solve_triangular(p.inputs["a"], p.bar("x"), upper, not is_adjoint)
    if "a" not in p.wanted:
        return {"b": b_bar}
    a_bar = p.dot(-b_bar, adjoint(p.outputs["x"]))
    return {"a": p.triangle(adjoint(a_bar) if is_adjoint else a_bar, upper), "b": b_bar}
