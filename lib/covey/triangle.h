#pragma once

#include <cstdint>

namespace covey {

/// Which half of a square matrix is meant. Either includes the diagonal.
enum class Triangle : std::uint8_t { lower, upper };

}  // namespace covey
