// The condition estimate of `kernels/math/rank.h`, lane by lane.
#pragma once

#include "kernels/primitives/cpu/triangular_solve.h"

namespace covey::kernels::cpu {

/// `t` is R, or R^H if it is lower.
template <bool IsUpper, class S, int Span>
struct TriangleProbe {
  using V = Real<S>;

  Triangular<IsUpper, S, Span> t;
  V* norms2;
  Matrix<S, Span> w;

  /// For a QR, once column k of R is in place. Reflectors keep norms, so that has the matrix's.
  void note_diagonal(int k, V diagonal) const {
    V norm2 = 0;
    t.entries.column(k).for_each(0, k, [&](S chunk) { norm2 = add_abs2(norm2, chunk); });
    norms2[k] = add_abs2(total<Span>(norm2), diagonal);
    t.inverses[k] = reciprocal(diagonal);
  }

  V product(const auto& factor) const {
    V so_far = 1;
    for (int k = 0; k < w.rows; ++k) so_far = so_far * factor(norms2[k], t.inverses[k]);
    return so_far;
  }

  V sum(const auto& term) const {
    V so_far = 0;
    for (int k = 0; k < w.rows; ++k) {
      S entry = w.get(k, 0);
      so_far += term(entry, norms2[k]);
      w.set(k, 0, entry);
    }
    return so_far;
  }

  void solve_growing() const {
    w.clear();
    IsUpper ? t.template solve<true>(w) : t.template solve_adjoint<true>(w);
  }
  void solve_adjoint() const { IsUpper ? t.solve_adjoint(w) : t.solve(w); }
  static bool all(typename V::Mask holds) { return !simd::any(!holds); }
};

}  // namespace covey::kernels::cpu
