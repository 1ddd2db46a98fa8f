// Putting a matrix's rows or columns in order, and telling whether they need it.
#pragma once

#include "kernels/eigh/gpu/tridiagonal.h"
#include "kernels/eigh/grading.h"
#include "kernels/math/scaling.h"
#include "kernels/primitives/gpu/sorted_index.h"
#include "kernels/runtime/cuda/subgroup.h"

namespace covey::kernels {

/// One thread moves entry `source(k)` of x to place k, for every k, or back if `Undoes`.
template <bool Undoes = false, class T, class Source>
COVEY_DEVICE void permute(T* x, int stride, int n, Source source) {
  COVEY_UNROLL_BY(1)
  for (int step = 0; step < n; ++step) {
    const int k = Undoes ? n - 1 - step : step;
    // An entry from before k has been exchanged for another, perhaps more than once.
    int from = source(k);
    while (from < k) from = source(from);
    exchange(x[k * stride], x[from * stride]);
  }
}

/// Whether the diagonal `entry(i)` is wide, as `wide_diagonal_exponent` defines. Each warp reads
/// all of it, which is cheaper than a barrier.
template <Group G, class Entry>
COVEY_DEVICE bool has_wide_diagonal(Subgroup<G> group, int n, Entry entry) {
  using R = decltype(entry(0));
  // As unsigned numbers, the bits of a negative entry lie above those of Inf.
  Magnitude largest = 0;
  Magnitude least_negated = 0;
  const auto note = [&](int i) {
    const Magnitude bits = leading_bits(entry(i) + R{0});  // The sum turns -0 into 0.
    largest = max(largest, bits);
    least_negated = max(least_negated, 0 - bits);
  };
  const int lane = group.thread_rank() % warp_size;
  if (lane < n) note(lane);
  COVEY_UNROLL_BY(1)
  for (int i = lane + warp_size; group.size() > warp_size && i < n; i += warp_size) note(i);

  const int width = min(group.size(), warp_size);
  largest = group.warp().reduce(width, largest, Max{});
  const Magnitude spread = largest + group.warp().reduce(width, least_negated, Max{});
  return is_finite<R>(largest) && spread > Magnitude{wide_diagonal_exponent<R>}
                                               << Format<R>::exponent_shift;
}

}  // namespace covey::kernels
