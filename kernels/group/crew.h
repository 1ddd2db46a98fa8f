#pragma once

#include "kernels/group/group.h"

namespace covey::kernels {

/// The threads of a group that share one matrix: all of them, or some lanes of a warp. The crews
/// of a warp have matrices of one size, and go through its barriers and reductions together.
template <Group G>
struct Crew {
  G group;
  int rank;
  int size;

  COVEY_DEVICE void sync() const { group.sync(); }

  template <class V, class Combine>
  COVEY_DEVICE V reduce(V value, Combine combine) const {
    return kernels::reduce(group, size, value, combine);
  }

  COVEY_DEVICE bool any(bool holds) const { return reduce(holds ? 1 : 0, Max{}) != 0; }
};

}  // namespace covey::kernels
