// A tuning table lists the size classes of one register kernel, for one scalar type, as measured on
// one generation of cards. The tables are in a folder for each generation.
#pragma once

#include <cstdint>
#include <limits>

#include "lib/call/short_list.h"

namespace covey::kernels {

struct TunedClass {
  int rows;
  int columns;
  int row_lanes;
  int column_lanes;
  int registers;  ///< The most for each thread.
  /// Larger batches pass on to the next class. A small batch can pay for more lanes per matrix.
  std::int64_t max_batch = std::numeric_limits<std::int64_t>::max();
  int least_row_lanes = row_lanes;  ///< With fewer than `row_lanes`, the class is elastic.
  /// If not 0, the class is only for a matrix that it holds whole. That must have more than this
  /// percentage of its rows at some width, and more than half of its columns.
  int least_fill = 0;
  /// A shorter, a narrower or a wider matrix passes on to the next class.
  int least_rows = 0;
  int least_columns = 0;
  int most_columns = std::numeric_limits<int>::max();
};

struct TuningTable {
  int generation = 0;  ///< The major number of the compute capability.
  /// The first that holds the problem is taken, unless the plan calls `try_least_work`.
  detail::ShortList<TunedClass, 48> classes{};
};

}  // namespace covey::kernels
