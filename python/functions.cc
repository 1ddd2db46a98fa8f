#include "python/functions.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/call/checked_call.h"
#include "lib/call/float_environment.h"
#include "python/bindings.h"

namespace covey::python {
namespace {

using detail::Access;
using detail::Description;
using detail::Operand;
using detail::ScalarType;
using detail::Type;

nb::object interned(std::string_view name) {
  return nb::steal(PyUnicode_InternFromString(std::string(name).c_str()));
}

bool is_exactly(nb::handle value, PyTypeObject& type) { return Py_IS_TYPE(value.ptr(), &type); }

bool is_of(Type type, nb::handle value, ScalarType scalar) {
  if (type == Type::flag) return is_exactly(value, PyBool_Type);
  if (type == Type::integer) return is_exactly(value, PyLong_Type);
  const bool may_be_complex = type == Type::scalar && scalar >= ScalarType::complex64;
  return is_real_number(value) || (may_be_complex && is_exactly(value, PyComplex_Type));
}

template <class Number>
bool append_as(std::string_view name, nb::handle value, std::vector<detail::Option>& options) {
  Number number{};
  if (!nb::try_cast(value, number)) return false;
  options.emplace_back(name, number);
  return true;
}

bool append(std::string_view name, Type type, nb::handle value,
            std::vector<detail::Option>& options) {
  if (type == Type::flag) return append_as<bool>(name, value, options);
  if (type == Type::integer) return append_as<std::int64_t>(name, value, options);
  if (type == Type::real) return append_as<double>(name, value, options);
  return append_as<std::complex<double>>(name, value, options);
}

/// Checks a call from its inputs' rows and columns alone. Returns each axis's length, by its
/// letter.
nb::dict lengths_of(const Function& function, ScalarType scalar, const nb::dict& inputs,
                    const nb::dict& given_options) {
  const Description& description = function.description();
  std::vector<detail::Argument> arguments;
  for (const Operand& operand : description.operands) {
    if (const nb::handle shape = lookup(inputs, nb::cast(operand.name))) {
      const auto [rows, columns] = nb::cast<std::pair<std::int64_t, std::int64_t>>(shape);
      arguments.emplace_back(operand.name, View<const std::byte>{nullptr, 1, rows, columns});
    }
  }
  const detail::DefaultFloatEnvironment environment;
  std::vector<detail::Option> options;
  if (!function.find_options(given_options, {}, scalar, options))
    throw nb::type_error("an option is not a number of its type");
  const detail::CheckedCall call({&description, 1}, scalar,
                                 {description.function, arguments, options});
  nb::dict lengths;
  for (const Operand& operand : description.operands) {
    for (const char axis : operand.axes) lengths[nb::str(&axis, 1)] = call.extent(axis);
  }
  return lengths;
}

nb::list operands_of(const Function& function) {
  nb::list operands;
  for (const auto& [name, axes, access, type, is_optional, may_be] :
       function.description().operands)
    operands.append(nb::make_tuple(name, axes, type, is_optional, access != Access::write,
                                   access != Access::read));
  return operands;
}

nb::dict option_types_of(const Function& function) {
  nb::dict types;
  for (const auto& [name, type] : function.description().options) types[nb::cast(name)] = type;
  return types;
}

}  // namespace

nb::handle lookup(const nb::dict& items, nb::handle name) {
  PyObject* const item = PyDict_GetItem(items.ptr(), name.ptr());
  return item == Py_None ? nullptr : item;
}

bool is_real_number(nb::handle value) {
  return is_exactly(value, PyFloat_Type) || is_exactly(value, PyLong_Type);
}

Function::Function(const detail::RegisteredFunction& function) : registered(function) {
  for (const auto& operand : description().operands)
    operand_names.push_back(interned(operand.name));
  for (const auto& option : description().options) option_names.push_back(interned(option.name));
}

bool Function::find_options(const nb::dict& options, const nb::dict& inputs, ScalarType scalar,
                            std::vector<detail::Option>& found) const {
  found.reserve(option_names.size());
  auto key = option_names.begin();
  for (const auto& [name, type] : description().options) {
    const nb::handle input = lookup(inputs, *key);
    const nb::handle value = input && is_real_number(input) ? input : lookup(options, *key);
    ++key;
    if (!value) continue;
    if (!is_of(type, value, scalar) || !append(name, type, value, found)) return false;
  }
  return true;
}

void bind_functions(nb::module_& module) {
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

  nb::class_<Function>(module, "Function")
      .def_prop_ro("operands", operands_of)
      .def_prop_ro("options", option_types_of)
      .def_prop_ro("limits",
                   [](const Function& f) {
                     return std::pair(f.description().most_rows, f.description().most_columns);
                   })
      .def_prop_ro("optional_axis", [](const Function& f) { return f.description().optional_axis; })
      .def("lengths", lengths_of);
  nb::dict functions;
  for (const detail::RegisteredFunction& function : detail::registry())
    functions[interned(function.description->overload)] = Function(function);
  module.attr("functions") = functions;
}

}  // namespace covey::python
