#pragma once

#include <array>

#include "covey/detail/arguments.h"
#include "covey/detail/scalar_types.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey::detail {

/// A QR update as a back end sees it.
template <class T>
struct UpdateProblem {
  const char* function;
  View<const T> rows;
  View<T> r;
  View<Status> status;
  /// Their sum is sqrt(forget). Alone, the first would make the same rounding error in every
  /// frame, and those add up over the whole memory.
  Real<T> weight;
  Real<T> weight_error;

  /// Whether R dies away in silence. Once subnormal, its entries would stop shrinking one by one,
  /// and leave a triangle of rounding errors that looks sound. So where a new diagonal entry is
  /// subnormal, it and every other subnormal entry of its row become zero.
  COVEY_HOST_DEVICE bool fades() const { return weight > 0 && (weight < 1 || weight_error < 0); }

  /// What is stacked under the triangle.
  COVEY_HOST_DEVICE View<const T> dense() const { return rows; }

  std::array<Argument, 3> arguments() const {
    return {{{"rows", rows}, {"r", r}, {"status", status}}};
  }
};

}  // namespace covey::detail
