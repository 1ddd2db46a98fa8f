#include "lib/call/checked_call.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <variant>

#include "lib/call/checks.h"
#include "lib/call/overlap.h"

namespace covey::detail {
namespace {

const Description& find_description(std::span<const Description> descriptions,
                                    std::string_view function) {
  return *std::ranges::find(descriptions, function, &Description::function);
}

template <class Named>
const Named* find_named(std::span<const Named> items, std::string_view name) {
  const auto found = std::ranges::find(items, name, &Named::name);
  return found == items.end() ? nullptr : &*found;
}

}  // namespace

CheckedCall::CheckedCall(std::span<const Description> descriptions, ScalarType scalar,
                         const Call& call)
    : description_(find_description(descriptions, call.function)), scalar_(scalar), call_(call) {
  extents_.fill(unknown);
  const Operand& leader = description_.operands[0];
  const Argument& first = *argument(leader.name);
  require_within_limits(function(), first, description_.most_rows, description_.most_columns);
  if (leader.axes[0] == leader.axes[1]) require_square(function(), first);
  check_shape(leader, first, first);
  if (description_.check != nullptr) description_.check(*this);

  for (const Operand& operand : description_.operands) {
    const Argument* const given = argument(operand.name);
    if (given == nullptr) continue;
    check_shape(operand, *given, first);
    const Argument* const output = operand.may_be.empty() ? nullptr : argument(operand.may_be);
    if (output == nullptr || !identical(*given, *output)) arguments_.push_back(*given);
  }
}

void CheckedCall::check_shape(const Operand& operand, const Argument& given,
                              const Argument& first) {
  Shape needed{first.shape[0], 1, 1};
  for (std::size_t i = 0; i < operand.axes.size(); ++i) {
    std::int64_t& length = extent(operand.axes[i]);
    if (length == unknown) length = std::max<std::int64_t>(given.shape.at(i + 1), 0);
    needed.at(i + 1) = length;
  }
  require_shape(function(), given, needed, first);
}

const Argument* CheckedCall::argument(std::string_view name) const {
  return find_named(call_.arguments, name);
}

const Option::Value* CheckedCall::option_value(std::string_view name) const {
  const Option* const given = find_named(call_.options, name);
  return given == nullptr ? nullptr : &given->value;
}

std::complex<double> CheckedCall::scalar(std::string_view name) const {
  const Option::Value* const value = option_value(name);
  if (value == nullptr) return 0;
  return std::visit([](auto number) { return std::complex<double>(number); }, *value);
}

double CheckedCall::greatest() const {
  const bool is_single = scalar_ == ScalarType::float32 || scalar_ == ScalarType::complex64;
  return is_single ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
}

void CheckedCall::require_integer(std::string_view name, std::int64_t least,
                                  std::int64_t most) const {
  const auto given = integer(name);
  if (given && most < least) refuse(name, " is given, but the matrices have no entries");
  if (given && (*given < least || *given > most))
    refuse(name, " is ", *given, ", but must be from ", least, " to ", most);
}

void CheckedCall::require_real(std::string_view name, double least, double most) const {
  if (const auto given = real(name);
      given && (std::isnan(*given) || *given < least || *given > most))
    refuse(name, " is ", *given, ", but must be from ", least, " to ", most);
}

}  // namespace covey::detail
