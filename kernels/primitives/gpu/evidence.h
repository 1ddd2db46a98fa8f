#pragma once

#include "covey/status.h"
#include "kernels/math/scaling.h"
#include "kernels/math/status.h"
#include "kernels/runtime/cuda/group.h"

namespace covey::kernels {

/// What one thread has seen that decides the status of a factorisation or a solve.
template <class R>
struct Evidence {
  Magnitude largest_input = 0;
  Magnitude largest_output = 0;
  bool deficient = false;

  COVEY_DEVICE Verdict<> verdict() const {
    Verdict<> own;
    own.flag(!is_finite<R>(largest_output), Status::overflow);
    own.flag(deficient, Status::rank_deficient);
    own.flag(!is_finite<R>(largest_input), Status::non_finite);
    return own;
  }

  /// Combines the evidence of the `lanes` threads that solve a matrix. All threads call it.
  template <Group G>
  COVEY_DEVICE Status status(G group, int lanes) const {
    return Verdict<>{reduce(group, lanes, verdict().code, Max{})}.status();
  }
};

}  // namespace covey::kernels
