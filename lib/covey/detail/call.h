// How a public function hands its arguments to the library: by name, and without their types.
// Every check is compiled into the library, in the function's description.
#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <variant>

#include "covey/executor.h"
#include "covey/view.h"

namespace covey::detail {

inline constexpr std::int64_t max_rows = 4096;
/// For the operations that stream a matrix's rows, and never hold them all.
inline constexpr std::int64_t max_streamed_rows = 1 << 20;
inline constexpr std::int64_t max_columns = 256;

/// The value of `phase_reference` when the caller names no entry.
inline constexpr int no_phase_reference = -1;

/// Batch, rows, columns. A template that passes one to a qualified name must spell the type out,
/// since nvcc 13 hands a bare list there to the host compiler in parentheses.
using Shape = std::array<std::int64_t, 3>;

/// One view among a call's arguments. A view of const is an input, and any other an output.
struct Argument {
  Argument() = default;

  template <class T>
  Argument(std::string_view parameter, const View<T>& view)
      : name(parameter),
        data(view.data),
        element_bytes(sizeof(T)),
        is_output(!std::is_const_v<T>),
        shape{view.batch, view.rows, view.columns},
        strides{view.batch_stride, view.row_stride, view.column_stride} {}

  /// Inlined, this makes g++ -O1 warn that an empty `view` may be read.
  template <class T>
  [[gnu::noinline]] Argument(std::string_view parameter, const std::optional<View<T>>& view)
      : Argument(view ? Argument(parameter, *view) : Argument()) {}

  bool empty() const { return shape[0] == 0 || shape[1] == 0 || shape[2] == 0; }

  std::string_view name;  ///< Empty for an optional view that was not given.
  const void* data = nullptr;
  std::int64_t element_bytes = 0;
  bool is_output = false;
  Shape shape{};
  Shape strides{};
};

/// One number or flag among a call's options. A float is not widened here, where the caller's
/// floating-point modes could flush it to zero.
struct Option {
  using Value =
      std::variant<bool, std::int64_t, float, double, std::complex<float>, std::complex<double>>;

  Option(std::string_view parameter, Value given) : name(parameter), value(given) {}

  template <class Number>
  Option(std::string_view parameter, const std::optional<Number>& given)
      : name(given ? parameter : std::string_view()), value(given.value_or(Number{})) {}

  std::string_view name;  ///< Empty for an option that was not given.
  Value value;
};

/// It refers to its lists, and so must be used within the expression that makes them.
struct Call {
  Call(const char* name, std::span<const Argument> views, std::span<const Option> numbers)
      : function(name), arguments(views), options(numbers) {}
  Call(const char* name, std::initializer_list<Argument> views,
       std::initializer_list<Option> numbers = {})
      : function(name), arguments(views), options(numbers) {}

  const char* function;
  std::span<const Argument> arguments;
  std::span<const Option> options;
};

// Each back end compiles these two for each operation's `Problem`, such as QrProblem<float>. A
// program therefore links only the operations, scalar types and executors that it calls.

template <class Problem, class Executor>
void submit(const Executor& executor, const Call& call);

template <class Problem, class Executor>
std::size_t workspace_for(const Executor& executor, const Call& call);

template <class Problem, class Executor>
void submit(const DryRun<Executor>& dry_run, const Call& call) {
  *dry_run.most_bytes =
      std::max(*dry_run.most_bytes, workspace_for<Problem>(*dry_run.executor, call));
}

}  // namespace covey::detail
