#pragma once

#include <span>

#include "covey/status.h"
#include "covey/view.h"
#include "lib/call/description.h"

namespace covey::detail {

/// A product with stored reflectors, as a back end sees it.
template <class T>
struct ApplyQProblem {
  static std::span<const Description> descriptions();
  static ApplyQProblem of(const CheckedCall& call);

  const CheckedCall* call;
  View<const T> reflectors;  ///< A column for each entry of `tau`.
  View<const T> tau;
  View<const T> c;  ///< Empty to form Q, as if it were the identity's first columns.
  View<T> product;
  View<Status> status;
  bool adjoint;
};

}  // namespace covey::detail
