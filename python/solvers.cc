#include <nanobind/nanobind.h>

#include <cstdint>

#include "covey/covey.h"
#include "python/execute.h"
#include "python/operations.h"
#include "python/views.h"

namespace covey::python {
namespace {

/// `ridges` has no rows where `ridge` serves all, and `residual_norms` none in a Gram solve.
void solve(const Executor& executor, const Input& a, const Input& b, const Input& ridges,
           const Output& x, const Output& residual_norms, const Output& status, double ridge,
           bool gram) {
  with_scalar_of(a, [&]<class T>() {
    const auto call = [&](const auto& on, auto matrix, auto given, auto each, auto solution,
                          auto norms, auto flags) {
      const LstsqOptions<T> options{ridge, if_given(each)};
      gram ? gram_solve(on, matrix, given, solution, flags, options)
           : lstsq(on, matrix, given, solution, norms, flags, options);
    };
    using R = Real<T>;
    execute(executor, call, view_of<T>(a), view_of<T>(b), view_of<R>(ridges), view_of<T>(x),
            view_of<R>(residual_norms), view_of<Status, std::int32_t>(status));
  });
}

void update(const Executor& executor, const Input& rows, const Output& r, const Output& status,
            double forget) {
  with_scalar_of(rows, [&]<class T>() {
    execute(
        executor, [&](const auto&... arguments) { qr_update(arguments..., {forget}); },
        view_of<T>(rows), InPlace<T>{view_of<T>(r)}, view_of<Status, std::int32_t>(status));
  });
}

}  // namespace

void bind_solvers(nb::module_& module) {
  using nb::arg;
  module.def("solve", solve, arg("executor"), arg("a"), arg("b"), arg("ridges"), arg("x"),
             arg("residual_norms"), arg("status"), arg("ridge"), arg("gram"));
  module.def("qr_update", update, arg("executor"), arg("rows"), arg("r"), arg("status"),
             arg("forget"));
}

}  // namespace covey::python
