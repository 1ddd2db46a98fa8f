// The checks that every operation makes of its views, free of their element types.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <sstream>
#include <type_traits>

#include "covey/detail/float_environment.h"
#include "covey/error.h"
#include "covey/executor.h"
#include "covey/view.h"

namespace covey::detail {

inline constexpr std::int64_t max_rows = 4096;
inline constexpr std::int64_t max_columns = 256;

/// The value of `phase_reference` when the caller names no entry.
inline constexpr int no_phase_reference = -1;

/// Batch, rows, columns. A template that passes one to a qualified name must spell the type out,
/// since nvcc 13 hands a bare list there to the host compiler in parentheses.
using Shape = std::array<std::int64_t, 3>;

/// One view among a call's arguments. A view of const is an input, and any other an output.
struct Argument {
  template <class T>
  Argument(const char* parameter, const View<T>& view)
      : name(parameter),
        data(view.data),
        element_bytes(sizeof(T)),
        is_output(!std::is_const_v<T>),
        shape{view.batch, view.rows, view.columns},
        strides{view.batch_stride, view.row_stride, view.column_stride} {}

  bool empty() const { return shape[0] == 0 || shape[1] == 0 || shape[2] == 0; }

  const char* name;
  const void* data;
  std::int64_t element_bytes;
  bool is_output;
  Shape shape;
  std::array<std::int64_t, 3> strides;
};

/// Throws an error that reads "covey::function: parts...".
template <class Exception = Error, class... Parts>
[[noreturn]] void fail(const char* function, const Parts&... parts) {
  std::ostringstream message;
  ((message << "covey::" << function << ": ") << ... << parts);
  throw Exception(message.str());
}

void require_within_limits(const char* function, const Argument& a, std::int64_t most_rows,
                           std::int64_t most_columns);

/// Refuses storage of fewer elements than a dense batch of this shape has.
void require_room(const char* function, std::size_t elements, const Shape& shape);

void require_square(const char* function, const Argument& a);

/// The entry asked for of vectors of `n`, or `no_phase_reference`.
int checked_phase_reference(const char* function, std::optional<int> asked, std::int64_t n);

/// `a` is the matrix that decides the shape of `argument`.
void require_shape(const char* function, const Argument& argument, const Shape& needed,
                   const Argument& a);

/// Refuses null pointers, and an output that overlaps itself or another argument.
/// Layouts that interleave without sharing an element are fine.
void require_sound_memory(const char* function, std::span<const Argument> arguments);

/// Refuses a workspace that has fewer than `needed` bytes, or whose first so many overlap an
/// argument. Returns those bytes.
Argument require_workspace(const char* function, std::span<std::byte> workspace, std::size_t needed,
                           std::span<const Argument> arguments);

/// Whether two arguments are the same elements in the same order.
bool identical(const Argument& a, const Argument& b);

/// Hands a problem whose shapes have been checked to the executor's back end.
template <class Executor, class Problem>
void submit(const Executor& executor, const Problem& problem) {
  const DefaultFloatEnvironment environment;
  require_sound_memory(problem.function, problem.arguments());
  run(executor, problem);
}

template <class Executor, class Problem>
void submit(const DryRun<Executor>& dry_run, const Problem& problem) {
  dry_run.note(problem);
}

}  // namespace covey::detail
