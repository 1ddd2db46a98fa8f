#pragma once

#include "kernels/math/portable.h"

namespace covey::kernels {

/// A real symmetric tridiagonal matrix and its solvers' scratch, in one piece of memory that starts
/// on 16 bytes.
template <class R>
struct Tridiagonal {
  static constexpr int scratch_per_row = 12;
  static constexpr int reals_per_row = scratch_per_row + 2;

  int n;
  int capacity;  ///< A multiple of 4, and at least n.
  R* d;          ///< The diagonal.
  R* e;          ///< The off-diagonal.
  R* scratch;

  COVEY_DEVICE Tridiagonal(R* memory, int room, int order)
      : n(order), capacity(room), d(memory), e(memory + room), scratch(memory + 2 * room) {}

  /// The entry between rows k and k + 1, which is zero past either end.
  COVEY_DEVICE R joint(int k) const { return 0 <= k && k < n - 1 ? e[k] : R{0}; }
};

/// What a solver hands to one thread.
template <class R>
struct Eigenvalue {
  static constexpr int none = -1;

  R value = 0;
  int rank = none;  ///< How many come before it, in ascending order.
  bool converged = true;
};

}  // namespace covey::kernels
