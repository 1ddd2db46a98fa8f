// The stacked QR, with the dense rows in registers.
#pragma once

#include "kernels/primitives/gpu/column_scaling.h"
#include "kernels/primitives/gpu/reflector_in_registers.h"
#include "kernels/primitives/gpu/stacked_factors.h"
#include "kernels/runtime/cuda/fragment.h"
#include "kernels/runtime/cuda/subgroup.h"

namespace covey::kernels {

/// Applies reflector k to the slots from `round` on, and to row k of the top. Columns up to k are
/// finished with, so it does no harm to reflect them again.
template <class Top, Group G, class T, class Class>
COVEY_DEVICE void reflect_stacked(Subgroup<G> group, const StackedReflector<T>& h,
                                  const ReflectorRows<T, Class>& tail, const StackedFactors<T>& f,
                                  Fragment<T, Class>& a, int round, int k) {
  a.for_each_column(round, [&](int c) {
    const int j = a.column(c);
    const bool has_top = a.row_lane() == 0 && (c > round || j > k);
    const T dot = tail.dot(group, a[c]);
    if constexpr (Top::is_dense) {
      const T above = group.warp().broadcast(Class::row_lanes, has_top ? f(k, j) : T{0}, 0);
      tail.add_to(a[c], h.weight(above, dot));
      if (has_top) f(k, j) = h.new_above(above, dot);
    } else {
      tail.add_to(a[c], h.sigma * dot);
      if (has_top) f(k, j) = dot * h.inverse_beta;
    }
  });
}

/// Fills `f` from `a`, and returns the largest magnitude that this thread saw in the input. Each
/// tail passes through its own column of the tile, and stays. The caller needs a barrier after.
template <Group G, class T, class Class, class Top>
COVEY_DEVICE Magnitude factor_stacked(Subgroup<G> group, Fragment<T, Class>& a, const Top& top,
                                      const StackedFactors<T>& f) {
  using Frag = Fragment<T, Class>;
  const auto team_of = [&](int c) {
    return Team{a.row_lane(), Class::row_lanes, a.column(c) < f.tails.columns};
  };
  Scaling<Real<T>> scalings[Frag::column_slots];
  const Magnitude largest = scale_columns(
      group, a, scalings, [&](int c) { return top.measure(f, team_of(c), a.column(c)); });
  a.for_each_column(0, [&](int c) {
    top.scale(f, team_of(c), a.column(c), scalings[c].factor());
    if (a.row_lane() == 0) f.scalings[a.column(c)] = scalings[c];
  });

  a.for_each_column(0, [&](int round) {
    const int first = round * Class::column_lanes;
    COVEY_UNROLL_BY(1)
    for (int k = first; k < min(first + Class::column_lanes, f.tails.columns); ++k) {
      if (a.column(round) == k) a.write(a[round], f.tails.column(k));
      group.sync();  // Column k is published, and the top scaled, before any lane reads them.
      const ReflectorRows<T, Class> tail(a, f.tails.column(k));
      const auto h = StackedReflector<T>::of(f(k, k), tail.norm2(group));
      if (group.thread_rank() == 0) f.reflectors[k] = h;
      reflect_stacked<Top>(group, h, tail, f, a, round, k);
    }
  });
  return largest;
}

}  // namespace covey::kernels
