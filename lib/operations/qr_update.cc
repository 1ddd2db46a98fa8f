#include "lib/operations/qr_update.h"

#include <array>
#include <cmath>
#include <span>

#include "lib/call/checked_call.h"

namespace covey::detail {
namespace {

using enum Access;

void check(CheckedCall& call) {
  call.require_real("forget", 0, 1);
  // R is weighted by the root, which must be a normal number to keep its digits.
  const double forget = call.real("forget").value_or(1);
  if (forget > 0 && std::sqrt(forget) * call.greatest() < 4)
    call.refuse("forget is ", forget, ", which is too small for single precision; 0 drops R");
}

constexpr std::array functions{
    Description{.function = "qr_update",
                .operands = {{"rows", "mn"}, {"r", "nn", read_write}, status_operand},
                .options = {{"forget", Type::real}},
                .check = check,
                .most_rows = max_streamed_rows,
                .optional_axis = "m"},
    Description{.function = "qr_updated",
                .operands = {{"rows", "mn"}, {"r", "nn"}, {"updated", "nn", write}, status_operand},
                .options = {{"forget", Type::real}},
                .check = check,
                .most_rows = max_streamed_rows,
                .optional_axis = "m"},
};

}  // namespace

template <class T>
std::span<const Description> QrUpdateProblem<T>::descriptions() {
  return functions;
}

template <class T>
QrUpdateProblem<T> QrUpdateProblem<T>::of(const CheckedCall& call) {
  const long double root = std::sqrt(static_cast<long double>(call.real("forget").value_or(1)));
  const auto weight = static_cast<Real<T>>(root);
  const bool in_place = !call.has("updated");
  return {.call = &call,
          .rows = call.view<const T>("rows"),
          .old = call.view<const T>("r"),
          .r = call.view<T>(in_place ? "r" : "updated"),
          .status = call.view<Status>("status"),
          .weight = weight,
          .weight_error = static_cast<Real<T>>(root - weight),
          .in_place = in_place};
}

}  // namespace covey::detail

COVEY_FOR_EACH_SCALAR(COVEY_EMIT_STRUCT, QrUpdateProblem);
