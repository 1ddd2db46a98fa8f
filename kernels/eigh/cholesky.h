// A = L L^H, as in LAPACK's potrf, with a thread for each row.
#pragma once

#include "kernels/group/crew.h"
#include "kernels/math/roots.h"

namespace covey::kernels {

/// Overwrites the entries `l(i, j)` below the diagonal with L, and writes the reciprocals of L's
/// diagonal apart. A pivot that is not positive fills the rest with NaN. A crew that `writes`
/// nothing only goes through the motions with its warp.
///
/// Every thread works out the pivot for itself, which spares a barrier.
template <Group G, class Matrix, class R>
COVEY_DEVICE void cholesky(Crew<G> crew, int n, Matrix l, R* inverse_diagonal, bool writes = true) {
  for (int j = 0; j < n; ++j) {
    crew.sync();  // Row j is written up to the diagonal before every thread reads it.
    const bool below = writes && j < crew.rank() && crew.rank() < n;
    const int i = below ? crew.rank() : j;
    R pivot = real(l(j, j));
    auto sum = l(i, j);
    COVEY_UNROLL_BY(4)
    for (int k = 0; k < j; ++k) {
      pivot -= abs2(l(j, k));
      sum = add_product(sum, l(i, k), -conj(l(j, k)));
    }
    const R inverse = root(pivot).inverse;
    if (below) l(i, j) = sum * inverse;
    if (crew.rank() == j) inverse_diagonal[j] = inverse;
  }
  crew.sync();  // L is whole before any thread uses it.
}

}  // namespace covey::kernels
