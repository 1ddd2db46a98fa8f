#pragma once

#include <functional>

#include "kernels/runtime/cuda/launch.h"
#include "tests/support/host_group.h"

namespace covey::testing {

/// Calls `work` on a thread for each of the launch's, one block after another.
void run_blocks(const kernels::Launch& launch,
                const std::function<void(ThreadState&, const kernels::BlockContext&)>& work);

}  // namespace covey::testing
