// The eigenpairs of a real symmetric tridiagonal matrix in each lane, by the implicit QL iteration,
// as in LAPACK's steqr.
//
// Each lane takes its shift from its own first block that has not split off. A sweep covers the
// rows that any lane needs, and starts anew above each split. The lower blocks gain little from a
// shift that is not theirs, but to sweep them costs less than to keep track of where they begin.
#pragma once

#include "kernels/runtime/cpu/matrix.h"

namespace covey::kernels::cpu {

template <class V>
class TridiagonalQl {
  using Mask = typename V::Mask;

 public:
  template <int Span>
  TridiagonalQl(ChunkArena<Span>& arena, int n, bool with_vectors)
      : d(arena.template take<V>(n)),
        e(arena.template take<V>(n)),
        z(arena.template matrix<V, 1>(with_vectors ? n : 0, n)),
        n_(n) {}

  /// Leaves the eigenvalues in `d` and their vectors in `z`, in no order. Returns which lanes have
  /// not converged. The matrix may be a part of one whose entries reach `of_whole`.
  COVEY_ROUTINE Mask diagonalise(const V& of_whole = 0) const {
    for (int j = 0; j < z.rows; ++j) {
      for (int i = 0; i < z.rows; ++i) z.set(i, j, i == j ? 1 : 0);
    }
    V peak = of_whole;
    for (int k = 0; k < n_; ++k) peak = max(peak, max(abs(d[k]), abs(e[k])));
    const V negligible = peak * (Format<V>::epsilon / 2);

    // Fewer than two sweeps for each eigenvalue are the rule. The bound is LAPACK's.
    int first = 0;
    for (int sweeps = 0;; ++sweeps) {
      while (first < n_ - 1 && !simd::any(abs(e[first]) > negligible)) ++first;
      if (first >= n_ - 1) return Mask(false);
      const Shift shift = find_shift(first, negligible);
      if (sweeps == 30 * n_) return shift.is_early || abs(e[n_ - 2]) > negligible;
      sweep(first, shift, negligible);
      // For a block of just the last two rows the shift is exact, and leaves only a rounding error.
      e[n_ - 2] = select(shift.is_early, e[n_ - 2], 0);
    }
  }

  V* d;
  V* e;  ///< The off-diagonal, and a last entry of zero.
  Matrix<V, 1> z;

 private:
  /// The shift is diagonal - below_it. It is held in two parts, so that in a cluster the small part
  /// is not rounded away.
  struct Shift {
    V diagonal;
    V below_it;
    Mask is_early;  ///< The block begins above the last two rows.

    V taken_from(V x) const { return (x - diagonal) + below_it; }
  };

  /// Wilkinson's: the eigenvalue of the block's first two rows that is nearer its first.
  Shift find_shift(int first, V negligible) const {
    V upper = d[n_ - 2];
    V lower = d[n_ - 1];
    V coupling = select(abs(e[n_ - 2]) > negligible, e[n_ - 2], 1);  // Keeps a done lane from 0/0.
    Mask is_early(false);
    for (int k = n_ - 3; k >= first; --k) {
      const Mask joins = abs(e[k]) > negligible;
      upper = select(joins, d[k], upper);
      lower = select(joins, d[k + 1], lower);
      coupling = select(joins, e[k], coupling);
      is_early = is_early || joins;
    }
    const V spread = (lower - upper) * 0.5;
    const V radius = sqrt(spread * spread + coupling * coupling);
    return {upper, coupling * coupling / (spread + copysign(radius, spread)), is_early};
  }

  /// Chases the bulge up. `g` is the entry that the next rotation keeps, and `p` what the last one
  /// owes to the diagonal.
  void sweep(int first, const Shift& shift, V negligible) const {
    V* const diagonal = d;
    V* const off_diagonal = e;
    const Matrix<V, 1> vectors = z;
    V g = shift.taken_from(diagonal[n_ - 1]);
    V p = 0;
    V c = 1;
    V s = 1;
    Mask joined(false);
    for (int k = n_ - 2; k >= first; --k) {
      const Mask joins = abs(off_diagonal[k]) > negligible;
      const V f = s * off_diagonal[k];
      const V b = c * off_diagonal[k];
      const V length2 = f * f + g * g;
      const V length = sqrt(length2);
      // A bulge that has underflowed is dropped, and the rest of the block only changes signs.
      const Mask turns = joins && length2 >= Format<V>::least_square;
      c = select(turns, g / length, 1);
      s = select(turns, f / length, 0);
      const V below = diagonal[k + 1] - p;
      const V r = (diagonal[k] - below) * s + (2 * b) * c;
      p = s * r;
      diagonal[k + 1] = below + p;
      off_diagonal[k + 1] = select(joined, select(joins, length, g), 0);
      g = select(joins, c * r - b, shift.taken_from(diagonal[k]));
      rotate(vectors.column(k), vectors.column(k + 1), vectors.chunks(), c, s);
      s = select(joins, s, 1);  // The chase starts anew above a split.
      joined = joins;
    }
    // This must round as `below` does, since `first` depends on the other lanes.
    diagonal[first] = diagonal[first] - p;
    off_diagonal[first] = select(joined, g, 0);
  }

  static void rotate(Column<V, 1> x, Column<V, 1> y, int chunks, V cosine, V sine) {
    for (int c = 0; c < chunks; ++c) {
      const V left = x[c];
      const V right = y[c];
      x[c] = cosine * left - sine * right;
      y[c] = sine * left + cosine * right;
    }
  }

  int n_;
};

}  // namespace covey::kernels::cpu
