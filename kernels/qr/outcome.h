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

/// The worst that one thread has seen of the inputs and of the results.
template <class R>
struct Extremes {
  Magnitude of_input = 0;
  Magnitude of_output = 0;
  bool deficient = false;

  /// The verdict of the `lanes` threads that share a matrix. All threads call it.
  template <Group G>
  COVEY_DEVICE Status status(G group, int lanes) const {
    // A cause outranks its effects, and has the lower number.
    static_assert(Status::non_finite < Status::rank_deficient &&
                  Status::rank_deficient < Status::overflow);
    constexpr int none = static_cast<int>(Status::overflow) + 1;
    int own = none;
    if (!is_finite<R>(of_output)) own = static_cast<int>(Status::overflow);
    if (deficient) own = static_cast<int>(Status::rank_deficient);
    if (!is_finite<R>(of_input)) own = static_cast<int>(Status::non_finite);
    const int first = reduce(group, lanes, own, [](int a, int b) { return min(a, b); });
    return first == none ? Status::ok : static_cast<Status>(first);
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
  if (problem.in_place) {
    store(group, factors, r);
  } else if (problem.positive_diagonal) {
    for_each_entry(group, r, factors, [&](T& global, const T& local, int i, int j) {
      global = i <= j ? local * sign_of((&local)[(i - j) * factors.leading]) : zero(local);
    });
  } else {
    for_each_entry(group, r, factors, [&](T& global, const T& local, int i, int j) {
      global = i <= j ? local : zero(local);
    });
  }
}

}  // namespace covey::kernels
