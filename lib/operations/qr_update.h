#pragma once

#include <span>

#include "covey/detail/scalar_types.h"
#include "covey/status.h"
#include "covey/view.h"
#include "lib/call/description.h"

namespace covey::detail {

/// A QR update as a back end sees it.
template <class T>
struct QrUpdateProblem {
  static std::span<const Description> descriptions();
  static QrUpdateProblem of(const CheckedCall& call);

  const CheckedCall* call;
  View<const T> rows;
  View<const T> old;  ///< R before the update.
  View<T> r;
  View<Status> status;
  /// weight + weight_error is sqrt(forget). A rounded weight alone would make the same error in
  /// every frame, and those errors add up over the 1 / (1 - forget) frames that R remembers.
  Real<T> weight;
  Real<T> weight_error;
  /// If not, all of `r` is written: zeros below the diagonal, and the old triangle if it is
  /// flagged.
  bool in_place;

  /// Whether R dies away in silence. Once subnormal, its entries would stop shrinking one by one,
  /// and leave a triangle of rounding errors that looks sound. So where a new diagonal entry is
  /// subnormal, it and every other subnormal entry of its row become zero.
  COVEY_HOST_DEVICE bool fades() const { return weight > 0 && (weight < 1 || weight_error < 0); }

  /// The rows that are stacked under the triangle.
  COVEY_HOST_DEVICE View<const T> dense() const { return rows; }
};

}  // namespace covey::detail
