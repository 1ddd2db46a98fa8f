// The registry's functions, as Python sees them.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <vector>

#include "covey/detail/call.h"
#include "lib/call/description.h"
#include "lib/operations/registry.h"

namespace covey::python {

namespace nb = nanobind;

struct Function {
  explicit Function(const detail::RegisteredFunction& function);

  const detail::Description& description() const { return *registered.description; }

  /// Finds each option by its name in `options` or, if it may also be an array, in `inputs`.
  /// Returns false if one is not a Python number of a type that will do.
  bool find_options(const nb::dict& options, const nb::dict& inputs, detail::ScalarType scalar,
                    std::vector<detail::Option>& found) const;

  const detail::RegisteredFunction& registered;
  std::vector<nb::object> operand_names;
  std::vector<nb::object> option_names;
};

/// Null for None, or if there is no such item.
nb::handle lookup(const nb::dict& items, nb::handle name);

/// Whether it is exactly an int or a float.
bool is_real_number(nb::handle value);

}  // namespace covey::python
