#pragma once

#include <cstddef>

#include "kernels/primitives/gpu/sorted_index.h"
#include "kernels/runtime/arena.h"

namespace covey::kernels {

/// A real symmetric tridiagonal matrix, and the spare memory that its solvers take turns to use.
template <class R>
struct Tridiagonal {
  static constexpr int spare_per_row = 12 * sizeof(R);

  /// The arrays have `room` for a multiple of 4 rows, and at least `order`.
  COVEY_HOST_DEVICE constexpr Tridiagonal(Arena& arena, int room, int order)
      : n(order),
        capacity(room),
        d(arena.take<R>(room, 16)),
        e(arena.take<R>(room)),
        spare(arena.take<std::byte>(spare_per_row * room)) {}

  /// The entry between rows k and k + 1, which is zero past either end.
  COVEY_DEVICE R off_diagonal(int k) const { return 0 <= k && k < n - 1 ? e[k] : R{0}; }

  /// Makes `Scratch(arena, capacity)` in the spare memory.
  template <class Scratch>
  COVEY_DEVICE Scratch borrow() const {
    static_assert(bytes_for<Scratch>(4) <= 4 * spare_per_row);
    return scratch_at<Scratch>(spare, capacity);
  }

  int n;
  int capacity;
  R* d;  ///< The diagonal.
  R* e;  ///< The off-diagonal.
  std::byte* spare;
};

/// What a solver hands to one thread.
template <class R>
struct Eigenvalue {
  R value = 0;
  int index = no_index;  ///< In ascending order.
  bool converged = true;
};

}  // namespace covey::kernels
