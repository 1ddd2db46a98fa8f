#include "python/calls.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "covey/device_buffer.h"
#include "lib/call/checked_call.h"
#include "lib/call/float_environment.h"
#include "lib/operations/registry.h"
#include "python/graphs.h"
#include "python/signals.h"

namespace covey::python {
namespace {

using detail::Access;
using detail::Argument;
using detail::Call;
using detail::Description;
using detail::Operand;
using detail::RegisteredFunction;
using detail::ScalarType;
using detail::Type;

nb::object lookup(const nb::dict& items, std::string_view name) {
  return items.get(nb::str(name.data(), name.size()), nb::none());
}

std::vector<detail::Option> options_of(const Description& description, const nb::dict& given) {
  std::vector<detail::Option> options;
  for (const auto& [name, type] : description.options) {
    const nb::object value = lookup(given, name);
    if (value.is_none()) continue;
    if (type == Type::flag) options.emplace_back(name, nb::cast<bool>(value));
    if (type == Type::integer) options.emplace_back(name, nb::cast<std::int64_t>(value));
    if (type == Type::real) options.emplace_back(name, nb::cast<double>(value));
    if (type == Type::scalar) options.emplace_back(name, nb::cast<std::complex<double>>(value));
  }
  return options;
}

/// Checks a call from its inputs' rows and columns alone. Returns each axis's length, by its
/// letter.
nb::dict lengths_of(const RegisteredFunction& function, ScalarType scalar, const nb::dict& inputs,
                    const nb::dict& given_options) {
  const Description& description = *function.description;
  std::vector<Argument> arguments;
  for (const Operand& operand : description.operands) {
    if (const nb::object shape = lookup(inputs, operand.name); !shape.is_none()) {
      const auto [rows, columns] = nb::cast<std::pair<std::int64_t, std::int64_t>>(shape);
      arguments.emplace_back(operand.name, View<const std::byte>{nullptr, 1, rows, columns});
    }
  }
  const detail::DefaultFloatEnvironment environment;
  const auto options = options_of(description, given_options);
  const detail::CheckedCall call({&description, 1}, scalar,
                                 {description.function, arguments, options});
  nb::dict lengths;
  for (const Operand& operand : description.operands) {
    for (const char axis : operand.axes) lengths[nb::str(&axis, 1)] = call.extent(axis);
  }
  return lengths;
}

/// A copy on the GPU of a dense argument in host memory, which then stands in for it.
class DeviceCopy {
 public:
  DeviceCopy(Argument& argument, Access access)
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): only an output is written.
      : host_(static_cast<std::byte*>(const_cast<void*>(argument.data)),
              argument.shape[0] * argument.shape[1] * argument.shape[2] * argument.element_bytes),
        copy_(host_.size()),
        is_output_(argument.is_output) {
    if (access != Access::write) copy_.upload(host_);
    argument.data = copy_.data();
  }

  void bring_back() const {
    if (is_output_) copy_.download(host_);
  }

 private:
  std::span<std::byte> host_;
  DeviceBuffer<std::byte> copy_;
  bool is_output_;
};

/// Makes the call without the GIL.
void run(const RegisteredFunction& function, const Executor& chosen, ScalarType scalar,
         const nb::dict& given_arrays, const nb::dict& given_options) {
  const Description& description = *function.description;
  std::vector<Array> arrays;
  std::vector<Argument> arguments;
  std::vector<Access> accesses;
  for (const Operand& operand : description.operands) {
    if (const nb::object array = lookup(given_arrays, operand.name); !array.is_none()) {
      arguments.push_back(argument_of(operand.name, arrays.emplace_back(nb::cast<Array>(array))));
      arguments.back().is_output = operand.access != Access::read;
      accesses.push_back(operand.access);
    }
  }
  const auto options = options_of(description, given_options);
  const Call call(description.function, arguments, options);

  if (chosen.route == Route::eigen || chosen.route == Route::cpu) {
    const Interruptible unlocked;
    detail::AnyExecutor host = Reference{};
    if (chosen.route == Route::cpu) host = Cpu{.threads = chosen.threads};
    function.submit(host, scalar, call);
    return;
  }

  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python knows a stream by its address.
  Cuda gpu{.stream = reinterpret_cast<CUstream_st*>(chosen.stream), .kernel = chosen.kernel};
  const std::size_t bytes = function.workspace_for(gpu, scalar, call);
  if (chosen.route == Route::cuda) {
    release_for_destroyed_graphs();
    const auto scratch =
        bytes > 0 ? nb::cast<nb::ndarray<>>(chosen.allocate(bytes)) : nb::ndarray<>();
    if (bytes > 0) gpu.workspace = {static_cast<std::byte*>(scratch.data()), bytes};
    const nb::gil_scoped_release unlocked;
    function.submit(gpu, scalar, call);
    return;
  }

  const nb::gil_scoped_release unlocked;
  const DeviceBuffer<std::byte> scratch(bytes);
  gpu.workspace = scratch;
  std::vector<DeviceCopy> copies;
  copies.reserve(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) copies.emplace_back(arguments[i], accesses[i]);
  function.submit(gpu, scalar, call);
  for (const DeviceCopy& copy : copies) copy.bring_back();
}

nb::list operands_of(const Description& description) {
  nb::list operands;
  for (const auto& [name, axes, access, type, is_optional, may_be] : description.operands)
    operands.append(nb::make_tuple(name, axes, type, is_optional, access != Access::write,
                                   access != Access::read));
  return operands;
}

nb::dict option_types_of(const Description& description) {
  nb::dict types;
  for (const auto& [name, type] : description.options) types[nb::cast(name)] = type;
  return types;
}

}  // namespace

Argument argument_of(std::string_view name, const Array& array) {
  Argument argument;
  argument.name = name;
  argument.data = array.data();
  argument.element_bytes = static_cast<std::int64_t>(array.itemsize());
  for (std::size_t axis = 0; axis < argument.shape.size(); ++axis) {
    argument.shape.at(axis) = static_cast<std::int64_t>(array.shape(axis));
    // CuPy divides a negative byte stride as if it were unsigned. Multiplying restores the sign.
    argument.strides.at(axis) =
        static_cast<std::int64_t>(array.stride(axis) * array.itemsize()) / argument.element_bytes;
  }
  return argument;
}

void bind_calls(nb::module_& module) {
  nb::enum_<ScalarType>(module, "ScalarType")
      .value("float32", ScalarType::float32)
      .value("float64", ScalarType::float64)
      .value("complex64", ScalarType::complex64)
      .value("complex128", ScalarType::complex128);
  nb::enum_<Type>(module, "Type")
      .value("scalar", Type::scalar)
      .value("real", Type::real)
      .value("complex", Type::complex)
      .value("integer", Type::integer)
      .value("flag", Type::flag);

  using Function = const RegisteredFunction&;
  nb::class_<RegisteredFunction>(module, "Function")
      .def_prop_ro("operands", [](Function f) { return operands_of(*f.description); })
      .def_prop_ro("options", [](Function f) { return option_types_of(*f.description); })
      .def_prop_ro("limits",
                   [](Function f) {
                     return std::pair(f.description->most_rows, f.description->most_columns);
                   })
      .def_prop_ro("optional_axis", [](Function f) { return f.description->optional_axis; })
      .def("lengths", lengths_of)
      .def("run", run);
  nb::dict functions;
  for (Function function : detail::registry()) functions[function.description->overload] = function;
  module.attr("functions") = functions;
}

}  // namespace covey::python
