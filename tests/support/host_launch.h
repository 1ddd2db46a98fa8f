#pragma once

#include "covey/executor.h"
#include "kernels/runtime/cuda/launch.h"

namespace covey::testing {

/// Runs the kernel that the GPU's plan chooses for `card`, on host threads and host memory.
template <class Problem>
void run_on_host_threads(const kernels::Card& card, Kernel allowed, const Problem& problem);

template <class Problem>
kernels::Launch planned_launch(const kernels::Card& card, Kernel allowed, const Problem& problem);

}  // namespace covey::testing
