// Errors, and the checks of shapes. Each check throws an error that names the cause.
#pragma once

#include <cstdint>
#include <sstream>

#include "covey/detail/call.h"
#include "covey/error.h"

namespace covey::detail {

/// Operands whose shapes do not fit together. Python raises NumPy's LinAlgError for it.
class ShapeError : public Error {
 public:
  using Error::Error;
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

void require_square(const char* function, const Argument& a);

/// `a` is the matrix that decides the shape of `argument`.
void require_shape(const char* function, const Argument& argument, const Shape& needed,
                   const Argument& a);

}  // namespace covey::detail
