#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <cstdint>
#include <exception>

#include "covey/covey.h"
#include "python/execute.h"
#include "python/graphs.h"
#include "python/operations.h"

namespace covey::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const DeviceError& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  } catch (const Error& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
}

void bind(nb::module_& module) {
  nb::register_exception_translator(translate);
  module.attr("max_rows") = detail::max_rows;
  module.attr("max_columns") = detail::max_columns;
  module.attr("version") = COVEY_VERSION;
  module.def("gpu_name", gpu_name);
  module.def("simd_name", simd_name);
  module.def("keep_for_graph", keep_for_graph, nb::arg("stream"), nb::arg("kept"));

  nb::enum_<Route>(module, "Route")
      .value("eigen", Route::eigen)
      .value("cpu", Route::cpu)
      .value("cuda", Route::cuda)
      .value("cuda_staged", Route::cuda_staged);
  nb::enum_<Kernel>(module, "Kernel")
      .value("auto", Kernel::automatic)
      .value("block", Kernel::block);
  nb::class_<Executor>(module, "Executor")
      .def(nb::init<Route, Kernel, int, std::uintptr_t, nb::object>(), nb::arg("route"),
           nb::arg("kernel"), nb::arg("threads") = 1, nb::arg("stream") = 0,
           nb::arg("allocate") = nb::none());

  bind_qr(module);
  bind_power(module);
  bind_eigh(module);
  bind_solvers(module);
  bind_compare(module);
}

}  // namespace
}  // namespace covey::python

NB_MODULE(_core, module) { covey::python::bind(module); }
