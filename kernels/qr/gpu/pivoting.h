// Householder QR of a tile with column pivoting, as in LAPACK's geqp3.
//
// The norms are summed afresh at every step. That costs a third more than the update, and unlike
// downdating it cannot cancel.
#pragma once

#include <cstdint>

#include "kernels/math/scaling.h"
#include "kernels/primitives/gpu/reflector_in_memory.h"
#include "kernels/runtime/cuda/group.h"
#include "kernels/runtime/cuda/team.h"

namespace covey::kernels {

/// A column's squared norm at the caller's scale, which may be beyond the type's range.
template <class R>
struct PivotCandidate {
  R fraction;
  int exponent;
  int column;

  COVEY_DEVICE static PivotCandidate zero(int j) { return {0, -8 * Format<R>::bias, j}; }

  COVEY_DEVICE static PivotCandidate of(int j, R scaled_norm2, Scaling<R> scaling) {
    PivotCandidate candidate = zero(j);
    // A norm that a reflector would drop counts as zero, and its column is cleared when chosen.
    if (scaled_norm2 >= Format<R>::least_square && is_finite<R>(magnitude(scaled_norm2))) {
      const int own = kernels::exponent<R>(magnitude(scaled_norm2));
      candidate.fraction = scaled_norm2 * power_of_two<R>(-own);
      candidate.exponent = own - 2 * scaling.shift();
    }
    return candidate;
  }

  /// Ties go to the first column.
  COVEY_DEVICE friend bool operator<(const PivotCandidate& a, const PivotCandidate& b) {
    const bool by_fraction =
        a.fraction == b.fraction ? a.column > b.column : a.fraction < b.fraction;
    return a.exponent == b.exponent ? by_fraction : a.exponent < b.exponent;
  }
};

/// One entry for each column. `order` is null where there is no pivoting.
template <class R>
struct Pivots {
  R* norms2;
  std::int32_t* order;
};

/// One warp moves the column with the largest norm below row k to place k.
template <Group W, class T>
COVEY_DEVICE void bring_pivot(W warp, Tile<T> a, int k, Scaling<Real<T>>* scalings,
                              Pivots<Real<T>> pivots) {
  using Candidate = PivotCandidate<Real<T>>;
  Candidate best = Candidate::zero(k);
  for (int j = k + warp.thread_rank(); j < a.columns; j += warp_size)
    best = max(best, Candidate::of(j, pivots.norms2[j], scalings[j]));
  best = warp.reduce(warp_size, best, Max{});
  const int chosen = best.column;
  for (int i = warp.thread_rank(); i < a.rows; i += warp_size) {
    exchange(a(i, k), a(i, chosen));
    if (best.fraction == 0 && i >= k) a(i, k) = 0;
  }
  warp.sync();  // The scalings are read before two change places, and the column has moved.
  if (warp.thread_rank() == 0) {
    exchange(scalings[k], scalings[chosen]);
    exchange(pivots.order[k], pivots.order[chosen]);
  }
}

/// As `triangularise`. The scalings move with their columns.
template <Group G, class T>
COVEY_DEVICE void triangularise_with_pivoting(G group, int width, Tile<T> a, T* tau,
                                              Scaling<Real<T>>* scalings, Pivots<Real<T>> pivots) {
  for (int j = group.thread_rank(); j < a.columns; j += group.size()) pivots.order[j] = j;
  for (int k = 0; k < min(a.rows, a.columns); ++k) {
    // Each lane sums the very entries that it has just scaled or updated.
    for_each_column(group, width, a.rows - k, a.columns - k, [&](int j, RowRange range) {
      Real<T> norm2 = 0;
      range.for_each_row(0, [&](int i) { norm2 = add_abs2(norm2, a(k + i, k + j)); });
      norm2 = team_sum(group, width, norm2);
      if (range.leads()) pivots.norms2[k + j] = norm2;
    });
    group.sync();  // Every column is final, and its norm written, before one is chosen and moved.
    if (group.thread_rank() < warp_size) {
      bring_pivot(group.warp(), a, k, scalings, pivots);
      make_reflector(group.warp(), &a(k, k), a.rows - k, tau[k]);
    }
    group.sync();  // The columns have moved, and the reflector is written, before it is applied.
    apply_reflector(group, width, &a(k, k), conj(tau[k]), a.corner(k, k + 1));
  }
}

}  // namespace covey::kernels
