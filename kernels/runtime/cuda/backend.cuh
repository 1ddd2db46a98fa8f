// The Cuda executor. It launches the kernel that the operation's `plan` picks for the problem.
#pragma once

#include <array>
#include <cstddef>

#include "covey/executor.h"
#include "kernels/runtime/cuda/cuda_groups.cuh"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/runtime/cuda/launcher.h"
#include "kernels/runtime/cuda/planning.h"
#include "kernels/runtime/cuda/runtime.h"
#include "lib/call/submit.h"

namespace covey::kernels {

/// The one entry point of every kernel.
template <class Body>
__global__ void __maxnreg__(Body::registers)
    entry(const __grid_constant__ Body body, std::byte* workspace, std::size_t bytes_per_block) {
  extern __shared__ __align__(memory_alignment) std::byte shared[];
  const BlockContext place{blockIdx.x, gridDim.x, shared,
                           workspace + (blockIdx.y * gridDim.x + blockIdx.x) * bytes_per_block,
                           static_cast<int>(blockIdx.y)};
  if constexpr (Body::one_warp) {
    body(Warp{}, place);
  } else {
    body(Block{}, place);
  }
}

template <class Body>
void enqueue(const char* function, Body body, Launch launch, std::byte* workspace,
             CUstream_st* stream) {
  std::array<void*, 3> parameters{&body, static_cast<void*>(&workspace), &launch.workspace_bytes};
  launch_kernel(function, reinterpret_cast<const void*>(entry<Body>), parameters.data(), launch,
                stream);
}

template <class Problem>
void run_on(const Card& card, const Cuda& gpu, const Problem& problem) {
  if (problem.status.batch == 0) return;
  const char* const function = problem.call->function();
  const auto arguments = problem.call->arguments();
  require_reachable(function, arguments, gpu.stream);
  const WorkspaceLayout layout = workspace_layout(native(problem), card, gpu.kernel);
  std::byte* const workspace = checked_workspace(function, gpu, layout.bytes(), arguments);
  plan_call(native(problem), card, gpu.kernel, workspace,
            [&](const auto& body, const Launch& launch) {
              enqueue(function, body, launch, workspace + layout.kept_bytes, gpu.stream);
            });
}

template <class Problem>
std::size_t scratch_bytes_on(const Card& card, const Cuda& gpu, const Problem& problem) {
  return workspace_for_batches(native(problem), card, gpu.kernel);
}

}  // namespace covey::kernels

namespace covey::detail {

template <class Problem>
void run(const Cuda& executor, const Problem& problem) {
  kernels::run_on(kernels::current_card(problem.call->function()), executor, problem);
}

template <class Problem>
std::size_t scratch_bytes(const Cuda& executor, const Problem& problem) {
  return kernels::scratch_bytes_on(kernels::current_card(problem.call->function()), executor,
                                   problem);
}

}  // namespace covey::detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define COVEY_EMIT_CUDA(Problem)                                                  \
  COVEY_EMIT_BACKEND(Cuda, Problem);                                              \
  template void covey::kernels::run_on(const Card&, const Cuda&, const Problem&); \
  template std::size_t covey::kernels::scratch_bytes_on(const Card&, const Cuda&, const Problem&)
// NOLINTEND(bugprone-macro-parentheses)

/// Compiles an operation's kernels, and the way to them from its public functions.
#define COVEY_CUDA_BACKEND(Problem) COVEY_FOR_EACH_SCALAR(COVEY_EMIT_CUDA, Problem)
