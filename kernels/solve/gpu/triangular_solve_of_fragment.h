// Triangular solves for many right-hand sides, as in BLAS's trsm. A fragment holds them, and R lies
// in a tile of the same rows. Nothing is written to shared memory, so there is no barrier.
#pragma once

#include "kernels/primitives/gpu/triangular_solve_in_registers.h"

namespace covey::kernels {

/// Solves for row k, which lies in a `slot` of the row lane `owner`, and subtracts its part from
/// the rows that are still to come. Row k itself stays as it is.
template <bool Adjoint, Group G, class T, class Class, class Inverse>
COVEY_DEVICE void eliminate_row(G group, const T* tile, int k, int slot, int owner, Inverse inverse,
                                Fragment<T, Class>& x) {
  using Frag = Fragment<T, Class>;
  T solved[Frag::column_slots];
  x.for_each_column(0, [&](int c) {
    solved[c] = -group.warp().broadcast(Class::row_lanes, x[c].row[slot] * inverse, owner);
  });
  const auto of_column = x.read(x.column_in(tile, k));
  x.for_each_row(0, [&](int r) {
    const int packets_on = (r / Frag::packet - slot / Frag::packet) * (Adjoint ? 1 : -1);
    if (packets_on < 0 || (packets_on == 0 && !(Adjoint ? x.row(r) > k : x.row(r) < k))) return;
    const T entry = Adjoint ? conj(x.column_in(tile, x.row(r))[k]) : of_column.row[r];
    x.for_each_column(0, [&](int c) { x[c].row[r] = add_product(x[c].row[r], entry, solved[c]); });
  });
}

/// x = R^-1 x, or R^-H x. R's diagonal is in `summaries`, as for a `RegisterTriangle`.
template <bool Adjoint, Group G, class T, class Class, class Summary>
COVEY_DEVICE void substitute(G group, const T* tile, const Summary* summaries, Steps steps,
                             Fragment<T, Class>& x) {
  using Frag = Fragment<T, Class>;
  constexpr int packets = Frag::row_slots / Frag::packet;
  const auto in_order = [](int turn, int count) { return Adjoint ? turn : count - 1 - turn; };
  const auto inverse = [&](int k) {
    return Adjoint ? conj(inverse_of(summaries[k])) : inverse_of(summaries[k]);
  };
  unrolled<packets>(0, [&](int packets_turn) {
    const int first_slot = in_order(packets_turn, packets) * Frag::packet;
    COVEY_UNROLL_BY(1)
    for (int lanes_turn = 0; lanes_turn < Class::row_lanes; ++lanes_turn) {
      const int owner = in_order(lanes_turn, Class::row_lanes);
      unrolled<Frag::packet>(0, [&](int turn) {
        const int slot = first_slot + in_order(turn, Frag::packet);
        const int k = Frag::first_row(slot) + owner * Frag::packet;
        if (k >= steps.begin) eliminate_row<Adjoint>(group, tile, k, slot, owner, inverse(k), x);
      });
    }
  });
  x.for_each_row(0, [&](int r) {
    if (x.row(r) < steps.begin) return;
    const auto own = inverse(x.row(r));
    x.for_each_column(0, [&](int c) { x[c].row[r] = x[c].row[r] * own; });
  });
}

}  // namespace covey::kernels
