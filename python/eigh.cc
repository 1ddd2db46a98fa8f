#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>

#include <cstdint>
#include <optional>

#include "covey/covey.h"
#include "python/execute.h"
#include "python/operations.h"
#include "python/views.h"

namespace covey::python {
namespace {

/// `eigenvalues` has the length of the selection. A `b` or `eigenvectors` with no rows is left out.
void solve(const Executor& executor, const Input& a, const Input& b, const Output& eigenvalues,
           const Output& eigenvectors, const Output& status, bool upper, bool from_top,
           double loading, std::optional<int> phase_reference) {
  with_scalar_of(a, [&]<class T>() {
    const auto call = [&](const auto& on, auto given, auto metric, auto values, auto vectors,
                          auto flags) {
      const EighOptions<T> options{
          .triangle = upper ? Triangle::upper : Triangle::lower,
          .select = from_top ? largest(values.rows) : smallest(values.rows),
          .b = if_given(metric),
          .loading = metric.rows > 0 ? loading : 0,
          .phase_reference = phase_reference};
      vectors.rows > 0 ? eigh(on, given, values, vectors, flags, options)
                       : eigvalsh(on, given, values, flags, options);
    };
    execute(executor, call, view_of<T>(a), view_of<T>(b), view_of<Real<T>>(eigenvalues),
            view_of<T>(eigenvectors), view_of<Status, std::int32_t>(status));
  });
}

}  // namespace

void bind_eigh(nb::module_& module) {
  using nb::arg;
  module.def("eigh", solve, arg("executor"), arg("a"), arg("b"), arg("eigenvalues"),
             arg("eigenvectors"), arg("status"), arg("upper"), arg("from_top"), arg("loading"),
             arg("phase_reference").none());
}

}  // namespace covey::python
