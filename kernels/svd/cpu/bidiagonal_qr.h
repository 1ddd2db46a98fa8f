// The SVD of a real upper bidiagonal matrix in each lane, by the sweeps of `kernels/svd/chase.h`.
// A sweep covers the rows that any lane needs, and each lane has its own shift.
#pragma once

#include "kernels/runtime/cpu/matrix.h"
#include "kernels/svd/chase.h"

namespace covey::kernels::cpu {

template <class V, int Span>
class BidiagonalQr {
  using Mask = typename V::Mask;

 public:
  BidiagonalQr(ChunkArena<Span>& arena, int n, bool with_vectors)
      : d(arena.template take<V>(n)),
        e(arena.template take<V>(n + 1)),
        left(arena.template matrix<V>(with_vectors ? n : 0, n)),
        right(arena.template matrix<V>(with_vectors ? n : 0, n)),
        n_(n) {}

  /// Scales the matrix, and returns by which exponent.
  V scale() const {
    V peak = 0;
    for (int k = 0; k < n_; ++k) peak = max(peak, max(magnitude_of(d[k]), magnitude_of(e[k + 1])));
    const V shift = shift_for(peak, bidiagonal_exponent);
    for (int k = 0; k < n_; ++k) {
      d[k] = d[k] * power_of_two(shift);
      e[k + 1] = e[k + 1] * power_of_two(shift);
    }
    return shift;
  }

  /// Leaves the singular values in `d`, with either sign and in no order, and their vectors in
  /// `left` and `right`, each of determinant +1. Returns which lanes have not converged.
  COVEY_ROUTINE Mask diagonalise() const {
    for (const Matrix<V, Span>& z : {left, right}) {
      z.clear();
      for (int j = 0; j < z.rows; ++j) z.set(j, j, 1);
    }
    int first = 0;
    int last = n_ - 1;
    for (int sweeps = 0;; ++sweeps) {
      while (first < last && !simd::any(Chase<V>::joins(e[last]))) --last;
      while (first < last && !simd::any(Chase<V>::joins(e[first + 1]))) ++first;
      if (first >= last) return Mask(false);
      V upper = 0;
      V coupling = 0;
      V lower = 0;
      for (int k = first; k < last; ++k) {
        const Mask joins = Chase<V>::joins(e[k + 1]);
        upper = select(joins, d[k], upper);
        coupling = select(joins, e[k + 1], coupling);
        lower = select(joins, d[k + 1], lower);
      }
      if (sweeps == most_sweeps_per_value * n_) return coupling != 0;
      sweep(Chase<V>(upper, coupling, lower), first, last);
    }
  }

  V* d;
  V* e;  ///< Entry k lies above `d[k]`. The last, past the matrix's end, is zero.
  Matrix<V, Span> left;
  Matrix<V, Span> right;

 private:
  void sweep(Chase<V> chase, int first, int last) const {
    V* const diagonal = d;
    V* const above = e;
    const Matrix<V, Span> u = left;
    const Matrix<V, Span> v = right;
    for (int k = first; k < last; ++k) {
      const auto turns = chase.step(above[k], diagonal[k], above[k + 1], diagonal[k + 1]);
      for (int c = 0; c < u.chunks(); ++c) {
        rotate(turns.of_rows, u.column(k)[c], u.column(k + 1)[c]);
        rotate(turns.of_columns, v.column(k)[c], v.column(k + 1)[c]);
      }
    }
    above[last] = chase.finish();
  }

  /// On copies, since the compiler cannot tell that the two lie apart.
  static void rotate(PlaneRotation<V> rotation, V& x, V& y) {
    V first = x;
    V second = y;
    rotation.apply(first, second);
    x = first;
    y = second;
  }

  int n_;
};

}  // namespace covey::kernels::cpu
