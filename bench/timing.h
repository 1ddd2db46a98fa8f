// Times on the GPU's own clock.
#pragma once

#include <cstdint>
#include <functional>

#include "bench/trial.h"

namespace covey::bench {

/// The median time of `run`, in ns. `prepare(round)` comes before each run and is not timed.
/// Rounds count down to 0.
double median_ns(const std::function<void(std::uint64_t)>& prepare,
                 const std::function<void()>& run);

/// The time of one device-to-device copy of so many bytes.
double copy_ns(std::int64_t bytes);

/// What this card reaches at best.
struct Ceilings {
  double bytes_per_ns;  ///< Read and written.
  double single_flops_per_ns;
  double double_flops_per_ns;

  static Ceilings measure();

  /// The time of whichever binds, bytes or arithmetic.
  double floor_ns(const Work& work) const;
};

}  // namespace covey::bench
