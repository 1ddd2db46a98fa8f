// Diagonal loading: a share of the mean magnitude of a matrix's diagonal, added to that diagonal.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/scaling.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "lib/call/loading.h"

namespace covey::kernels {

/// NaN for one that is negative.
template <class R>
COVEY_DEVICE R loading_of(const detail::Loading<R>& loading, std::int64_t matrix) {
  if (loading.of_each.rows == 0) return loading.of_all;
  const R own = loading.of_each(matrix);
  return own < 0 ? not_a_number<R>() : own;
}

/// What is added. It is held as a number and an exponent, since it may be beyond the type's range.
template <class R>
struct DiagonalLoad {
  /// `for_each(visit)` calls `visit(entry)` for this thread's share of the n diagonal entries.
  /// `reduce(value, combine)` combines a value over the threads.
  template <class ForEach, class Reduce>
  COVEY_DEVICE static DiagonalLoad of(R loading, int n, ForEach for_each, Reduce reduce) {
    Magnitude peak = 0;
    for_each([&](auto entry) { peak = max(peak, magnitude(entry)); });
    const int unit = exponent<R>(reduce(peak, Max{})) + 2;
    R sum = 0;
    for_each([&](auto entry) {
      const auto scaled = kernels::times_power_of_two(entry, -unit);
      sum += is_complex<decltype(entry)> ? std::sqrt(abs2(scaled)) : abs(real(scaled));
    });
    return {loading * (reduce(sum, Plus{}) / static_cast<R>(n)), unit};
  }

  template <Group G, class ForEach>
  COVEY_DEVICE static DiagonalLoad of(Subgroup<G> group, R loading, int n, ForEach for_each) {
    return of(loading, n, for_each,
              [&](auto value, auto combine) { return group.reduce(value, combine); });
  }

  /// The exponent of a diagonal entry once it is loaded, given its `own`.
  COVEY_DEVICE int loaded_exponent(int own) const {
    return number == 0 ? own : max(own, exponent<R>(magnitude(number)) + unit);
  }

  /// The exponent by which to divide the row and column of a Hermitian matrix's diagonal entry.
  COVEY_DEVICE int row_exponent(R diagonal) const {
    return min(loaded_exponent(exponent<R>(magnitude(diagonal))) / 2, Format<R>::bias - 1);
  }

  COVEY_DEVICE R times_power_of_two(int e) const { return std::ldexp(number, unit + e); }

  R number = 0;
  int unit = 0;
};

}  // namespace covey::kernels
