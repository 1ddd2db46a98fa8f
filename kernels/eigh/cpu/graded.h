// The eigenpairs of graded matrices, by the method of `kernels/eigh/grading.h`. The other lanes of
// a pack keep in lockstep, and are not changed.
#pragma once

#include <algorithm>

#include "kernels/eigh/cpu/sorting.h"
#include "kernels/eigh/grading.h"
#include "kernels/primitives/cpu/cholesky.h"
#include "kernels/runtime/cpu/matrix.h"

namespace covey::kernels::cpu {

/// Whether the diagonal `entry(i)` is wide, as `wide_diagonal_exponent` defines.
template <class V>
typename V::Mask has_wide_diagonal(int n, const auto& entry) {
  V largest = 0;
  V least = Format<V>::infinity;
  typename V::Mask is_sound(true);
  for (int i = 0; i < n; ++i) {
    const V own = entry(i);
    largest = max(largest, own);
    least = select(own > 0, min(least, own), least);
    is_sound = is_sound && own >= 0;
  }
  return is_sound && least * (1 << wide_diagonal_exponent<V>) < largest;
}

template <class S, int Span>
class GradedSolver {
  using V = Real<S>;
  using Mask = typename V::Mask;

 public:
  GradedSolver(ChunkArena<Span>& arena, int n)
      : values(arena.template take<V>(n)),
        n_(n),
        sorting_(arena, n),
        l_{arena.template matrix<S>(n, n), arena.template take<V>(n)},
        gains_(arena.template take<V>(n)),
        inverse_gains_(arena.template matrix<V>(n, 1)) {}

  /// Factors a copy of `a`, with its rows in order of falling gain. Returns the lanes that are
  /// `wanted` and firmly positive definite.
  COVEY_ROUTINE Mask factor(const Matrix<S, Span>& a, const Mask& wanted) const {
    for (int i = 0; i < n_; ++i) sorting_.keys[i] = -real(a.get(i, i));
    sorting_.sort(wanted);
    std::copy_n(a.data, a.leading * n_, g().data);
    sorting_.apply(g());
    scale_to_unit_diagonal();
    cholesky(l_);
    Mask is_firm = wanted;
    for (int k = 0; k < n_; ++k) is_firm = is_firm && is_firm_pivot(l_.inverses[k]);
    return is_firm;
  }

  /// Leaves the eigenvalues in `values`, in no order. Returns which lanes have not converged.
  COVEY_ROUTINE Mask diagonalise(const Mask& wanted) const {
    form_g();
    Mask has_turned = wanted;
    for (int sweep = 0; sweep < most_jacobi_sweeps && simd::any(has_turned); ++sweep) {
      has_turned = Mask(false);
      for (int p = 0; p < n_; ++p) {
        for (int q = p + 1; q < n_; ++q) has_turned = rotate(p, q, wanted) || has_turned;
      }
    }
    for (int j = 0; j < n_; ++j) {
      const V norm2 = g().column(j).norm2(0, n_);
      const V factor = root(norm2).inverse;
      // Adding +0 drops a zero's sign, which depends on the rotations that other lanes need.
      g().column(j).update(0, n_, [&](S x, int) { return x * factor + S{}; });
      values[j] = diagonal(j) * (norm2 / abs2(l_.inverses[j]));
    }
    sorting_.undo(g());
    return has_turned;
  }

  /// Overwrites `to`, in the lanes that are `wanted`, with the vector that has this index.
  COVEY_ROUTINE void pick_vector(const V* indices, int index, const Mask& wanted,
                                 Column<S, Span> to) const {
    for (int j = 0; j < n_; ++j) {
      if (const Mask matches = wanted && indices[j] == index; simd::any(matches))
        to.update(0, n_, [&](S x, int c) { return select(matches, g().column(j)[c], x); });
    }
  }

  V* values;

 private:
  Matrix<S, Span> g() const { return l_.entries; }
  V diagonal(int k) const { return -sorting_.keys[k]; }

  void scale_to_unit_diagonal() const {
    const Column<V, Span> inverses = inverse_gains_.column(0);
    inverse_gains_.clear();
    for (int j = n_ - 1; j >= 0; --j) {
      gains_[j] = gain_of(diagonal(j));
      inverses.set(j, reciprocal(gains_[j]));
      g().column(j).update(j + 1, n_,
                           [&](S x, int c) { return x * inverses.get(j) * inverses[c]; });
      g().set(j, j, V{1});
    }
  }

  /// G = D L. Each column's scale is its diagonal entry, and replaces its gain.
  void form_g() const {
    for (int j = 0; j < n_; ++j) {
      for (int i = j + 1; i < n_; ++i) {
        const V factor = l_.inverses[j] * (gains_[i] * inverse_gains_.get(j, 0));
        g().set(i, j, g().get(i, j) * factor);
        g().set(j, i, S{});
      }
      g().set(j, j, V{1});
      gains_[j] = gains_[j] / l_.inverses[j];
    }
  }

  /// Returns the lanes in which the two columns were not yet orthogonal.
  Mask rotate(int p, int q, Mask wanted) const {
    const Column<S, Span> x = g().column(p);
    const Column<S, Span> y = g().column(q);
    const int chunks = g().chunks();
    V x_norm2 = 0;
    V y_norm2 = 0;
    S dot{};
    for (int c = 0; c < chunks; ++c) {
      x_norm2 = add_abs2(x_norm2, x[c]);
      y_norm2 = add_abs2(y_norm2, y[c]);
      dot = add_product(dot, conj(x[c]), y[c]);
    }
    x_norm2 = total<Span>(x_norm2);
    y_norm2 = total<Span>(y_norm2);
    dot = total<Span>(dot);
    const Mask turns = wanted && JacobiRotation<S>::is_needed(x_norm2, y_norm2, dot, n_);
    if (!simd::any(turns)) return turns;
    const JacobiRotation<S> rotation({gains_[p], x_norm2}, {gains_[q], y_norm2}, dot, turns);
    for (int c = 0; c < chunks; ++c) rotation.apply(x[c], y[c]);
    return turns;
  }

  int n_;
  Sorting<S, Span> sorting_;
  LowerTriangle<S, Span> l_;  ///< The Cholesky factor, and then G in its place.
  V* gains_;
  Matrix<V, Span> inverse_gains_;
};

}  // namespace covey::kernels::cpu
