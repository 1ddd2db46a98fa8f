// The Cuda executor, for any problem that has a `plan`, which is found through the card.
#pragma once

#include <array>
#include <cstddef>

#include "covey/executor.h"
#include "kernels/cuda/runtime.h"
#include "kernels/cuda/size_classes.h"
#include "kernels/group/cuda_groups.cuh"
#include "kernels/group/launch.h"

namespace covey::kernels {

/// The one entry point of every kernel.
template <class Work>
__global__ void __maxnreg__(Work::registers)
    entry(const __grid_constant__ Work work, std::byte* workspace, std::size_t bytes_per_block) {
  extern __shared__ __align__(memory_alignment) std::byte shared[];
  const Place place{blockIdx.x, gridDim.x, shared, workspace + blockIdx.x * bytes_per_block};
  if constexpr (Work::one_warp) {
    work(Warp{}, place);
  } else {
    work(Block{}, place);
  }
}

template <class Work>
void enqueue(const char* function, Work work, Launch launch, std::byte* workspace,
             CUstream_st* stream) {
  std::array<void*, 3> parameters{&work, static_cast<void*>(&workspace), &launch.workspace_bytes};
  launch_kernel(function, reinterpret_cast<const void*>(entry<Work>), parameters.data(), launch,
                stream);
}

template <class Problem>
void run_on(const Card& card, const Cuda& gpu, const Problem& problem) {
  if (problem.status.batch == 0) return;
  const auto arguments = problem.arguments();
  require_reachable(problem.function, arguments, gpu.stream);
  plan(native(problem), card, gpu.kernel, [&](const auto& work, const Launch& launch) {
    std::byte* const workspace = checked_workspace(problem.function, gpu, launch, arguments);
    enqueue(problem.function, work, launch, workspace, gpu.stream);
  });
}

template <class Problem>
std::size_t scratch_bytes_on(const Card& card, const Cuda& gpu, const Problem& problem) {
  std::size_t bytes = 0;
  plan(native(problem), card, gpu.kernel,
       [&](const auto& /*work*/, const Launch& launch) { bytes = workspace_needed(launch); });
  return bytes;
}

}  // namespace covey::kernels

namespace covey::detail {

template <class Problem>
void run(const Cuda& executor, const Problem& problem) {
  kernels::run_on(kernels::current_card(problem.function), executor, problem);
}

template <class Problem>
std::size_t scratch_bytes(const Cuda& executor, const Problem& problem) {
  return kernels::scratch_bytes_on(kernels::current_card(problem.function), executor, problem);
}

}  // namespace covey::detail

/// Emits the back end, and with it the kernels, for one problem type.
#define COVEY_CUDA_BACKEND(Problem)                                               \
  template void covey::detail::run(const Cuda&, const Problem&);                  \
  template std::size_t covey::detail::scratch_bytes(const Cuda&, const Problem&); \
  template void covey::kernels::run_on(const Card&, const Cuda&, const Problem&); \
  template std::size_t covey::kernels::scratch_bytes_on(const Card&, const Cuda&, const Problem&)
