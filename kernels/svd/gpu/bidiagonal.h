#pragma once

#include <cstddef>

#include "kernels/runtime/arena.h"
#include "kernels/runtime/cuda/tile.h"

namespace covey::kernels {

/// A real upper bidiagonal matrix, and the spare memory that the later steps take turns to use.
template <class R>
struct Bidiagonal {
  static constexpr int spare_per_row = 14 * sizeof(R);

  /// The arrays have `room` for a multiple of 4 rows, and at least `order`.
  COVEY_HOST_DEVICE constexpr Bidiagonal(Arena& arena, int room, int order)
      : n(order),
        capacity(room),
        d(arena.take<R>(room, 16)),
        e(arena.take<R>(room)),
        spare(arena.take<std::byte>(spare_per_row * room)) {}

  /// Makes `Scratch(arena, capacity)` in the spare memory.
  template <class Scratch>
  COVEY_DEVICE Scratch borrow() const {
    static_assert(bytes_for<Scratch>(4) <= 4 * spare_per_row);
    return scratch_at<Scratch>(spare, capacity);
  }

  int n;
  int capacity;
  R* d;  ///< The diagonal.
  R* e;  ///< Entry k lies beside `d[k]`, in its row. There are n - 1.
  std::byte* spare;
};

/// The singular vectors of such a matrix.
template <class R>
struct RealVectors {
  Tile<R> left;
  Tile<R> right;
};

}  // namespace covey::kernels
