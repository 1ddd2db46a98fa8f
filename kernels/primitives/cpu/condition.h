// The condition estimate of `kernels/math/rank.h`, lane by lane.
#pragma once

#include "kernels/primitives/cpu/triangular_solve.h"

namespace covey::kernels::cpu {

template <class S, int Span>
struct TriangleProbe {
  using V = Real<S>;

  UpperTriangle<S, Span> r;
  V* norms2;
  Matrix<S, Span> w;

  V product(const auto& factor) const {
    V so_far = 1;
    for (int k = 0; k < w.rows; ++k) so_far = so_far * factor(norms2[k], r.inverses[k]);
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
    r.template solve<true>(w);
  }
  void solve_adjoint() const { r.solve_adjoint(w, 0, w.rows); }
  static bool all(typename V::Mask holds) { return !simd::any(!holds); }
};

}  // namespace covey::kernels::cpu
