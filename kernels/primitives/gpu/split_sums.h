// Sums several values over a team at once. Each round of shuffles halves the values that a lane is
// left with, so n sums take about n shuffles, and not n for each round.
#pragma once

#include "kernels/math/scalar.h"
#include "kernels/runtime/cuda/group.h"

namespace covey::kernels {

/// Sums the first 2 `Half` values with those of the lane that is `distance` away. The lower lane is
/// left with the first half's sums, and the upper with the second's.
template <int Half, Group W, class T>
COVEY_DEVICE void sum_and_split(W warp, T* values, int distance) {
  const bool is_upper = (warp.thread_rank() & distance) != 0;
  unrolled<Half>(0, [&](int i) {
    const T kept = select(is_upper, values[Half + i], values[i]);
    values[i] = kept + warp.swap(select(is_upper, values[i], values[Half + i]), distance);
  });
}

/// Returns to lane i of a team of `Width` the team's sum of value i mod `Count`, a power of two.
/// The values are overwritten.
template <int Count, int Width, int Left = Count, Group W, class T>
COVEY_DEVICE T split_sums(W warp, T* values) {
  if constexpr (Left > 1) {
    sum_and_split<Left / 2>(warp, values, Left / 2);
    return split_sums<Count, Width, Left / 2>(warp, values);
  } else {
    COVEY_UNROLL
    for (int distance = Count; distance < Width; distance *= 2)
      values[0] = Plus{}(values[0], warp.swap(values[0], distance));
    return values[0];
  }
}

}  // namespace covey::kernels
