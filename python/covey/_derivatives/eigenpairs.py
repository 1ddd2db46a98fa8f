"""Derivatives of eigenvalues and eigenvectors.

A vector turns towards another by their coupling over the gap between their values. Vectors of a
repeated value are taken not to turn into each other, which keeps the derivative finite.
"""

import math

from covey import _core
from covey._arguments import Arrays
from covey._derivatives.conventions import through_loading, through_phase_rule
from covey._derivatives.point import Point, adjoint, column, each, hermitian, is_complex, row


def eigh(p: Point) -> Arrays:
    """Also for the eigenvalues alone. With B, the vectors satisfy V^H B V = I."""
    pairs = p.outputs if "eigenvectors" in p.outputs else p.rerun("eigh")
    w, v, w_bar = pairs["eigenvalues"], pairs["eigenvectors"], row(p.bar("eigenvalues"))
    needs_b = "b" in p.wanted or "loading" in p.wanted
    if "eigenvectors" in p.cotangents:
        n, count = v.shape[-2:]
        first = 0 if p.given("largest") is None else n - count
        all_w, all_v = w, v
        if count < n:
            whole = p.rerun("eigh", largest=None, smallest=None)
            all_w = p.spliced(whole["eigenvalues"], w, first)
            all_v = p.spliced(whole["eigenvectors"], v, first)
        coupling = p.dot(adjoint(all_v), through_phase_rule(p, v, p.bar("eigenvectors")))
        over_gaps = p.reciprocal(row(w) - column(all_w), p.resolution(all_w))
        core = coupling * over_gaps + p.eye(n, n, v)[..., first : first + count] * w_bar
        of_a = p.dot(all_v, core)
        of_norms = p.dot(all_v, p.xp.where(over_gaps == 0, coupling / 2, 0)) if needs_b else 0
    else:
        of_a, of_norms = v * w_bar, None
    found = {"a": hermitian(p.dot(of_a, adjoint(v)))}
    if not needs_b:
        return found
    of_b = of_a * row(w) if of_norms is None else of_a * row(w) + of_norms
    return found | through_loading(p, "b", -hermitian(p.dot(of_b, adjoint(v))), is_hermitian=True)


def eig(p: Point) -> Arrays:
    """Also for the eigenvalues alone."""
    pairs = p.outputs if "eigenvectors" in p.outputs else p.rerun("eig")
    w, v = pairs["eigenvalues"], pairs["eigenvectors"]
    core = p.diagonal_matrix(p.bar("eigenvalues"), v)
    if "eigenvectors" in p.cotangents:
        v_bar = through_phase_rule(p, v, p.bar("eigenvectors"))
        v_bar = v_bar - v * row((v.conj() * v_bar).real.sum(-2))  # The vectors keep their norm.
        over_gaps = p.reciprocal((row(w) - column(w)).conj(), p.resolution(w))
        core = core + p.dot(adjoint(v), v_bar) * over_gaps
    a_bar = p.run("solve", a=adjoint(v), b=p.dot(core, adjoint(v)))["x"]
    return {"a": a_bar if is_complex(p.inputs["a"]) else a_bar.real}


def power_iteration(p: Point) -> Arrays:
    """The derivative of the eigenpair, and not of the steps that found it.

    With M = A - w I + c v v^H and M y = -dA v, it is dw = -c v^H y and dv = y - v v^H y.
    """
    a, w, v = p.inputs["a"], p.outputs["eigenvalues"], column(p.outputs["eigenvectors"])
    n, (most, _) = a.shape[-1], _core.functions["solve"].limits
    if p.given("tolerance") == 0:
        raise NotImplementedError(
            "power_iteration has no derivative with tol=0, since its result is then no eigenpair"
        )
    if n > most:
        raise NotImplementedError(f"power_iteration has a derivative up to n = {most}, not at {n}")
    size = p.largest(p.largest(abs(a)))
    # An estimate that has not converged is no eigenpair, and must not pass for one.
    c = each(p.xp.where(p.is_flagged(), math.nan, p.xp.where(size > 0, size, 1)))
    m = a - each(w) * p.eye(n, n, a) + c * v * adjoint(v)
    v_bar = through_phase_rule(p, v, column(p.bar("eigenvectors")))
    y_bar = v_bar - v * (p.dot(adjoint(v), v_bar) + c * each(p.bar("eigenvalues")))
    return {"a": -p.run("solve", a=adjoint(m), b=y_bar)["x"] * adjoint(v)}
