#include "lib/operations/solve.h"

#include <array>
#include <span>
#include <string_view>

#include "lib/call/checked_call.h"

namespace covey::detail {
namespace {

using enum Access;

void check(CheckedCall& call) { check_loading(call); }

constexpr Operand b{.name = "b", .axes = "nk", .may_be = "x"};
constexpr Operand x{"x", "nk", write};
constexpr OptionType upper{"upper", Type::flag};
constexpr OptionType assumption{"positive_definite", Type::flag};

// There are k right-hand sides.
constexpr std::array functions{
    Description{.function = "solve",
                .operands = {{"a", "nn"}, b, loading_operand, x, status_operand},
                .options = {assumption, upper, loading_option},
                .check = check,
                .most_rows = max_columns,
                .optional_axis = "k"},
    Description{.function = "inv",
                .operands = {{.name = "a", .axes = "nn", .may_be = "inverse"},
                             loading_operand,
                             {"inverse", "nn", write},
                             status_operand},
                .options = {assumption, upper, loading_option},
                .check = check,
                .most_rows = max_columns},
    Description{.function = "cholesky",
                .operands = {{.name = "a", .axes = "nn", .may_be = "factor"},
                             loading_operand,
                             {"factor", "nn", write},
                             status_operand},
                .options = {upper, loading_option},
                .check = check,
                .most_rows = max_columns},
    Description{.function = "cholesky_solve",
                .operands = {{"factor", "nn"}, b, x, status_operand},
                .options = {upper},
                .most_rows = max_columns,
                .optional_axis = "k"},
    Description{.function = "solve_triangular",
                .operands = {{"a", "nn"}, b, x, status_operand},
                .options = {upper, {"adjoint", Type::flag}},
                .most_rows = max_columns,
                .optional_axis = "k"},
    Description{.function = "det",
                .operands = {{"a", "nn"}, {"determinants", "", write}, status_operand},
                .most_rows = max_columns},
    Description{.function = "slogdet",
                .operands = {{"a", "nn"},
                             {"signs", "", write},
                             {"logarithms", "", write, Type::real},
                             status_operand},
                .most_rows = max_columns},
};

struct Reading {
  SolveForm form;
  std::string_view matrix = "a";
  std::string_view result = "x";
};

Reading reading_of(const CheckedCall& call) {
  using enum SolveForm;
  const std::string_view function = call.function();
  if (function == "det") return {.form = determinant, .result = "determinants"};
  if (function == "slogdet") return {.form = determinant, .result = "signs"};
  if (function == "cholesky") return {.form = cholesky, .result = "factor"};
  if (function == "cholesky_solve") return {.form = factored, .matrix = "factor"};
  if (function == "solve_triangular")
    return {form_for_triangle(call.flag("upper"), call.flag("adjoint"))};
  return {.form = call.flag("positive_definite") ? positive_definite : general,
          .result = function == "inv" ? "inverse" : "x"};
}

}  // namespace

template <class T>
std::span<const Description> SolveProblem<T>::descriptions() {
  return functions;
}

template <class T>
SolveProblem<T> SolveProblem<T>::of(const CheckedCall& call) {
  const auto [form, matrix, result] = reading_of(call);
  const bool conjugated = form != SolveForm::general && call.flag("upper");
  const View<const T> a = call.view<const T>(matrix);
  const View<T> output = call.view<T>(result);
  return {.call = &call,
          .form = form,
          .conjugated = conjugated,
          .inverts = result == "inverse",
          .a = conjugated ? a.transposed() : a,
          .b = call.view<const T>("b"),
          .loading = Loading<Real<T>>::of(call),
          .x = conjugated && form == SolveForm::cholesky ? output.transposed() : output,
          .logarithms = call.view<Real<T>>("logarithms"),
          .status = call.view<Status>("status")};
}

}  // namespace covey::detail

COVEY_FOR_EACH_SCALAR(COVEY_EMIT_STRUCT, SolveProblem);
