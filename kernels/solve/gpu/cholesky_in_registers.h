// A = L L^H, as in LAPACK's potrf, for a matrix that a grid of lanes holds in registers. Rounds and
// steps are as in `qr_in_registers.h`. Slots that lie wholly above the diagonal cost nothing, and
// what the others hold there is never used.
//
// A step divides by its pivot, and the square roots are taken at the end, all at once.
#pragma once

#include "kernels/math/roots.h"
#include "kernels/primitives/gpu/product.h"
#include "kernels/primitives/gpu/qr_in_registers.h"

namespace covey::kernels {

/// Subtracts column k's part from the later columns, and returns its pivot. Column k is in the
/// tile. The next is published there as soon as it is final, so that the other work hides the
/// store.
template <Group G, class T, class Class>
COVEY_DEVICE Real<T> cholesky_step(G group, Fragment<T, Class>& a, T* tile, int round, int k) {
  using Frag = Fragment<T, Class>;
  const T* const column = a.column_in(tile, k);
  group.sync();  // Column k is published before any lane reads it.
  const Real<T> pivot = real(column[k]);
  const Real<T> gain = -reciprocal(pivot);
  const auto own_rows = a.read(column, round * Class::column_lanes);
  T weights[Frag::column_slots];
  a.for_each_column(round, [&](int c) { weights[c] = conj(column[a.column(c)]) * gain; });
  a.for_each_column(round, [&](int c) {
    const int top = c * Class::column_lanes;
    if (c > round || a.column(c) > k) add_multiple<Frag>(a[c], own_rows, weights[c], top);
    if (c <= round + 1 && a.column(c) == k + 1) a.write(a[c], a.column_in(tile, k + 1), top);
  });
  return pivot;
}

/// Overwrites the tile's lower triangle with L or, if `transposes`, its upper triangle with L^T.
/// The other is left with anything. A pivot that is not positive leaves NaN on the diagonal. The
/// caller has a barrier before, and needs one after.
template <class Class, Group G, class T>
COVEY_DEVICE void cholesky(G group, Steps steps, T* tile, bool transposes) {
  using Frag = Fragment<T, Class>;
  Frag a(group.thread_rank());
  Real<T> pivots[Frag::column_slots];
  a.for_each_column(
      0, [&](int c) { a[c] = a.read(a.column_in(tile, a.column(c)), c * Class::column_lanes); });

  a.for_each_column(0, [&](int round) {
    const int top = round * Class::column_lanes;
    pivots[round] = 1;
    COVEY_UNROLL_BY(1)
    for (int k = max(top, steps.begin); k < top + Class::column_lanes; ++k) {
      const Real<T> pivot = cholesky_step(group, a, tile, round, k);
      if (a.column(round) == k) pivots[round] = pivot;
    }
  });
  group.sync();  // The last column has been read before L overwrites it.

  a.for_each_column(0, [&](int c) {
    const int top = c * Class::column_lanes;
    const int j = a.column(c);
    const Root<Real<T>> diagonal = root(pivots[c]);
    a.for_each_row(top, [&](int r) {
      const bool may_be_diagonal = a.first_row(r) < top + Class::column_lanes;
      a[c].row[r] = select(may_be_diagonal && a.row(r) == j, T{diagonal.value},
                           a[c].row[r] * diagonal.inverse);
    });
    if (!transposes) return a.write(a[c], a.column_in(tile, j), top);
    a.for_each_row(top, [&](int r) {
      if (a.first_row(r) >= top + Class::column_lanes || a.row(r) >= j)
        a.column_in(tile, a.row(r))[j] = a[c].row[r];
    });
  });
}

}  // namespace covey::kernels
