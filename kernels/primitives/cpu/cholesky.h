// A = L L^H, as in LAPACK's potrf. A few columns at a time take what all earlier ones subtract.
#pragma once

#include "kernels/primitives/cpu/triangular_solve.h"

namespace covey::kernels::cpu {

/// Overwrites the lower triangle of `l.entries` with L, and calls `on_diagonal(j, l_jj)`. A pivot
/// that is not positive makes its inverse, and all later ones, NaN or Inf.
template <class S, int Span, class OnDiagonal>
COVEY_ROUTINE void cholesky(const LowerTriangle<S, Span>& l, const OnDiagonal& on_diagonal) {
  const Matrix<S, Span> a = l.entries;
  in_blocks<4>(0, a.columns, [&]<int Count>(int first) {
    const Matrix<S, Span> block = a.columns_from(first, Count);
    const int top = Column<S, Span>::chunk_of(first);
    subtract_product<Count>(
        a, 0, first, [&](int k, int j) { return conj(a.get(first + j, k)); }, block, top,
        a.chunks());
    COVEY_UNROLLED
    for (int j = 0; j < Count; ++j) {
      const int k = first + j;
      const Column<S, Span> x = a.column(k);
      const Root<Real<S>> diagonal = root(real(x.get(k)));
      on_diagonal(k, diagonal.value);
      l.inverses[k] = diagonal.inverse;
      x.update(top * Span, k + 1, [](S, int) { return S{}; });
      x.scale(k + 1, a.rows, diagonal.inverse);
      COVEY_UNROLLED
      for (int later = j + 1; later < Count; ++later) {
        const S weight[1]{-conj(x.get(first + later))};
        add_multiples(x, block.columns_from(later), x.chunk_of(first + later), a.chunks(), weight);
      }
    }
  });
}

template <class S, int Span>
void cholesky(const LowerTriangle<S, Span>& l) {
  cholesky(l, [](int, Real<S>) {});
}

}  // namespace covey::kernels::cpu
