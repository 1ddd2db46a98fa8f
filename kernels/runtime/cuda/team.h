// A team is the neighbouring lanes of a warp that work on one column: `width` of them, a power of
// two.
#pragma once

#include "kernels/math/roots.h"
#include "kernels/runtime/cuda/group.h"
#include "kernels/runtime/cuda/tile.h"

namespace covey::kernels {

/// Calls `use(i, load(i))` for i = `first`, `first + step` and so on, below `end`. The loads of a
/// burst are all issued before any is used, even where `use` stores to memory.
///
/// The compiler's own unrolling would divide by the step, which costs more than a short loop.
template <int Burst, class Load, class Use>
COVEY_DEVICE void in_bursts(int first, int step, int end, Load load, Use use) {
  COVEY_UNROLL_BY(1)
  for (; first + (Burst - 1) * step < end; first += Burst * step) {
    decltype(load(0)) loaded[Burst];
    COVEY_UNROLL
    for (int b = 0; b < Burst; ++b) loaded[b] = load(first + b * step);
    COVEY_UNROLL
    for (int b = 0; b < Burst; ++b) use(first + b * step, loaded[b]);
  }
  if constexpr (Burst > 1) in_bursts<max(Burst / 4, 1)>(first, step, end, load, use);
}

/// One lane's rows of a column: `lane`, `lane + width` and so on, below `end`.
struct RowRange {
  int lane;
  int width;
  int end;

  /// Whether this is the one lane that does what a column needs done once.
  COVEY_DEVICE bool leads() const { return lane == 0 && end > 0; }

  template <int Burst = 4, class Visit>
  COVEY_DEVICE void for_each_row(int top, Visit visit) const {
    in_bursts<Burst>(
        top + lane, width, end, [](int i) { return i; }, [&](int i, int) { visit(i); });
  }

  /// Sets `x[i]` to `value(i)`, which may read no other entry of `x`.
  template <class T, class Value>
  COVEY_DEVICE void set_rows(int top, T* x, Value value) const {
    in_bursts<4>(top + lane, width, end, value, [&](int i, const auto& entry) { x[i] = entry; });
  }
};

/// Assigns columns to teams of `width` lanes, and calls `visit(column, range)`. The first
/// columns go to the first warp. A warp stays together, so `visit` may reduce over its team: a
/// team with no column left is given an empty range of a valid column.
template <Group G, class Visit>
COVEY_DEVICE void for_each_column(G group, int width, int rows, int columns, Visit visit) {
  const int lane = group.thread_rank() % warp_size;
  const int shift = log2_of(width);
  for (int first = (group.thread_rank() - lane) >> shift; first < columns;
       first += group.size() >> shift) {
    const int column = first + (lane >> shift);
    visit(min(column, columns - 1),
          RowRange{lane & (width - 1), width, column < columns ? rows : 0});
  }
}

/// One lane of a team in which row i always falls to lane i mod `width`. A lane can then come back
/// to its entries with no barrier.
struct Team {
  int lane;
  int width;
  bool has_column;

  COVEY_DEVICE bool owns(int i) const { return has_column && (i & (width - 1)) == lane; }
  COVEY_DEVICE RowRange range(int rows) const { return {lane, width, has_column ? rows : 0}; }

  template <class Visit>
  COVEY_DEVICE void for_each_own(int begin, int end, Visit visit) const {
    RowRange{(lane - begin) & (width - 1), width, has_column ? end : 0}.for_each_row<2>(begin,
                                                                                        visit);
  }
};

/// The widest teams that leave one for each column.
template <Group G>
COVEY_DEVICE int width_for_all(G group, int columns) {
  return 1 << log2_of(clamp(small_quotient(group.size(), max(columns, 1)), 1, warp_size));
}

/// `for_each_column`, for `visit(column, team)`.
template <Group G, class Visit>
COVEY_DEVICE void for_each_team(G group, int width, int columns, Visit visit) {
  for_each_column(group, width, 1, columns,
                  [&](int j, RowRange range) { visit(j, Team{range.lane, width, range.end > 0}); });
}

/// Sets every entry of `a` to `value(row, column)`.
template <Group G, class T, class Value>
COVEY_DEVICE void assign(G group, int width, Tile<T> a, Value value) {
  for_each_column(group, width, a.rows, a.columns, [&](int j, RowRange range) {
    range.set_rows(0, a.column(j), [&](int i) { return value(i, j); });
  });
}

}  // namespace covey::kernels
