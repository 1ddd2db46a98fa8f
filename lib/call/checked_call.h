#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "covey/detail/call.h"
#include "covey/view.h"
#include "lib/call/checks.h"
#include "lib/call/description.h"

namespace covey::detail {

template <class T>
View<T> typed_view(const Argument& given) {
  const auto [batch, rows, columns] = given.shape;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): an output was given as writable.
  return strided(static_cast<T*>(const_cast<void*>(given.data)), batch, rows, columns,
                 given.strides[0], given.strides[1], given.strides[2]);
}

/// A call whose shapes and options agree with its description. Outputs may be left out, to learn
/// their shapes. No pointer is looked at.
class CheckedCall {
 public:
  /// Throws covey::Error for a wrong call. One of `descriptions` has the call's function.
  CheckedCall(std::span<const Description> descriptions, ScalarType scalar, const Call& call);

  const char* function() const { return description_.function; }

  /// The views that were given, except an input that is the very view of its output.
  std::span<const Argument> arguments() const { return arguments_; }

  /// The length of an axis, by its letter.
  std::int64_t& extent(char axis) { return extents_.at(axis - 'a'); }
  std::int64_t extent(char axis) const { return extents_.at(axis - 'a'); }

  bool has(std::string_view operand) const { return argument(operand) != nullptr; }

  /// Empty if it was not given.
  template <class T>
  View<T> view(std::string_view operand) const {
    const Argument* const given = argument(operand);
    return given == nullptr ? View<T>{} : typed_view<T>(*given);
  }

  bool flag(std::string_view name) const { return option<bool>(name).value_or(false); }
  std::optional<std::int64_t> integer(std::string_view name) const {
    return option<std::int64_t>(name);
  }
  std::optional<double> real(std::string_view name) const { return option<double>(name); }
  /// 0 if it was not given.
  std::complex<double> scalar(std::string_view name) const;

  bool is_complex() const { return scalar_ >= ScalarType::complex64; }
  /// The greatest finite number of the call's type.
  double greatest() const;

  /// Refuses an option that is given, and is NaN or outside these bounds.
  void require_integer(std::string_view name, std::int64_t least, std::int64_t most) const;
  void require_real(std::string_view name, double least, double most) const;

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(function(), parts...);
  }

 private:
  static constexpr std::int64_t unknown = -1;

  const Argument* argument(std::string_view name) const;
  const Option::Value* option_value(std::string_view name) const;

  template <class Number>
  std::optional<Number> option(std::string_view name) const {
    const Option::Value* const value = option_value(name);
    return value == nullptr ? std::nullopt : std::optional(std::get<Number>(*value));
  }

  void check_shape(const Operand& operand, const Argument& given, const Argument& first);

  const Description& description_;
  ScalarType scalar_;
  Call call_;
  std::array<std::int64_t, 'z' - 'a' + 1> extents_{};
  ShortList<Argument, max_operands> arguments_;
};

}  // namespace covey::detail
