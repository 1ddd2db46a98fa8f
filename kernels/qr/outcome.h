// What both tiers of QR share: how a matrix earns its status, and how its factors are stored.
#pragma once

#include <cmath>
#include <cstdint>

#include "covey/detail/qr_problem.h"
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

/// The largest entries that one thread has seen of the inputs and of the results.
template <class R>
struct Extremes {
  Magnitude of_input = 0;
  Magnitude of_output = 0;

  /// The verdict of the `lanes` threads that share a matrix. All threads call it.
  template <Group G>
  COVEY_DEVICE Status status(G group, int lanes) const {
    // Bad input outranks the bad result that it leads to.
    const int own_faults = is_finite<R>(of_input) ? static_cast<int>(!is_finite<R>(of_output)) : 2;
    const int faults = reduce(group, lanes, own_faults, Max{});
    if (faults == 2) return Status::non_finite;
    return faults == 1 ? Status::overflow : Status::ok;
  }
};

/// What R's row and Q's column are multiplied by, to make an entry of the diagonal positive.
template <class T>
COVEY_DEVICE Real<T> sign_of(T diagonal) {
  return std::copysign(Real<T>{1}, real(diagonal));
}

/// Stores tiles that are in LAPACK's format: whole, or with zeros in place of the reflectors.
template <Group G, class T, int Matrices, int Abreast>
COVEY_DEVICE void store_r(G group, Stack<T, Matrices, Abreast> factors, View<T> r,
                          const detail::QrProblem<T>& problem) {
  // x - x is 0, except in a flagged matrix, where it is NaN as it should be.
  const auto zero = [](T x) { return x - x; };  // NOLINT(misc-redundant-expression)
  if (problem.positive_diagonal) {
    for_each_entry(group, r, factors, [&](T& global, const T& local, int i, int j) {
      global = i <= j ? local * sign_of((&local)[(i - j) * factors.leading]) : zero(local);
    });
  } else {
    for_each_entry(group, r, factors, [&](T& global, const T& local, int i, int j) {
      global = problem.in_place || i <= j ? local : zero(local);
    });
  }
}

}  // namespace covey::kernels
