#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include <string_view>
#include <utility>

#include "covey/covey.h"
#include "python/execute.h"
#include "python/operations.h"
#include "python/views.h"

namespace covey::python {
namespace {

/// Returns the worst residual and the worst disagreement, each with its matrix. `a` is on the host.
auto compare(const Executor& executor, const Input& a, std::string_view operation, bool upper) {
  Comparison found;
  with_scalar_of(a, [&]<class T>() {
    const View<const T> given = view_of<T>(a);
    const auto compare_on = [&](const auto& on) {
      if (operation == "qr") return compare_qr(on, given);
      if (operation == "power") return compare_power_iteration(on, given);
      return compare_eigh(on, given, upper ? Triangle::upper : Triangle::lower);
    };
    const Interruptible unlocked;
    if (executor.route == Route::eigen) {
      found = compare_on(Reference{});
    } else {
      found = executor.route == Route::cpu ? compare_on(Cpu{.threads = executor.threads})
                                           : compare_on(Cuda{.kernel = executor.kernel});
    }
  });
  return std::pair(std::pair(found.residual.ratio, found.residual.matrix),
                   std::pair(found.disagreement.ratio, found.disagreement.matrix));
}

}  // namespace

void bind_compare(nb::module_& module) {
  using nb::arg;
  module.def("compare", compare, arg("executor"), arg("a"), arg("operation"), arg("upper"));
}

}  // namespace covey::python
