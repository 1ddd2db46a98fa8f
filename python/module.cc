#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <cstdint>
#include <exception>
#include <string_view>

#include "covey/covey.h"
#include "lib/call/checks.h"
#include "python/batches.h"
#include "python/bindings.h"
#include "python/graphs.h"

namespace covey::python {
namespace {

namespace nb = nanobind;

/// The message without "covey::function: ", since that function is C++'s.
const char* cause_of(const Error& error) {
  return error.what() + std::string_view(error.what()).find(' ') + 1;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const DeviceError& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  } catch (const detail::ShapeError& error) {
    PyErr_SetString(nb::module_::import_("numpy.linalg").attr("LinAlgError").ptr(),
                    cause_of(error));
  } catch (const Error& error) {
    PyErr_SetString(PyExc_ValueError, cause_of(error));
  }
}

void bind(nb::module_& module) {
  // PyTorch and JAX keep what is registered with them past the interpreter's end.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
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
  nb::class_<Executor>(module, "Executor").def(nb::init<Route, Kernel, int>());

  bind_functions(module);
  bind_calls(module);
  bind_xla(module);
  bind_compare(module);
}

}  // namespace
}  // namespace covey::python

NB_MODULE(_core, module) { covey::python::bind(module); }
