#include "lib/operations/lstsq.h"

#include <array>
#include <cmath>
#include <span>

#include "lib/call/checked_call.h"

namespace covey::detail {
namespace {

using enum Access;

void check(CheckedCall& call) {
  const double ridge = call.real("ridge").value_or(0);
  // A ridge is a square, so only its root has to be in the scalar type's range.
  if (!(std::sqrt(ridge) <= call.greatest()))
    call.refuse("ridge is ", ridge, ", but must be from 0 to the square of ", call.greatest());
  if (ridge != 0 && call.has("ridge"))
    call.refuse("ridge and ridges are both given, but only one may be");
}

/// The operand is a ridge for each matrix, and the option one for all.
constexpr Operand ridges{"ridge", "", read, Type::real, /*is_optional=*/true};
constexpr OptionType ridge{"ridge", Type::real};

// There are k right-hand sides.
constexpr std::array functions{
    Description{.function = "lstsq",
                .operands = {{"a", "mn"},
                             {"b", "mk"},
                             ridges,
                             {"x", "nk", write},
                             {"residual_norms", "k", write, Type::real},
                             status_operand},
                .options = {ridge},
                .check = check,
                .most_rows = max_streamed_rows,
                .optional_axis = "k"},
    Description{.function = "gram_solve",
                .operands = {{"a", "mn"}, {"b", "nk"}, ridges, {"x", "nk", write}, status_operand},
                .options = {ridge},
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
          .ridge_root = static_cast<Real<T>>(std::sqrt(call.real("ridge").value_or(0))),
          .x = call.view<T>("x"),
          .residual_norms = call.view<Real<T>>("residual_norms"),
          .status = call.view<Status>("status")};
}

}  // namespace covey::detail

COVEY_FOR_EACH_SCALAR(COVEY_EMIT_STRUCT, LstsqProblem);
