// The scale of a b that is to be solved with R^H. Its row i scales with R's column i, and then all
// of it by the power of two that brings it to the size of those columns.
#pragma once

#include "kernels/math/scaling.h"
#include "kernels/runtime/cuda/group.h"

namespace covey::kernels {

template <class R>
struct AdjointScale {
  /// `shift` is that of the entry's column of R.
  template <class T>
  COVEY_DEVICE void see(T entry, int shift) {
    peak = max(peak, magnitude(entry));
    if (!is_zero(entry)) largest = max(largest, exponent<R>(magnitude(entry)) + shift);
  }

  /// Combines what a team of `width` lanes has seen.
  template <Group G>
  COVEY_DEVICE void share(G group, int width) {
    largest = group.warp().reduce(width, largest, Max{});
  }

  COVEY_DEVICE int shift() const { return Format<R>::headroom - largest; }

  Magnitude peak = 0;
  int largest = -4 * Format<R>::bias;
};

}  // namespace covey::kernels
