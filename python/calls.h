// Calls of any operation, through the registry. Python allocates the outputs.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <string_view>

#include "covey/detail/call.h"
#include "covey/executor.h"
#include "lib/call/description.h"

namespace covey::python {

namespace nb = nanobind;

enum class Route : std::uint8_t {
  eigen,
  cpu,
  cuda,         ///< The arrays are on the current GPU.
  cuda_staged,  ///< The arrays are dense and on the host, and are copied to the GPU and back.
};

struct Executor {
  Route route;
  Kernel kernel;
  int threads;
  std::uintptr_t stream;
  /// For `Route::cuda`: returns an array of so many bytes from the pool of the caller's library,
  /// which will not hand them to another stream while this one's work is under way.
  nb::object allocate;
};

/// Python has given it three axes, and the dtype that the description asks for.
using Array = nb::ndarray<nb::ro, nb::ndim<3>>;

detail::Argument argument_of(std::string_view name, const Array& array);

void bind_calls(nb::module_& module);
void bind_compare(nb::module_& module);

}  // namespace covey::python
