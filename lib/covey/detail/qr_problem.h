#pragma once

#include <array>
#include <cstdint>

#include "covey/detail/arguments.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey::detail {

/// Every form of QR, as a back end sees it. An output that is not wanted is empty.
template <class T>
struct QrProblem {
  const char* function;
  View<const T> a;
  View<T> q{};
  View<T> r;
  View<T> tau{};
  View<std::int32_t> pivots{};
  View<Status> status;
  /// `r` is `a`, and keeps the reflectors below its diagonal.
  bool in_place = false;
  bool positive_diagonal = false;

  std::array<Argument, 6> arguments() const {
    return {{{"a", in_place ? View<const T>{} : a},
             {"q", q},
             {in_place ? "a" : "r", r},
             {"tau", tau},
             {"pivots", pivots},
             {"status", status}}};
  }
};

}  // namespace covey::detail
