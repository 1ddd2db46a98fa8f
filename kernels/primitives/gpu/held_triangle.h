// A small upper triangle R, whole in one thread's registers.
#pragma once

#include "kernels/math/rank.h"

namespace covey::kernels {

/// It is also the probe of `kernels/math/rank.h`.
template <class T, int N>
struct HeldTriangle {
  using R = Real<T>;

  T above[N][N];  ///< By columns, above the diagonal.
  R inverses[N];  ///< Of the diagonal.
  R norms2[N];    ///< Of the columns.
  T w[N];         ///< The vector that is solved for.

  /// w = R^-1 w.
  template <bool Grows = false>
  COVEY_DEVICE void solve() {
    unrolled<N>(0, [&](int step) {
      const int k = N - 1 - step;
      w[k] = (Grows ? grown(w[k]) : w[k]) * inverses[k];
      unrolled<N>(0, [&](int i) {
        if (i < k) w[i] = add_product(w[i], above[k][i], -w[k]);
      });
    });
  }

  COVEY_DEVICE void solve_adjoint() {
    unrolled<N>(0, [&](int k) {
      w[k] = w[k] * inverses[k];
      unrolled<N>(k + 1, [&](int j) { w[j] = add_product(w[j], conj(above[j][k]), -w[k]); });
    });
  }

  COVEY_DEVICE void solve_growing() {
    unrolled<N>(0, [&](int k) { w[k] = 0; });
    solve<true>();
  }

  template <class Factor>
  COVEY_DEVICE R product(Factor factor) const {
    R so_far = 1;
    unrolled<N>(0, [&](int k) { so_far *= factor(norms2[k], inverses[k]); });
    return so_far;
  }

  template <class Term>
  COVEY_DEVICE R sum(Term term) {
    R so_far = 0;
    unrolled<N>(0, [&](int k) { so_far += term(w[k], norms2[k]); });
    return so_far;
  }

  COVEY_DEVICE static bool all(bool holds) { return holds; }
};

}  // namespace covey::kernels
