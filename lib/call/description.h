// A description says all that callers must know of one public function: its operands, their
// shapes and types, its options, and its checks. C++ and Python both work from it.
//
// Shapes are written as in a NumPy gufunc's signature, with a letter for each axis of one matrix:
// "mn" is a matrix, "n" a vector, and "" one number. The first operand fixes its own letters, the
// description's `check` may work out others, and any that is left is fixed where it first appears.
#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "covey/detail/call.h"
#include "lib/call/short_list.h"

namespace covey::detail {

class CheckedCall;

enum class Access : std::uint8_t { read, write, read_write };

/// Of an operand's entries, or of an option. `scalar` is the call's type, `real` the type of
/// its real part, and `complex` a pair of those. An operand's integers are int32.
enum class Type : std::uint8_t { scalar, real, complex, integer, flag };

struct Operand {
  std::string_view name;
  std::string_view axes;
  Access access = Access::read;
  Type type = Type::scalar;
  bool is_optional = false;
  /// The output whose very view this input may be. Any other overlap is refused.
  std::string_view may_be{};
};

inline constexpr Operand status_operand{"status", "", Access::write, Type::integer};
inline constexpr std::size_t max_operands = 8;
inline constexpr std::size_t max_options = 8;

struct OptionType {
  std::string_view name;
  Type type;
};

struct Description {
  const char* function;
  ShortList<Operand, max_operands> operands;
  ShortList<OptionType, max_options> options{};
  /// Checks the options, and sets the letters that follow from them or from the first operand.
  void (*check)(CheckedCall& call) = nullptr;
  /// The limits of the first operand.
  std::int64_t most_rows = max_rows;
  std::int64_t most_columns = max_columns;
  /// The letter that a one-dimensional NumPy array lacks. The outputs then lack it too.
  std::string_view optional_axis{};
  /// A name of its own, for front ends, if another operation has a function of the same name.
  const char* overload = function;
};

enum class ScalarType : std::uint8_t { float32, float64, complex64, complex128 };

template <class T>
inline constexpr auto scalar_type =
    static_cast<ScalarType>((is_complex<T> ? 2 : 0) + (std::same_as<Real<T>, double> ? 1 : 0));

}  // namespace covey::detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are templates.
/// Expands to `EMIT(Problem<T>);` for the type COVEY_SCALAR, or else for all four. The build sets
/// that macro where a source is slow to compile, so that the four types compile side by side.
#ifdef COVEY_SCALAR
#define COVEY_FOR_EACH_SCALAR(EMIT, Problem) EMIT(covey::detail::Problem<COVEY_SCALAR>)
#else
#define COVEY_FOR_EACH_SCALAR(EMIT, Problem)         \
  EMIT(covey::detail::Problem<float>);               \
  EMIT(covey::detail::Problem<double>);              \
  EMIT(covey::detail::Problem<std::complex<float>>); \
  EMIT(covey::detail::Problem<std::complex<double>>)
#endif

#define COVEY_EMIT_STRUCT(Struct) template struct Struct
// NOLINTEND(bugprone-macro-parentheses)
