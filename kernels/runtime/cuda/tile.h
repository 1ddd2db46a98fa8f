// A tile is one matrix in the memory that a group shares.
#pragma once

#include "kernels/math/scalar.h"
#include "kernels/runtime/arena.h"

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
  COVEY_DEVICE Real<T> diagonal(int k) const { return real(column(k)[k]); }
  COVEY_DEVICE Tile first_columns(int most) const {
    return {data, rows, min(most, columns), leading};
  }
  /// Everything from row `i` down and from column `j` on.
  COVEY_DEVICE Tile corner(int i, int j) const {
    return {column(j) + i, rows - i, columns - j, leading};
  }
};

template <class T>
COVEY_HOST_DEVICE constexpr Tile<T> take_tile(Arena& arena, int rows, int columns, int leading) {
  return {arena.take<T>(leading * columns), rows, columns, leading};
}

/// A leading dimension with no bank conflicts, when each team of `width` lanes reads down its own
/// column. It is an odd multiple of the width, unless one team already spans all 128 bytes of
/// banks.
template <class T>
constexpr int leading_dimension(int rows, int width) {
  const int unit = width * sizeof(T) < 128 ? width : 1;
  return (ceil_div(rows, unit) | 1) * unit;
}

}  // namespace covey::kernels
