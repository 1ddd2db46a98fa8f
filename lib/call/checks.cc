#include "lib/call/checks.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "covey/detail/checks.h"
#include "lib/call/overlap.h"

namespace covey::detail {
namespace {

std::string matrix_text(const Shape& shape) {
  return std::to_string(shape[1]) + " x " + std::to_string(shape[2]);
}

std::string text(const Shape& shape) {
  return std::to_string(shape[0]) + " x " + matrix_text(shape);
}

}  // namespace

void require_within_limits(const char* function, const Argument& a, std::int64_t most_rows,
                           std::int64_t most_columns) {
  const auto [batch, rows, columns] = a.shape;
  if (batch < 0 || rows < 0 || columns < 0) {
    fail(function, a.name, " is ", text(a.shape),
         " (batch x rows x columns), but no extent may be negative");
  }
  if (rows > most_rows || columns > most_columns) {
    fail(function, a.name, " has ", rows, " rows and ", columns, " columns, but the limits are ",
         most_rows, " rows and ", most_columns, " columns");
  }
}

void require_room(const char* function, std::size_t elements, const Shape& shape) {
  if (std::ranges::min(shape) < 0)
    fail(function, "the shape is ", text(shape), ", but no extent may be negative");
  // By division, since the product may overflow.
  if (std::ranges::min(shape) > 0 && std::cmp_less(elements / shape[2] / shape[1], shape[0])) {
    fail(function, "the storage has ", elements, " elements, too few for ", text(shape),
         " (batch x rows x columns)");
  }
}

void require_square(const char* function, const Argument& a) {
  if (a.shape[1] != a.shape[2])
    fail<ShapeError>(function, a.name, " is ", matrix_text(a.shape), ", but must be square");
}

void require_shape(const char* function, const Argument& argument, const Shape& needed,
                   const Argument& a) {
  if (argument.shape[0] != needed[0]) {
    fail<ShapeError>(function, argument.name, " is for a batch of ", argument.shape[0], ", but ",
                     a.name, " has a batch of ", needed[0]);
  }
  if (argument.shape != needed) {
    fail<ShapeError>(function, argument.name, " is ", matrix_text(argument.shape), ", but must be ",
                     matrix_text(needed), " when ", a.name, " is ", matrix_text(a.shape));
  }
}

void require_even_split(const char* function, std::int64_t columns, std::int64_t batch) {
  if (batch < 1 || columns % batch != 0)
    fail(function, "batch is ", batch, ", but must be positive and divide the ", columns,
         " columns");
}

void require_readable(const char* function, const Argument& input, std::int64_t most_columns) {
  require_within_limits(function, input, max_streamed_rows, most_columns);
  require_sound_memory(function, {&input, 1});
}

void require_same_size(const char* function, std::size_t host, std::size_t device) {
  if (host != device) {
    fail(function, "the host array has ", host, " elements, but the buffer has ", device);
  }
}

}  // namespace covey::detail
