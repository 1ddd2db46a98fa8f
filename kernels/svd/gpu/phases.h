// The rule of `kernels/math/phase.h`, for pairs of singular vectors in memory.
#pragma once

#include "covey/view.h"
#include "kernels/math/phase.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/runtime/cuda/team.h"

namespace covey::kernels {

/// A view's first matrix, in the place of a tile.
template <class T>
struct InView {
  View<T> view;
  int rows = static_cast<int>(view.rows);
  int columns = static_cast<int>(view.columns);

  COVEY_DEVICE T& operator()(int i, int j) const { return view(0, i, j); }
};

/// Gives each column of `anchored` its phase, and turns that of `other` the other way. `other` may
/// have no rows.
template <Group G, template <class> class Columns, class T>
COVEY_DEVICE void fix_phases(Subgroup<G> group, Columns<T> anchored, Columns<T> other) {
  const int width = width_for_all(group, anchored.columns);
  for_each_team(group, width, anchored.columns, [&](int j, Team team) {
    const auto for_each_entry = [&](const Columns<T>& x, auto visit) {
      in_bursts<4>(team.lane, width, team.range(x.rows).end, [&](int i) { return x(i, j); }, visit);
    };
    Real<T> largest2 = 0;
    for_each_entry(anchored, [&](int, T entry) { largest2 = max(largest2, abs2(entry)); });
    largest2 = group.warp().reduce(width, largest2, Max{});
    const int end = team.range(anchored.rows).end;
    int own = team.lane;
    while (own < end && !is_strong(anchored(own, j), largest2)) own += width;
    const T candidate = own < end ? anchored(own, j) : T{1};
    const int anchor = -group.warp().reduce(width, -own, Max{});
    const T turn = turn_for(group.warp().broadcast(width, candidate, anchor & (width - 1)));
    for_each_entry(anchored,
                   [&](int i, T entry) { anchored(i, j) = turned(entry, turn, i == anchor); });
    for_each_entry(other, [&](int i, T entry) { other(i, j) = entry * conj(turn); });
  });
}

}  // namespace covey::kernels
