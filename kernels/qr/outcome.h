// What both tiers of QR share: how a matrix earns its status, and how its factors are stored.
#pragma once

#include <cstdint>

#include "covey/status.h"
#include "covey/view.h"
#include "kernels/group/group.h"
#include "kernels/group/transfer.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// Columns are scaled well above 1, which leaves more of the range to their small entries.
template <class R>
COVEY_DEVICE Scaling<R> column_scaling(Magnitude size) {
  return Scaling<R>(size, Format<R>::headroom);
}

/// The largest entries that one thread has seen of A and of R.
template <class R>
struct Extremes {
  Magnitude of_a = 0;
  Magnitude of_r = 0;

  /// The verdict of the `lanes` threads that share a matrix. All threads call it.
  template <Group G>
  COVEY_DEVICE Status status(G group, int lanes) const {
    // Bad input outranks the bad R that it leads to.
    const int own_faults = is_finite<R>(of_a) ? static_cast<int>(!is_finite<R>(of_r)) : 2;
    const int faults = reduce(group, lanes, own_faults, Max{});
    if (faults == 2) return Status::non_finite;
    return faults == 1 ? Status::overflow : Status::ok;
  }
};

/// Stores tiles that are in LAPACK's format: whole, or with zeros in place of the reflectors.
template <Group G, class T, int Matrices, int Abreast>
COVEY_DEVICE void store_r(G group, Stack<T, Matrices, Abreast> factors, View<T> r,
                          bool with_reflectors) {
  for_each_entry(group, r, factors, [&](T& global, const T& local, int i, int j) {
    // x - x is 0, except in a flagged matrix, where it is NaN as it should be.
    global =
        with_reflectors || i <= j ? local : local - local;  // NOLINT(misc-redundant-expression)
  });
}

}  // namespace covey::kernels
