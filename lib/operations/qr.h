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
  /// `r` is `a`, and keeps the reflectors below its diagonal.
  bool in_place = false;
  bool positive_diagonal = false;
};

}  // namespace covey::detail
