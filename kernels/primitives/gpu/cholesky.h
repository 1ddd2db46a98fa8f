// A = L L^H, as in LAPACK's potrf, with a thread for each row.
#pragma once

#include <type_traits>

#include "kernels/math/roots.h"
#include "kernels/runtime/cuda/subgroup.h"

namespace covey::kernels {

/// Overwrites the entries `l(i, j)` below the diagonal with L, and writes the reciprocals of L's
/// diagonal apart. A pivot that is not positive fills the rest with NaN. Unless it `writes`, a
/// subgroup only keeps in lockstep with its warp. Returns the pivot of this thread's row.
///
/// A few columns at a time share the loads of a thread's own row. Doubles would spill, unless the
/// kernel `HasRoom` in its registers. The caller needs a barrier before, unless each thread has
/// written its own row, and none after.
template <bool HasRoom = false, Group G, class Matrix, class R>
COVEY_DEVICE R cholesky(Subgroup<G> group, int n, Matrix l, R* inverse_diagonal,
                        bool writes = true) {
  constexpr int columns = sizeof(R) > 4 && !HasRoom ? 1 : 4;
  const int i = group.thread_rank();
  R pivot = i < n ? real(l(i, i)) : 1;
  COVEY_UNROLL_BY(1)
  for (int first = 0; first < n; first += columns) {
    // Past the end, the last column is summed again, and not stored.
    const auto column = [&](int c) { return min(first + c, n - 1); };
    std::remove_reference_t<decltype(l(i, i))> sums[columns];
    unrolled<columns>(0, [&](int c) {
      const int j = first + c;
      if (j >= n) return;
      if (i == j) inverse_diagonal[j] = root(pivot).inverse;
      group.sync();  // Row j and its pivot are written before the threads below read them.
      if (!writes || i <= j || i >= n) return;
      if (c == 0) {
        unrolled<columns>(0, [&](int d) { sums[d] = l(i, min(first + d, i)); });
        COVEY_UNROLL_BY(1)
        for (int done = 0; done < first; done += columns) {
          unrolled<columns>(0, [&](int k) {
            const auto own = -l(i, done + k);
            unrolled<columns>(0, [&](int d) {
              sums[d] = add_product(sums[d], own, conj(l(column(d), done + k)));
            });
          });
        }
      }
      unrolled<columns>(0, [&](int d) {
        if (d < c) sums[c] = add_product(sums[c], -sums[d], conj(l(j, first + d)));
      });
      l(i, j) = sums[c] = sums[c] * inverse_diagonal[j];
      pivot -= abs2(sums[c]);
    });
  }
  return pivot;
}

}  // namespace covey::kernels
