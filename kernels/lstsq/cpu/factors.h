// The QR of sqrt(ridge) I over a matrix, with R ready for solves and for the rank rule.
#pragma once

#include <algorithm>

#include "kernels/primitives/cpu/condition.h"
#include "kernels/primitives/cpu/qr.h"
#include "kernels/primitives/cpu/stacked_qr.h"

namespace covey::kernels::cpu {

template <class S, int Span>
struct LstsqFactors {
  using V = Real<S>;

  LstsqFactors(ChunkArena<Span>& arena, int m, int n)
      : qr(arena, m, n),
        tau(arena.template matrix<S>(n, 1).column(0)),
        r{qr.a.top, arena.template take<V>(n)},
        probe{r, arena.template take<V>(n), arena.template matrix<S>(n, 1)} {}

  /// The matrix is in `qr.a.bottom`, and `ridge_root(j)` is at the scale of its column j. This and
  /// the next return the largest magnitude in the input.
  template <class RidgeRoot>
  V factor_stacked(const RidgeRoot& ridge_root) const {
    for (int j = 0; j < r.entries.columns; ++j) {
      std::fill_n(r.entries.column(j).chunks, Column<S, Span>::chunks_for(j + 1), S{});
      r.entries.set(j, j, ridge_root(j));
    }
    const V peak = qr.factor();
    for (int k = 0; k < r.entries.columns; ++k) probe.note_diagonal(k, qr.diagonal(k));
    return peak;
  }

  /// With no ridge, the ordinary QR will do, which for a square matrix is a third less work.
  V factor_ordinary() const {
    const Matrix<S, Span> a = qr.a.bottom;
    V* const shifts = r.inverses;  // The inverses are not needed until R is known.
    const V peak = scale_columns(a, shifts);
    qr.shifts.clear();
    for (int j = 0; j < a.columns; ++j) qr.shifts.set(j, 0, shifts[j]);
    triangularise(a, tau);
    for (int k = 0; k < a.columns; ++k) {
      r.entries.column(k).assign(k, a.column(k), k);
      probe.note_diagonal(k, real(a.get(k, k)));
    }
    return peak;
  }

  StackedQr<S, Span> qr;
  Column<S, Span> tau;  ///< Of the ordinary QR.
  UpperTriangle<S, Span> r;
  TriangleProbe<true, S, Span> probe;
};

/// The exponent that brings a right-hand side to R's scale, where its rows scale with R's columns
/// by `shifts(chunk)`. That is so in the Gram solve and for a wide matrix.
template <class S, int Span, class Shifts>
Real<S> shift_for_top(Column<S, Span> x, int rows, const Shifts& shifts) {
  return column_exponent<Real<S>> - greatest_exponent(x, rows, shifts);
}

/// A wide matrix's Ax - b is the ridge's root times the top of Q [R^-H b; 0].
template <class V>
V residual_of_wide(V top_norm2, V ridge_root, V shift_of_b) {
  const V shift = shift_for(magnitude_of(ridge_root));
  return AnyPowerOfTwo(-shift_of_b - shift)
      .times(ridge_root * power_of_two(shift) * sqrt(top_norm2));
}

}  // namespace covey::kernels::cpu
