// A matrix in the memory that a group shares, and teams of lanes that take a column each.
#pragma once

#include "kernels/group/group.h"

namespace covey::kernels {

/// Column-major, with a leading dimension that is chosen to spread accesses over the banks.
template <class T>
struct Tile {
  T* data;
  int rows;
  int columns;
  int leading;

  COVEY_DEVICE T* column(int j) const { return data + j * leading; }
  COVEY_DEVICE T& operator()(int i, int j) const { return column(j)[i]; }
  COVEY_DEVICE Tile first_columns(int most) const {
    return {data, rows, min(most, columns), leading};
  }
  /// Everything from row `i` down and from column `j` on.
  COVEY_DEVICE Tile corner(int i, int j) const {
    return {column(j) + i, rows - i, columns - j, leading};
  }
};

/// One lane's share of a column: the rows `lane`, `lane + width` and so on, below `end`.
struct Share {
  int lane;
  int width;
  int end;

  /// Whether this is the one lane that does what a column needs done once.
  COVEY_DEVICE bool leads() const { return lane == 0 && end > 0; }

  template <class Visit>
  COVEY_DEVICE void for_each_row(int top, Visit visit) const {
    COVEY_UNROLL_BY(4)
    for (int i = top + lane; i < end; i += width) visit(i);
  }
};

/// Deals columns out to teams of `width` lanes, and calls `visit(column, share)`. The first
/// columns go to the first warp. A warp stays together, so `visit` may reduce over its team: a
/// team with no column left is given an empty share of a valid one.
template <Group G, class Visit>
COVEY_DEVICE void for_each_column(G group, int width, int rows, int columns, Visit visit) {
  const int lane = group.rank() % warp_size;
  const int shift = log2_of(width);
  for (int first = (group.rank() - lane) >> shift; first < columns;
       first += group.size() >> shift) {
    const int column = first + (lane >> shift);
    visit(min(column, columns - 1), Share{lane & (width - 1), width, column < columns ? rows : 0});
  }
}

/// One lane of a team in which row i always falls to lane i mod `width`. A lane can then come back
/// to its entries with no barrier.
struct Team {
  int lane;
  int width;
  bool has_column;

  COVEY_DEVICE bool owns(int i) const { return has_column && (i & (width - 1)) == lane; }

  template <class Visit>
  COVEY_DEVICE void for_each_own(int begin, int end, Visit visit) const {
    COVEY_UNROLL_BY(2)
    for (int i = begin + ((lane - begin) & (width - 1)); i < (has_column ? end : 0); i += width)
      visit(i);
  }
};

/// `for_each_column`, for `visit(column, team)`.
template <Group G, class Visit>
COVEY_DEVICE void for_each_team(G group, int width, int columns, Visit visit) {
  for_each_column(group, width, 1, columns,
                  [&](int j, Share share) { visit(j, Team{share.lane, width, share.end > 0}); });
}

/// Sets every entry of `a` to `value(row, column)`.
template <Group G, class T, class Value>
COVEY_DEVICE void assign(G group, int width, Tile<T> a, Value value) {
  for_each_column(group, width, a.rows, a.columns, [&](int j, Share share) {
    share.for_each_row(0, [&](int i) { a(i, j) = value(i, j); });
  });
}

/// The leading dimension at which a warp's teams, each reading down its own column, meet in no
/// bank: an odd multiple of the width, unless one team already spans all 128 bytes of banks.
template <class T>
constexpr int leading_dimension(int rows, int width) {
  const int unit = width * sizeof(T) < 128 ? width : 1;
  return (ceil_div(rows, unit) | 1) * unit;
}

}  // namespace covey::kernels
