// Checks for the public functions that are not operations. Each throws covey::Error.
#pragma once

#include <cstddef>
#include <cstdint>

#include "covey/detail/call.h"

namespace covey::detail {

/// Refuses storage of fewer elements than a dense batch of this shape has.
void require_room(const char* function, std::size_t elements, const Shape& shape);

void require_same_size(const char* function, std::size_t host, std::size_t device);

/// Refuses a batch that does not divide the columns of the matrix in which it lies.
void require_even_split(const char* function, std::int64_t columns, std::int64_t batch);

/// Refuses an input that is past the limits or cannot be read, before any copy of it is allocated.
void require_readable(const char* function, const Argument& input, std::int64_t most_columns);

}  // namespace covey::detail
