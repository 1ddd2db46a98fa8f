#pragma once

#include <cstdint>

#include "covey/detail/scalar_types.h"

namespace covey::bench {

/// Number `i` of a seed's sequence, by SplitMix64.
template <class R>
COVEY_HOST_DEVICE R noise(std::uint64_t i, std::uint64_t seed) {
  std::uint64_t bits = (i + (seed << 40) + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return static_cast<R>(static_cast<std::int64_t>(bits)) * R(0x1p-63);
}

}  // namespace covey::bench
