#include "lib/operations/apply_q.h"

#include <algorithm>
#include <array>
#include <span>

#include "lib/call/checked_call.h"

namespace covey::detail {
namespace {

using enum Access;

/// There are k reflectors, and the result has c columns.
void check(CheckedCall& call) { call.extent('k') = std::min(call.extent('m'), call.extent('n')); }

void check_form(CheckedCall& call) {
  check(call);
  call.require_integer("q.columns", 0, call.extent('m'));
  call.extent('c') = call.integer("q.columns").value_or(call.extent('k'));
}

constexpr std::array functions{
    Description{.function = "apply_q",
                .operands = {{"factors", "mn"},
                             {"tau", "k"},
                             {.name = "c", .axes = "mc", .may_be = "product"},
                             {"product", "mc", write},
                             status_operand},
                .options = {{"adjoint", Type::flag}},
                .check = check,
                .optional_axis = "c"},
    Description{.function = "form_q",
                .operands = {{"factors", "mn"}, {"tau", "k"}, {"q", "mc", write}, status_operand},
                .options = {{"q.columns", Type::integer}},
                .check = check_form},
};

}  // namespace

template <class T>
std::span<const Description> ApplyQProblem<T>::descriptions() {
  return functions;
}

template <class T>
ApplyQProblem<T> ApplyQProblem<T>::of(const CheckedCall& call) {
  View<const T> reflectors = call.view<const T>("factors");
  reflectors.columns = call.extent('k');
  return {.call = &call,
          .reflectors = reflectors,
          .tau = call.view<const T>("tau"),
          .c = call.view<const T>("c"),
          .product = call.view<T>(call.has("c") ? "product" : "q"),
          .status = call.view<Status>("status"),
          .adjoint = call.flag("adjoint")};
}

}  // namespace covey::detail

COVEY_FOR_EACH_SCALAR(COVEY_EMIT_STRUCT, ApplyQProblem);
