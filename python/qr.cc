#include <nanobind/nanobind.h>

#include <cstdint>

#include "covey/covey.h"
#include "python/execute.h"
#include "python/operations.h"
#include "python/views.h"

namespace covey::python {
namespace {

/// `pivots` has no rows where there is no pivoting, and `q` no columns where only R is wanted.
void factor(const Executor& executor, const Input& a, const Output& q, const Output& r,
            const Output& pivots, const Output& status, bool positive_diagonal) {
  with_scalar_of(a, [&]<class T>() {
    const auto call = [&](const auto& on, auto given, auto basis, auto triangle, auto order,
                          auto flags) {
      const QrOptions options{positive_diagonal, if_given(order)};
      basis.columns > 0 ? qr(on, given, basis, triangle, flags, options)
                        : qr_r(on, given, triangle, flags, options);
    };
    execute(executor, call, view_of<T>(a), view_of<T>(q), view_of<T>(r),
            view_of<std::int32_t>(pivots), view_of<Status, std::int32_t>(status));
  });
}

void factor_in_place(const Executor& executor, const Output& a, const Output& tau,
                     const Output& pivots, const Output& status) {
  with_scalar_of(a, [&]<class T>() {
    const auto call = [](const auto& on, auto packed, auto coefficients, auto order, auto flags) {
      qr_in_place(on, packed, coefficients, flags, {.pivots = if_given(order)});
    };
    execute(executor, call, InPlace<T>{view_of<T>(a)}, view_of<T>(tau),
            view_of<std::int32_t>(pivots), view_of<Status, std::int32_t>(status));
  });
}

}  // namespace

void bind_qr(nb::module_& module) {
  using nb::arg;
  module.def("qr", factor, arg("executor"), arg("a"), arg("q"), arg("r"), arg("pivots"),
             arg("status"), arg("positive_diagonal"));
  module.def("qr_in_place", factor_in_place);
}

}  // namespace covey::python
