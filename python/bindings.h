// The parts of the extension.
#pragma once

#include <nanobind/nanobind.h>

namespace covey::python {

void bind_calls(nanobind::module_& module);
void bind_compare(nanobind::module_& module);
void bind_functions(nanobind::module_& module);
void bind_xla(nanobind::module_& module);

}  // namespace covey::python
