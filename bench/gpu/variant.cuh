// The library's side of a variant. tools/tune.py compiles this with a few lines that call it.
#pragma once

#include <cstddef>

#include "covey/executor.h"
#include "kernels/runtime/cuda/backend.cuh"

namespace covey::kernels {

/// `choose(problem, card, go)` stands in for the operation's `plan`.
template <class Problem, class Choose>
std::size_t run_variant(const void* given, const Cuda* gpu, const Choose& choose) {
  const auto& problem = *static_cast<const Problem*>(given);
  std::size_t bytes = 0;
  choose(native(problem), current_card(problem.call->function()),
         [&](const auto& work, const Launch& launch) {
           bytes =
               max(bytes, WorkspaceLayout{.blocks_bytes = launch.all_workspace_bytes()}.bytes());
           if (gpu == nullptr) return;
           enqueue(problem.call->function(), work, launch,
                   checked_workspace(problem.call->function(), *gpu, bytes, {}), gpu->stream);
         });
  return bytes;
}

}  // namespace covey::kernels
