#include <nanobind/nanobind.h>

#include <cstdint>

#include "covey/covey.h"
#include "python/execute.h"
#include "python/operations.h"
#include "python/views.h"

namespace covey::python {

void bind_qr(nb::module_& module) {
  module.def("qr", [](const Executor& executor, const Input& a, const Output& q, const Output& r,
                      const Output& status) {
    with_scalar_of(a, [&]<class T>() {
      execute(
          executor, [](const auto&... arguments) { qr(arguments...); }, view_of<T>(a),
          view_of<T>(q), view_of<T>(r), view_of<Status, std::int32_t>(status));
    });
  });

  module.def("qr_r",
             [](const Executor& executor, const Input& a, const Output& r, const Output& status) {
               with_scalar_of(a, [&]<class T>() {
                 execute(
                     executor, [](const auto&... arguments) { qr_r(arguments...); }, view_of<T>(a),
                     view_of<T>(r), view_of<Status, std::int32_t>(status));
               });
             });

  module.def("qr_in_place", [](const Executor& executor, const Output& a, const Output& tau,
                               const Output& status) {
    with_scalar_of(a, [&]<class T>() {
      execute(
          executor, [](const auto&... arguments) { qr_in_place(arguments...); },
          InPlace<T>{view_of<T>(a)}, view_of<T>(tau), view_of<Status, std::int32_t>(status));
    });
  });
}

}  // namespace covey::python
