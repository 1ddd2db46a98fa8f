#pragma once

#include "kernels/runtime/cuda/group.h"

namespace covey::kernels {

/// The threads of a group that solve one matrix: all of them, or some lanes of a warp. The
/// subgroups of a warp go through its barriers and reductions in lockstep. A subgroup is itself a
/// `Group`.
template <Group G>
class Subgroup : public G {
 public:
  COVEY_DEVICE explicit Subgroup(G group)
      : G(group), rank_(group.thread_rank()), size_(group.size()) {}
  /// `size` is a power of two.
  COVEY_DEVICE Subgroup(G group, int size)
      : G(group), rank_(group.thread_rank() & (size - 1)), size_(size) {}

  COVEY_DEVICE int thread_rank() const { return rank_; }
  COVEY_DEVICE int size() const { return size_; }

  template <class V, class Combine>
  COVEY_DEVICE V reduce(V value, Combine combine) const {
    return kernels::reduce(static_cast<const G&>(*this), size_, value, combine);
  }

  COVEY_DEVICE bool any(bool holds) const { return reduce(holds ? 1 : 0, Max{}) != 0; }

  /// Whether `holds` in any thread that shares this one's barriers. All may branch on it.
  COVEY_DEVICE bool any_in_lockstep(bool holds) const {
    return size_ > warp_size ? any(holds) : !this->warp().all(!holds);
  }

 private:
  int rank_;
  int size_;
};

}  // namespace covey::kernels
