#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <complex>
#include <string_view>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "lib/call/checked_call.h"
#include "python/calls.h"
#include "python/signals.h"

namespace covey::python {
namespace {

/// Returns the worst residual and the worst disagreement, each with its matrix. The arrays are A
/// and any b, on the host.
auto compare(const Executor& executor, const std::vector<Array>& arrays, std::string_view operation,
             bool upper, bool is_definite) {
  const Array& a = arrays.at(0);
  const Triangle triangle = upper ? Triangle::upper : Triangle::lower;
  Comparison found;
  const auto compare_if_of = [&]<class T>(T) {
    if (a.dtype() != nb::dtype<T>()) return;
    const View<const T> given = detail::typed_view<const T>(argument_of("a", a));
    const auto compare_on = [&](const auto& on) {
      if (operation == "qr") return compare_qr(on, given);
      if (operation == "power") return compare_power_iteration(on, given);
      if (operation == "svd") return compare_svd(on, given);
      if (operation == "eig") return compare_eig(on, given);
      if (operation == "eigh") return compare_eigh(on, given, triangle);
      return compare_solve(on, given, detail::typed_view<const T>(argument_of("b", arrays.at(1))),
                           is_definite ? Assume::positive_definite : Assume::general, triangle);
    };
    const Interruptible unlocked;
    if (executor.route == Route::eigen) {
      found = compare_on(Reference{});
    } else {
      found = executor.route == Route::cpu ? compare_on(Cpu{.threads = executor.threads})
                                           : compare_on(Cuda{.kernel = executor.kernel});
    }
  };
  compare_if_of(float{});
  compare_if_of(double{});
  compare_if_of(std::complex<float>{});
  compare_if_of(std::complex<double>{});
  return std::pair(std::pair(found.residual.ratio, found.residual.matrix),
                   std::pair(found.disagreement.ratio, found.disagreement.matrix));
}

}  // namespace

void bind_compare(nb::module_& module) {
  using nb::arg;
  module.def("compare", compare, arg("executor"), arg("arrays"), arg("operation"), arg("upper"),
             arg("is_definite"));
}

}  // namespace covey::python
