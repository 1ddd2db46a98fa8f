// Householder QR in place, as in LAPACK's geqrf, and the scaling of columns around it.
#pragma once

#include "kernels/primitives/cpu/reflector.h"
#include "kernels/runtime/cpu/prefetch.h"

namespace covey::kernels::cpu {

/// Makes reflector k, and applies it to the later columns.
template <class S, int Span>
void qr_step(Matrix<S, Span> a, Column<S, Span> tau, int k) {
  const S own = make_reflector(a.column(k), k, a.rows);
  tau.set(k, own);
  if (k + 1 < a.columns) apply_reflector(a.column(k), k, conj(own), a.columns_from(k + 1));
}

/// Overwrites scaled columns with R and the reflectors. A panel stays in the cache while the
/// earlier reflectors pass it, and then makes its own. `next_pack` has a turn at each step.
template <class S, int Span>
void triangularise(Matrix<S, Span> a, Column<S, Span> tau, Prefetch next_pack = {}) {
  for (int first = 0, width = a.panel_width(); first < a.columns; first += width) {
    Reflectors<S, Span>{a.columns_from(0, min(first, a.rows)), tau}.multiply(
        a.columns_from(first, width), true);
    const Matrix<S, Span> so_far = a.columns_from(0, first + width);
    for (int k = first; k < min(so_far.columns, a.rows); ++k) {
      next_pack.take_turn();
      qr_step(so_far, tau, k);
    }
  }
}

/// Scales each column by its own power of two, notes the exponents in `shifts`, and returns the
/// largest magnitude that it saw.
template <class S, int Span>
Real<S> scale_columns(Matrix<S, Span> a, Real<S>* shifts) {
  Real<S> largest = 0;
  for (int j = 0; j < a.columns; ++j) {
    const Real<S> peak = a.column(j).largest(0, a.rows);
    shifts[j] = shift_for(peak, column_exponent<Real<S>>);
    a.column(j).scale(0, a.rows, power_of_two(shifts[j]));
    largest = max(largest, peak);
  }
  return largest;
}

/// Returns a column's first rows to the caller's scale, and returns their magnitude.
template <class S, int Span>
Real<S> unscale(Column<S, Span> x, int rows, Real<S> shift) {
  x.scale(0, rows, power_of_two(-shift));
  return x.largest(0, rows);
}

}  // namespace covey::kernels::cpu
