// Right-hand sides in a tile, with a team for each.
#pragma once

#include "kernels/runtime/cuda/team.h"
#include "kernels/solve/gpu/right_hand_side.h"

namespace covey::kernels {

template <Group G, class T>
struct ColumnsInMemory {
  G group;
  Tile<T> x;
  const Units<T>& units;

  /// Calls `visit(j, team, its lanes, its entries)` for each column.
  template <class Visit>
  COVEY_DEVICE void for_each(Visit visit) const {
    for_each_team(group, width_for_all(group, x.columns), x.columns, [&](int j, Team team) {
      visit(j, team, Subgroup(group.warp(), team.width), [&](auto visit_entry) {
        team.for_each_own(0, x.rows, [&](int i) { visit_entry(i, x(i, j)); });
      });
    });
  }

  /// Unless `unit` is negative, this is the identity's column of that number.
  template <class Lanes, class Entries>
  COVEY_DEVICE RightHandSide<T> scale(std::int64_t unit, Lanes lanes, Entries entries) const {
    return unit < 0 ? RightHandSide<T>::scale(lanes, units, entries)
                    : RightHandSide<T>::set_to_unit(static_cast<int>(unit), units, entries);
  }
};

/// Which matrix a block has.
struct BlockStage {
  std::int64_t number;

  COVEY_DEVICE std::int64_t matrix() const { return number; }
  COVEY_DEVICE static bool in_batch() { return true; }
  template <class U>
  COVEY_DEVICE View<U> part_of(const View<U>& view) const {
    return view.slice(number, 1);
  }
};

}  // namespace covey::kernels
