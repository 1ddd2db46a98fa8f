// How an elastic size class's time depends on its width, fitted on an H200.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace covey::kernels::hopper {

/// Up to so many threads for each multiprocessor, more of them cost no time: twice what it holds.
constexpr std::int64_t threads_to_fill(int registers) { return 2 * 65'536 / registers; }

/// In no unit, for so many `passes` of a matrix through its fragments. Each doubling of a team adds
/// a shuffle to every sum. A very narrow one has more matrices' scratch to each warp, and so fewer
/// warps.
constexpr double elastic_time(int multiprocessors, int registers, std::int64_t threads, int width,
                              double passes) {
  const double each = 1 + 0.1 * std::countr_zero<unsigned>(width) + 0.5 / width;
  return static_cast<double>(std::max(threads, threads_to_fill(registers) * multiprocessors)) *
         each * (passes + 0.25);
}

/// A panel costs right-hand sides so much more where there are several panels.
inline constexpr double later_right_hand_sides = 1.3;

}  // namespace covey::kernels::hopper
