#pragma once

#include "covey/executor.h"
#include "kernels/group/launch.h"

namespace covey::testing {

/// Runs the kernel that the GPU's plan chooses for `card`, on host threads and host memory.
template <class Problem>
void run_on_host_threads(const kernels::Card& card, Kernel allowed, const Problem& problem);

}  // namespace covey::testing
