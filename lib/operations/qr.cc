#include "lib/operations/qr.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "lib/call/checked_call.h"

namespace covey::detail {
namespace {

using enum Access;

/// k is the inner dimension of Q R.
void check(CheckedCall& call) {
  const std::int64_t m = call.extent('m');
  if (call.flag("complete") && m > max_rows)
    call.refuse("a has ", m, " rows, but a complete Q may have at most ", max_rows,
                "; ask for the reduced one");
  call.extent('k') = call.flag("complete") ? m : std::min(m, call.extent('n'));
}

void check_raw(CheckedCall& call) {
  if (call.flag("positive_diagonal"))
    call.refuse("positive_diagonal is set, but LAPACK's raw format cannot hold it");
  check(call);
}

constexpr Operand pivots{"pivots", "n", write, Type::integer, /*is_optional=*/true};
constexpr OptionType positive_diagonal{"positive_diagonal", Type::flag};

constexpr std::array functions{
    Description{
        .function = "qr",
        .operands = {{"a", "mn"}, {"q", "mk", write}, {"r", "kn", write}, pivots, status_operand},
        .options = {{"complete", Type::flag}, positive_diagonal},
        .check = check,
        .most_rows = max_streamed_rows},
    Description{.function = "qr_r",
                .operands = {{"a", "mn"}, {"r", "kn", write}, pivots, status_operand},
                .options = {positive_diagonal},
                .check = check,
                .most_rows = max_streamed_rows},
    Description{.function = "qr_in_place",
                .operands = {{"a", "mn", read_write}, {"tau", "k", write}, pivots, status_operand},
                .options = {positive_diagonal},
                .check = check_raw,
                .most_rows = max_streamed_rows},
    Description{
        .function = "qr_raw",
        .operands = {{"a", "mn"}, {"r", "mn", write}, {"tau", "k", write}, pivots, status_operand},
        .options = {positive_diagonal},
        .check = check_raw,
        .most_rows = max_streamed_rows},
};

}  // namespace

template <class T>
std::span<const Description> QrProblem<T>::descriptions() {
  return functions;
}

template <class T>
QrProblem<T> QrProblem<T>::of(const CheckedCall& call) {
  return {.call = &call,
          .a = call.view<const T>("a"),
          .q = call.view<T>("q"),
          .r = call.view<T>(call.has("r") ? "r" : "a"),
          .tau = call.view<T>("tau"),
          .pivots = call.view<std::int32_t>("pivots"),
          .status = call.view<Status>("status"),
          .keeps_reflectors = call.has("tau"),
          .positive_diagonal = call.flag("positive_diagonal")};
}

}  // namespace covey::detail

COVEY_FOR_EACH_SCALAR(COVEY_EMIT_STRUCT, QrProblem);
