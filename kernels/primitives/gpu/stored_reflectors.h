// Multiplies a panel of columns in registers by reflectors in global memory, as LAPACK's unm2r
// does. The reflectors pass through shared memory a round at a time. Within a round there is no
// barrier, and no reflector to make, so nearly every instruction is arithmetic.
#pragma once

#include "covey/view.h"
#include "kernels/math/views.h"
#include "kernels/primitives/gpu/reflector_in_registers.h"
#include "kernels/primitives/gpu/split_sums.h"
#include "kernels/runtime/cuda/transfer.h"

namespace covey::kernels {

/// The reflectors in a round, and so the columns of the tile that they pass through.
template <class Class>
inline constexpr int stored_round = min(Class::columns, 32);

/// A block's matrices in LAPACK's format, with a reflector in each column.
template <class T>
struct StoredReflectors {
  View<const T> factors;
  const T* tau;  ///< Of this thread's matrix.
  int skip;      ///< The fragment's row that meets the first row of `factors`.
};

/// c += gain v (v^H c). A wide team is bound by its shuffles, and so splits its columns' sums.
template <Group G, class T, class Class>
COVEY_DEVICE void reflect_every_column(G group, const ReflectorRows<T, Class>& v, T gain,
                                       Fragment<T, Class>& c) {
  using Frag = Fragment<T, Class>;
  constexpr int slots = Frag::column_slots;
  if constexpr (Class::row_lanes < 16 || ceil_power_of_two(slots) != slots) {
    v.apply(group, gain, c, 0, every_column);
  } else {
    T dots[slots];
    c.for_each_column(
        0, [&](int slot) { dots[slot] = partial_dot<Frag, true>(v.rows(), c[slot], v.top()); });
    const T weight = gain * split_sums<slots, Class::row_lanes>(group.warp(), dots);
    c.for_each_column(
        0, [&](int slot) { v.add_to(c[slot], group.warp().broadcast(slots, weight, slot)); });
  }
}

/// `tiles` are the block's, and `tile` is this thread's. Their rows below those of the factors must
/// be zero. The caller needs a barrier before it writes to the factors or the tiles.
template <bool Adjoint, Group G, class T, class Class, int Matrices, int Abreast>
COVEY_DEVICE void apply_stored_reflectors(G group, const StoredReflectors<T>& stored,
                                          Tiles<T, Matrices, Abreast> tiles, const T* tile,
                                          Fragment<T, Class>& c) {
  constexpr int span = stored_round<Class>;
  static_assert(Class::rows % span == 0);
  const int skip = stored.skip;
  const auto count = static_cast<int>(stored.factors.columns);
  const int rounds = count > 0 ? ceil_div(skip + count, span) - skip / span : 0;
  // Unrolled, this loop would have the compiler keep every round's addresses in registers.
  COVEY_UNROLL_BY(1)
  for (int turn = 0; turn < rounds; ++turn) {
    const int round = skip / span + (Adjoint ? turn : rounds - 1 - turn);
    const int begin = max(round * span, skip);
    const int end = min((round + 1) * span, skip + count);
    const View<const T> tails =
        rows_of(columns_of(stored.factors, begin - skip, end - begin), begin - skip, Class::rows);
    auto to = tiles;
    to.data = c.column_in(tiles.data, begin - round * span) + begin;
    group.sync();  // The factors are written, and the tile read, before the one goes to the other.
    fetch<Space::shared>(group, tails, to);
    group.sync();  // The reflectors have arrived before any lane reads them.
    unrolled<Class::rows / span>(0, [&](int known) {
      if (known != round) return;
      COVEY_UNROLL_BY(1)
      for (int done = 0; done < end - begin; ++done) {
        const int k = Adjoint ? begin + done : end - 1 - done;
        const T tau = stored.tau[k - skip];
        ReflectorRows<T, Class> v(c, c.column_in(tile, k - known * span), known * span, k, span);
        v.set_head(c, 1);
        reflect_every_column(group, v, Adjoint ? -conj(tau) : -tau, c);
      }
    });
  }
}

}  // namespace covey::kernels
