#pragma once

#include "kernels/group/group.h"

namespace covey::kernels {

/// The threads of a group that share one matrix: all of them, or some lanes of a warp. The crews
/// of a warp have matrices of one size, and go through its barriers and reductions together.
template <Group G>
class Crew : public G {
 public:
  COVEY_DEVICE explicit Crew(G group) : G(group), rank_(group.rank()), size_(group.size()) {}
  COVEY_DEVICE Crew(G group, int size) : G(group), rank_(group.rank() % size), size_(size) {}

  COVEY_DEVICE int rank() const { return rank_; }
  COVEY_DEVICE int size() const { return size_; }

  template <class V, class Combine>
  COVEY_DEVICE V combined(V value, Combine combine) const {
    return kernels::reduce(static_cast<const G&>(*this), size_, value, combine);
  }

  COVEY_DEVICE bool any(bool holds) const { return combined(holds ? 1 : 0, Max{}) != 0; }

  /// Whether it holds for any thread that shares this one's barriers, so that all can branch on it.
  COVEY_DEVICE bool any_in_step(bool holds) const {
    return size_ > warp_size ? any(holds) : !this->warp().all(!holds);
  }

 private:
  int rank_;
  int size_;
};

}  // namespace covey::kernels
