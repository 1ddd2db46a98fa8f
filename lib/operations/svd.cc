#include "lib/operations/svd.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "lib/call/checked_call.h"
#include "lib/call/ridge.h"

namespace covey::detail {
namespace {

using enum Access;

std::int64_t short_side(const CheckedCall& call) {
  return std::min(call.extent('m'), call.extent('n'));
}

/// There are r singular values, U has p columns, and Vh has q rows.
void check(CheckedCall& call) {
  if (short_side(call) > max_columns)
    call.refuse("a is ", call.extent('m'), " x ", call.extent('n'),
                ", but its shorter side may be at most ", max_columns);
  call.require_integer("largest", 1, short_side(call));
  call.require_real("rcond", 0, std::numeric_limits<double>::max());
  if (call.real("rcond") && call.has("rcond"))
    call.refuse("rcond is given both for the whole batch and for each matrix");
  check_ridge(call);
  const bool is_full = call.flag("full_matrices") && !call.integer("largest");
  call.extent('r') = call.integer("largest").value_or(short_side(call));
  call.extent('p') = call.extent(is_full ? 'm' : 'r');
  call.extent('q') = call.extent(is_full ? 'n' : 'r');
}

void check_polar(CheckedCall& call) {
  const std::int64_t m = call.extent('m');
  const std::int64_t n = call.extent('n');
  if (m < n)
    call.refuse("a is ", m, " x ", n, ", but needs at least as many rows as columns; ",
                "for A = H U, pass the transpose");
  if (call.flag("rotation") && m > n)
    call.refuse("rotation is set, but a is ", m, " x ", n, " and not square");
  if (call.flag("rotation") && call.is_complex())
    call.refuse("rotation is set, but a is complex and not real");
  check(call);
}

constexpr Operand a{"a", "mn"};
constexpr Operand s{"s", "r", write, Type::real};
constexpr Operand rconds{"rcond", "", read, Type::real, /*is_optional=*/true};
constexpr OptionType largest{"largest", Type::integer};
constexpr OptionType rcond{"rcond", Type::real};

// They are in the order of `SvdForm`. There are k right-hand sides.
constexpr std::array functions{
    Description{.function = "svdvals",
                .operands = {a, s, status_operand},
                .options = {largest},
                .check = check,
                .most_columns = max_rows},
    Description{.function = "svd",
                .operands = {a, {"u", "mp", write}, s, {"vh", "qn", write}, status_operand},
                .options = {{"full_matrices", Type::flag}, largest},
                .check = check,
                .most_columns = max_rows},
    Description{.function = "pinv",
                .operands = {a, rconds, {"inverse", "nm", write}, status_operand},
                .options = {rcond},
                .check = check,
                .most_columns = max_rows},
    Description{.function = "polar",
                .operands = {a, {"u", "mn", write}, {"h", "nn", write}, status_operand},
                .options = {{"rotation", Type::flag}},
                .check = check_polar},
    Description{.function = "lstsq",
                .operands = {a,
                             {"b", "mk"},
                             rconds,
                             ridge_operand,
                             {"x", "nk", write},
                             {"residual_norms", "k", write, Type::real},
                             {"ranks", "", write, Type::integer},
                             status_operand},
                .options = {rcond, ridge_option},
                .check = check,
                .most_columns = max_rows,
                .optional_axis = "k",
                .overload = "lstsq_any_rank"},
};

SvdForm form_of(const CheckedCall& call) {
  const std::string_view name = call.function();
  return static_cast<SvdForm>(std::ranges::find(functions, name, &Description::function) -
                              functions.begin());
}

}  // namespace

template <class T>
std::span<const Description> SvdProblem<T>::descriptions() {
  return functions;
}

template <class T>
SvdProblem<T> SvdProblem<T>::of(const CheckedCall& call) {
  const SvdForm form = form_of(call);
  const bool is_wide = call.extent('m') < call.extent('n');
  const auto upright = [&](auto view) { return is_wide ? view.transposed() : view; };
  const View<const T> tall = upright(call.view<const T>("a"));
  const View<T> u = call.view<T>("u");
  const View<T> other =
      form == SvdForm::polar ? call.view<T>("h") : call.view<T>("vh").transposed();
  const View<T> inverse = upright(call.view<T>("inverse").transposed());
  const double cutoff = call.real("rcond").value_or(static_cast<double>(tall.rows) * epsilon<T>);
  const View<T> long_factor = is_wide ? other : u;
  return {.call = &call,
          .form = form,
          .is_transposed = is_wide,
          .wants_rotation = call.flag("rotation"),
          .rcond = static_cast<Real<T>>(std::min(cutoff, 1.0)),
          .ridge_root = static_cast<Real<T>>(ridge_root_of(call)),
          .a = tall,
          .values = call.view<Real<T>>("s"),
          .long_result = form == SvdForm::pseudo_inverse ? inverse : long_factor,
          .short_result = is_wide ? u : other,
          .rconds = call.view<const Real<T>>("rcond"),
          .b = call.view<const T>("b"),
          .ridges = call.view<const Real<T>>("ridge"),
          .x = call.view<T>("x"),
          .residual_norms = call.view<Real<T>>("residual_norms"),
          .ranks = call.view<std::int32_t>("ranks"),
          .status = call.view<Status>("status")};
}

}  // namespace covey::detail

COVEY_FOR_EACH_SCALAR(COVEY_EMIT_STRUCT, SvdProblem);
