#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <complex>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "python/batches.h"
#include "python/bindings.h"
#include "python/signals.h"

namespace covey::python {
namespace {

namespace nb = nanobind;

using Array = nb::ndarray<nb::ro, nb::ndim<3>, nb::c_contig>;

template <class T>
View<const T> view_of(const Array& array) {
  const std::int64_t* const shape = array.shape_ptr();
  return row_major(static_cast<const T*>(array.data()), shape[0], shape[1], shape[2]);
}

template <class T, class On>
Comparison compare_by_name(const On& on, const std::vector<Array>& arrays,
                           std::string_view operation, Triangle triangle, Assume assume) {
  const View<const T> a = view_of<T>(arrays.at(0));
  if (operation == "qr") return compare_qr(on, a);
  if (operation == "power") return compare_power_iteration(on, a);
  if (operation == "svd") return compare_svd(on, a);
  if (operation == "eig") return compare_eig(on, a);
  if (operation == "eigh") return compare_eigh(on, a, triangle);
  return compare_solve(on, a, view_of<T>(arrays.at(1)), assume, triangle);
}

/// Returns the worst residual and the worst disagreement, each with its matrix. The arrays are A
/// and any b, on the host.
auto compare(const Executor& executor, const std::vector<Array>& arrays, std::string_view operation,
             bool upper, bool is_definite) {
  const Array& a = arrays.at(0);
  const Triangle triangle = upper ? Triangle::upper : Triangle::lower;
  const Assume assume = is_definite ? Assume::positive_definite : Assume::general;
  const int threads = executor.threads > 0 ? executor.threads : usable_processors();
  Comparison found;
  const auto compare_if_of = [&]<class T>(T) {
    if (a.dtype() != nb::dtype<T>()) return;
    const auto compare_on = [&](const auto& on) {
      return compare_by_name<T>(on, arrays, operation, triangle, assume);
    };
    const Interruptible unlocked;
    if (executor.route == Route::eigen) {
      found = compare_on(Reference{});
    } else {
      found = executor.route == Route::cpu ? compare_on(Cpu{.threads = threads})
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
