#include "lib/operations/eigh.h"

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "lib/call/checked_call.h"

namespace covey::detail {
namespace {

using enum Access;

/// k eigenpairs are selected.
void check(CheckedCall& call) {
  const std::int64_t n = call.extent('n');
  if (call.integer("largest") && call.integer("smallest"))
    call.refuse("largest and smallest are both given, but only one may be");
  call.require_integer("largest", 0, n);
  call.require_integer("smallest", 0, n);
  call.extent('k') = call.integer("largest").value_or(call.integer("smallest").value_or(n));
  call.require_integer("phase_reference", 0, n - 1);
  if (check_loading(call) && !call.has("b")) call.refuse("loading is for b, which is not given");
}

constexpr Operand b{.name = "b", .axes = "nn", .is_optional = true};
constexpr Operand eigenvalues{"eigenvalues", "k", write, Type::real};
constexpr decltype(Description::options) options{{"upper", Type::flag},
                                                 {"largest", Type::integer},
                                                 {"smallest", Type::integer},
                                                 loading_option,
                                                 {"phase_reference", Type::integer}};

constexpr std::array functions{
    Description{.function = "eigh",
                .operands = {{.name = "a", .axes = "nn", .may_be = "eigenvectors"},
                             b,
                             loading_operand,
                             eigenvalues,
                             {"eigenvectors", "nk", write},
                             status_operand},
                .options = options,
                .check = check,
                .most_rows = max_columns},
    Description{.function = "eigvalsh",
                .operands = {{"a", "nn"}, b, loading_operand, eigenvalues, status_operand},
                .options = options,
                .check = check,
                .most_rows = max_columns},
};

}  // namespace

template <class T>
std::span<const Description> EighProblem<T>::descriptions() {
  return functions;
}

template <class T>
EighProblem<T> EighProblem<T>::of(const CheckedCall& call) {
  const bool upper = call.flag("upper");
  const auto as_lower = [&](std::string_view name) {
    return upper ? call.view<const T>(name).transposed() : call.view<const T>(name);
  };
  const std::int64_t n = call.extent('n');
  return {.call = &call,
          .a = as_lower("a"),
          .b = as_lower("b"),
          .conjugated = upper,
          .eigenvalues = call.view<Real<T>>("eigenvalues"),
          .eigenvectors = call.view<T>("eigenvectors"),
          .status = call.view<Status>("status"),
          .loading = Loading<Real<T>>::of(call),
          .first = static_cast<int>(n - call.integer("largest").value_or(n)),
          .phase_reference =
              static_cast<int>(call.integer("phase_reference").value_or(no_phase_reference))};
}

}  // namespace covey::detail

COVEY_FOR_EACH_SCALAR(COVEY_EMIT_STRUCT, EighProblem);
