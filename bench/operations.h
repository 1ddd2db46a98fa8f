// The operations that can be timed.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <vector>

#include "bench/cell.h"

namespace covey::bench {

class Trial;

struct Operation {
  std::string_view name;
  std::string_view family;  ///< The operation of which it is a form.
  std::unique_ptr<Trial> (*trial)(const Cell&);
};

inline std::vector<Operation>& operations() {
  static std::vector<Operation> all;
  return all;
}

/// An operation's file makes one of these as a static object, with a name for each of its forms.
struct Registration {
  Registration(std::string_view family, std::initializer_list<std::string_view> names,
               std::unique_ptr<Trial> (*trial)(const Cell&)) noexcept {
    for (const std::string_view name : names) operations().push_back({name, family, trial});
  }
};

inline const Operation& operation_named(std::string_view name) {
  return *std::ranges::find(operations(), name, &Operation::name);
}

}  // namespace covey::bench
