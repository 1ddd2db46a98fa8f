// The stacked QR, in place in a tile, at any size. Teams of `width` lanes take a column each.
#pragma once

#include "kernels/primitives/gpu/column_scaling.h"
#include "kernels/primitives/gpu/stacked_factors.h"

namespace covey::kernels {

/// Returns the largest magnitude that this thread saw in the input. The caller has a barrier
/// before, and needs no barrier after: the last reflector has no column left to update.
template <Group G, class T, class Top>
COVEY_DEVICE Magnitude factor_stacked(G group, int width, const Top& top,
                                      const StackedFactors<T>& f) {
  const Tile<T> a = f.tails;
  Magnitude largest = 0;
  for_each_team(group, width, a.columns, [&](int j, Team team) {
    const Magnitude peak =
        scale_column(group, team.range(a.rows), a.column(j), top.measure(f, team, j));
    const auto scaling = column_scaling<Real<T>>(peak);
    top.scale(f, team, j, scaling.factor());
    if (team.owns(0)) f.scalings[j] = scaling;
    largest = max(largest, peak);
  });

  for (int k = 0; k < a.columns; ++k) {
    // As in QR, the first warp makes the next reflector while the others finish the update.
    if (group.thread_rank() < warp_size) {
      group.warp().sync();  // One team has updated column k before the whole warp reads it.
      Real<T> tail2 = 0;
      Team{group.thread_rank(), warp_size, true}.for_each_own(
          0, a.rows, [&](int i) { tail2 = add_abs2(tail2, a(i, k)); });
      const auto h = StackedReflector<T>::of(f(k, k), team_sum(group, warp_size, tail2));
      if (group.thread_rank() == 0) f.reflectors[k] = h;
    }
    group.sync();  // The reflector is kept, and the last one applied, before this one is.
    for_each_team(group, width, a.columns - k - 1, [&](int after, Team team) {
      const int j = k + 1 + after;
      const T above = f.reflect(group, team, k, true,
                                Top::is_dense && team.owns(k) ? f(k, j) : T{0}, a.column(j));
      if (team.owns(k)) f(k, j) = above;
    });
  }
  return largest;
}

}  // namespace covey::kernels
