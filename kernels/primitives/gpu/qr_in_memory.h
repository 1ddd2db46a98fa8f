// Householder QR of a tile, in place, at any size, as in LAPACK's geqr2 and ung2r. Teams of `width`
// lanes take a column each.
#pragma once

#include "kernels/primitives/gpu/column_scaling.h"
#include "kernels/primitives/gpu/reflector_in_memory.h"

namespace covey::kernels {

/// Overwrites scaled columns with R and the reflectors. The first warp updates column k + 1, and
/// goes on to make its reflector while the others finish, which saves a barrier per step. The
/// caller needs no barrier before if the first warp was the last to write column 0.
template <Group G, class T>
COVEY_DEVICE void triangularise(G group, int width, Tile<T> a, T* tau) {
  for (int k = 0; k < min(a.rows, a.columns); ++k) {
    if (group.thread_rank() < warp_size) {
      group.warp().sync();  // One team has updated column k before the whole warp reads it.
      make_reflector(group.warp(), &a(k, k), a.rows - k, tau[k]);
    }
    group.sync();  // The reflector is written, and the last one applied, before this one is.
    apply_reflector(group, width, &a(k, k), conj(tau[k]), a.corner(k, k + 1));
  }
}

/// The same for a matrix in global memory, where writes are what costs. Its columns pass through
/// `buffer` in shared memory, and are written back once. `buffer` may have no columns.
template <Group G, class T>
COVEY_DEVICE void triangularise(G group, int width, Tile<T> a, T* tau, Tile<T> buffer) {
  if (buffer.columns == 0) {
    triangularise(group, width, a, tau);
    return;
  }
  for (int first = 0; first < a.columns; first += buffer.columns) {
    const Tile<T> global = a.corner(0, first).first_columns(buffer.columns);
    const Tile<T> panel = buffer.first_columns(global.columns);
    // A thread takes the places that it has just scaled, or has just written back.
    assign(group, width, panel, [&](int i, int j) { return global(i, j); });
    group.sync();  // The columns have arrived before they pass to other teams.
    apply_reflectors<true>(group, a.first_columns(first), tau, panel);
    if (first < a.rows) triangularise(group, width, panel.corner(first, 0), tau + first);
    group.sync();  // The panel is final before other threads read it.
    assign(group, width, global, [&](int i, int j) { return panel(i, j); });
  }
}

/// Sets `q` to the columns from `first` on of the product of the reflectors in `factors`.
/// The caller needs a barrier after.
template <Group G, class T>
COVEY_DEVICE void form_q(G group, int width, Tile<T> factors, const T* tau, int first, Tile<T> q,
                         bool positive_diagonal) {
  assign(group, width, q, [&](int i, int j) {
    if (i != first + j) return Real<T>{0};
    return positive_diagonal && i < factors.columns ? sign_of(factors(i, i)) : 1;
  });
  group.sync();  // The columns are written before they pass to other teams.
  // Later reflectors would meet only zeros in these columns.
  apply_reflectors<false>(group, factors.first_columns(first + q.columns), tau, q);
}

}  // namespace covey::kernels
