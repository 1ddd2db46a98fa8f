#include "lib/operations/lstsq.h"

#include <array>
#include <span>

#include "lib/call/checked_call.h"
#include "lib/call/ridge.h"

namespace covey::detail {
namespace {

using enum Access;

void check(CheckedCall& call) { check_ridge(call); }

// There are k right-hand sides.
constexpr std::array functions{
    Description{.function = "lstsq",
                .operands = {{"a", "mn"},
                             {"b", "mk"},
                             ridge_operand,
                             {"x", "nk", write},
                             {"residual_norms", "k", write, Type::real},
                             status_operand},
                .options = {ridge_option},
                .check = check,
                .most_rows = max_streamed_rows,
                .optional_axis = "k"},
    Description{
        .function = "gram_solve",
        .operands = {{"a", "mn"}, {"b", "nk"}, ridge_operand, {"x", "nk", write}, status_operand},
        .options = {ridge_option},
        .check = check,
        .most_rows = max_streamed_rows,
        .optional_axis = "k"},
};

LstsqForm form_of(const CheckedCall& call) {
  if (!call.has("residual_norms")) return LstsqForm::gram;
  return call.extent('m') < call.extent('n') ? LstsqForm::minimum_norm : LstsqForm::least_squares;
}

}  // namespace

template <class T>
std::span<const Description> LstsqProblem<T>::descriptions() {
  return functions;
}

template <class T>
LstsqProblem<T> LstsqProblem<T>::of(const CheckedCall& call) {
  return {.call = &call,
          .form = form_of(call),
          .a = call.view<const T>("a"),
          .b = call.view<const T>("b"),
          .ridges = call.view<const Real<T>>("ridge"),
          .ridge_root = static_cast<Real<T>>(ridge_root_of(call)),
          .x = call.view<T>("x"),
          .residual_norms = call.view<Real<T>>("residual_norms"),
          .status = call.view<Status>("status")};
}

}  // namespace covey::detail

COVEY_FOR_EACH_SCALAR(COVEY_EMIT_STRUCT, LstsqProblem);
