#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "bench/trial.h"

namespace covey::bench {

/// The median time of `run`, in ns. `prepare(round)` comes before each run and is not timed.
/// Rounds count down to 0.
double median_ns(const std::function<void(std::uint64_t)>& prepare,
                 const std::function<void()>& run);

/// For the CPU, whose speed drifts with what else it runs: the contenders take turns, on inputs
/// that have left the caches, and each keeps its best time. The last run is the first one's, in
/// round 0.
std::vector<double> best_ns(const std::function<void(std::uint64_t)>& prepare,
                            const std::vector<Contender>& contenders);

/// The time of one copy of so many bytes within the machine's memory.
double copy_ns(std::int64_t bytes);

/// What this card, or one thread of this CPU, reaches at best.
struct Ceilings {
  double bytes_per_ns;  ///< Read and written.
  double single_flops_per_ns;
  double double_flops_per_ns;

  static Ceilings measure();

  /// The time of whichever binds, bytes or arithmetic.
  double floor_ns(const Work& work) const;
};

}  // namespace covey::bench
