// A = R^H R, as in LAPACK's potrf.
#pragma once

#include "kernels/primitives/cpu/triangular_solve.h"

namespace covey::kernels::cpu {

/// Overwrites the Hermitian matrix in `r.above` with R. A pivot that is not positive makes its
/// inverse, and all later ones, NaN or Inf.
template <class S, int Span>
void cholesky(const UpperTriangle<S, Span>& r) {
  for (int j = 0; j < r.above.columns; ++j) {
    const Column<S, Span> x = r.above.column(j);
    const Real<S> diagonal = real(x.get(j));
    x.update(j, r.above.rows, [](S, int) { return S{}; });
    r.solve_adjoint(r.above.columns_from(j, 1), 0, j);
    r.inverses[j] = root(diagonal - x.norm2(0, j)).inverse;
  }
}

}  // namespace covey::kernels::cpu
