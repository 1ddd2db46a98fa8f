"""The parts of a derivative that come from covey's own conventions: phase, and loading."""

import math

from covey._arguments import Array, Arrays
from covey._derivatives.point import Point, column, diagonal, each, is_complex, row


def twist(v: Array, v_bar: Array) -> Array:
    """How fast the loss falls as each complex column turns in phase."""
    return (v_bar.conj() * v).imag.sum(-2)


def through_phase_rule(p: Point, v: Array, v_bar: Array, of_partners: Array | None = None) -> Array:
    """Returns a cotangent that holds whichever way the derivative lets the columns' phases move.

    Each column turns so that its anchor stays real: dv = du - i v Im(du[anchor]) / v[anchor].
    `of_partners` is the twist of the left singular vectors, which turn with it.
    """
    if not is_complex(v) or v.shape[-2] == 0:
        return v_bar
    is_anchor = column(p.indices(v.shape[-2], v)) == row(_anchors(p, v))
    total = twist(v, v_bar) if of_partners is None else twist(v, v_bar) + of_partners
    return v_bar + is_anchor * row(1j * (total / (is_anchor * v.real).sum(-2)))


def _anchors(p: Point, v: Array) -> Array:
    """As kernels/math/phase.h chooses them. The real parts tell, since an anchor is positive."""
    magnitudes, eps = abs(v), p.eps(v)
    is_strong = v.real >= row((math.sqrt(0.1) - 4 * eps) * p.largest(magnitudes, -2))
    first = p.xp.argmax(is_strong * 1.0, -2)
    reference = p.given("phase_reference")
    if reference is None:
        return first
    entry = v[..., reference, :]
    noise = (4 + math.sqrt(v.shape[-2])) * eps * (magnitudes**2).sum(-2) ** 0.5
    return p.xp.where((entry == entry.conj()) & (entry.real > noise), reference, first)


def through_loading(p: Point, name: str, loaded_bar: Array, is_hermitian: bool) -> Arrays:
    """Takes the cotangent of A + loading mean|diag A| I to those of the input A and `loading`."""
    loading, a = p.given("loading"), p.inputs[name]
    if "loading" not in p.inputs and not loading:
        return {name: loaded_bar}
    entries = diagonal(a).real if is_hermitian else diagonal(a)
    mean_bar = diagonal(loaded_bar).real.sum(-1) / max(a.shape[-1], 1)
    signs = p.diagonal_matrix(entries * p.reciprocal(abs(entries)), a)
    return {
        name: loaded_bar + each(mean_bar * loading) * signs,
        "loading": mean_bar * abs(entries).sum(-1),
    }
