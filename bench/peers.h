// The fastest peers, which are timed only when asked for: cuSolverDx on the GPU, and MKL's compact
// routines on the CPU. They are loaded from a folder at run time, so that no build needs them.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "bench/cell.h"
#include "bench/rivals.h"
#include "covey/view.h"

namespace covey::bench {

/// Dense and column-major. A peer works as LAPACK does: in place, and from the lower triangle.
/// It may run past the batch, to the end of a block.
template <class T>
struct PeerArrays {
  View<T> a;
  View<T> b;
  View<T> tau;
  View<Real<T>> values;
  View<T> u;
  View<T> vh;

  /// Each configuration of the machine's peer that `folder` holds for the cell.
  std::vector<Contender> contenders(const Cell& cell, const std::filesystem::path& folder) const;
};

struct Peers {
  std::vector<Contender> contenders;
  std::function<void()> refill = [] {};
};

/// Runs each contender once, and throws if its result is wrong. There may be none.
Peers peers_of(const Cell& cell, const std::filesystem::path& folder);

}  // namespace covey::bench
