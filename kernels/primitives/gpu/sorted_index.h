// Sorts a value in each of a subgroup's threads, by counting those that precede it.
#pragma once

#include "kernels/math/scaling.h"
#include "kernels/runtime/cuda/subgroup.h"

namespace covey::kernels {

/// The index of a thread that has no value.
inline constexpr int no_index = -1;

/// Whether the key at position k sorts before one's own. Ties go by position.
template <class R>
COVEY_DEVICE bool precedes(R key, int k, R own, int position) {
  return k < position ? key <= own : key < own;
}

/// The place of this thread's value among those of the first n threads, in ascending order. NaN
/// sorts as 0, so the places are always a permutation.
template <Group G, class R>
COVEY_DEVICE int sorted_index(Subgroup<G> group, R* keys, int n, R value) {
  const R own = is_finite<R>(magnitude(value)) ? value : 0;
  if (group.thread_rank() < n) keys[group.thread_rank()] = own;
  group.sync();  // The keys are written before any thread counts those below its own.
  int index = 0;
  COVEY_UNROLL_BY(4)
  for (int k = 0; k < n; ++k) {
    if (precedes(keys[k], k, own, group.thread_rank())) ++index;
  }
  return group.thread_rank() < n ? index : no_index;
}

}  // namespace covey::kernels
