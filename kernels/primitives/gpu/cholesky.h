// A = L L^H, as in LAPACK's potrf, with a thread for each row.
#pragma once

#include "kernels/math/roots.h"
#include "kernels/runtime/cuda/subgroup.h"

namespace covey::kernels {

/// Overwrites the entries `l(i, j)` below the diagonal with L, and writes the reciprocals of L's
/// diagonal apart. A pivot that is not positive fills the rest with NaN. Unless it `writes`, a
/// subgroup only keeps in lockstep with its warp.
///
/// Every thread works out the pivot for itself, which spares a barrier.
template <Group G, class Matrix, class R>
COVEY_DEVICE void cholesky(Subgroup<G> group, int n, Matrix l, R* inverse_diagonal,
                           bool writes = true) {
  for (int j = 0; j < n; ++j) {
    group.sync();  // Row j is written up to the diagonal before every thread reads it.
    const bool below = writes && j < group.thread_rank() && group.thread_rank() < n;
    const int i = below ? group.thread_rank() : j;
    R pivot = real(l(j, j));
    auto sum = l(i, j);
    COVEY_UNROLL_BY(4)
    for (int k = 0; k < j; ++k) {
      pivot -= abs2(l(j, k));
      sum = add_product(sum, l(i, k), -conj(l(j, k)));
    }
    const R inverse = root(pivot).inverse;
    if (below) l(i, j) = sum * inverse;
    if (group.thread_rank() == j) inverse_diagonal[j] = inverse;
  }
  group.sync();  // L is whole before any thread uses it.
}

}  // namespace covey::kernels
