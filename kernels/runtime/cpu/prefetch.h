#pragma once

#include <cstddef>

#include "kernels/math/portable.h"

namespace covey::kernels::cpu {

/// Starts a range of memory on its way to the cache, a small piece at each of so many turns. That
/// hides the wait behind the arithmetic in between, which a long burst would hold up.
class Prefetch {
 public:
  Prefetch() = default;
  Prefetch(const void* begin, std::ptrdiff_t bytes, int turns)
      : next_(static_cast<const std::byte*>(begin)),
        left_(bytes / line),
        each_(ceil_div<std::ptrdiff_t>(left_, max(turns, 1))) {}

  void take_turn() { fetch(min(each_, left_)); }
  void finish() { fetch(left_); }

 private:
  static constexpr int line = 64;

  void fetch(std::ptrdiff_t lines) {
    for (left_ -= lines; lines > 0; --lines, next_ += line) {
      __builtin_prefetch(next_, 0, 2);
      asm volatile("");  // g++ deletes a loop that only prefetches.
    }
  }

  const std::byte* next_ = nullptr;
  std::ptrdiff_t left_ = 0;
  std::ptrdiff_t each_ = 0;
};

}  // namespace covey::kernels::cpu
