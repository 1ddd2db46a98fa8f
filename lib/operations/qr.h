#pragma once

#include <cstdint>
#include <span>

#include "covey/status.h"
#include "covey/view.h"
#include "lib/call/description.h"

namespace covey::detail {

/// Every form of QR, as a back end sees it. An output that is not wanted is empty.
template <class T>
struct QrProblem {
  static std::span<const Description> descriptions();
  static QrProblem of(const CheckedCall& call);

  const CheckedCall* call;
  View<const T> a;
  View<T> q{};
  View<T> r;
  View<T> tau{};
  View<std::int32_t> pivots{};
  View<Status> status;
  /// `r` is as large as `a`, which it may be, and keeps the reflectors below its diagonal.
  bool keeps_reflectors = false;
  bool positive_diagonal = false;

  COVEY_HOST_DEVICE bool is_r_alone() const { return !keeps_reflectors && q.columns == 0; }
  /// The rows that may be streamed, under the name that every such problem has for them.
  View<const T> dense() const { return a; }
};

}  // namespace covey::detail
