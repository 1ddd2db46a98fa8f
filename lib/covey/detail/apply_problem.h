#pragma once

#include <array>

#include "covey/detail/arguments.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey::detail {

/// A product with stored reflectors, as a back end sees it.
template <class T>
struct ApplyProblem {
  const char* function;
  View<const T> reflectors;  ///< A column for each entry of `tau`.
  View<const T> tau;
  View<const T> c;  ///< Empty to form Q, as if it were the identity's first columns.
  View<T> product;
  View<Status> status;
  bool adjoint;

  std::array<Argument, 5> arguments() const {
    const bool in_place = identical({"c", c}, {"product", product});
    return {{{"factors", reflectors},
             {"tau", tau},
             {"c", in_place ? View<const T>{} : c},
             {c.columns > 0 ? "product" : "q", product},
             {"status", status}}};
  }
};

}  // namespace covey::detail
