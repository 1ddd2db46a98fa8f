// How a size class's time depends on its width and its matrix, fitted on an H200.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

/// Up to so many threads for each multiprocessor, more of them cost no time: 1.75 times as many as
/// its registers hold.
constexpr std::int64_t threads_to_fill(int registers) { return 7 * 16'384 / registers; }

/// In no unit, for so many `passes` of a matrix through its fragments. Each doubling of a team adds
/// a shuffle to every sum. A very narrow one has more matrices' scratch to each warp, and so fewer
/// warps.
constexpr double elastic_time(int multiprocessors, int registers, std::int64_t threads, int width,
                              double passes) {
  const double each = 1 + 0.1 * std::countr_zero<unsigned>(width) + 0.5 / width;
  return static_cast<double>(std::max(threads, threads_to_fill(registers) * multiprocessors)) *
         each * (passes + 0.25);
}

/// A thin team's pass costs more where its sums cross warps, or where a stream's team reads no
/// more than a sector at a time.
constexpr double thin_pass(int width, std::size_t entry_bytes, int panels) {
  if (width > 32) return 1.25;
  if (panels == 1 || width * entry_bytes > 32) return 1;
  return width * entry_bytes == 32 ? 1.15 : 1.5;
}

/// The time of QR's steps in a size class of fixed width, in units of the update of one entry.
struct WorkModel {
  int per_entry;        ///< For loading, scaling and storing it.
  int per_lane_step;    ///< Every lane makes each reflector.
  double per_register;  ///< More registers leave room for fewer warps.

  /// Each of the kernel's steps updates the corner that is left.
  template <class RegisterKernel>
  double operator()(const TunedClass& tuned, const RegisterKernel& kernel) const {
    const auto [begin, end] = kernel.own_steps();
    const int lanes = tuned.row_lanes * tuned.column_lanes;
    int work = per_entry * tuned.rows * tuned.columns;
    for (int k = begin; k < end; ++k)
      work += (tuned.rows - k) * (tuned.columns - k) + per_lane_step * lanes;
    return work * (1 + per_register * tuned.registers);
  }
};

/// Over a thousand shapes, the class with the least work was on average within 1% of the quickest.
inline constexpr WorkModel qr_work{.per_entry = 4, .per_lane_step = 12, .per_register = 1 / 1152.0};

/// Up to so many rows, a thin class would be mostly padding, and a fixed one is quicker.
constexpr int most_rows_before_thin(std::int64_t columns) {
  if (columns >= 8) return columns == 8 ? 12 : 24;
  return columns <= 4 ? 4 : 8;
}

/// The rows per column from which a matrix is quicker in an elastic class than in a square one.
constexpr double too_tall_for_square(int class_rows) { return class_rows > 64 ? 1.75 : 2.25; }

/// A panel costs right-hand sides so much more where there are several panels.
inline constexpr double later_right_hand_sides = 1.3;

}  // namespace covey::kernels::hopper
