// The CUDA runtime, with every return code checked. None of this needs nvcc.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <span>

#include "covey/detail/call.h"
#include "covey/executor.h"
#include "kernels/runtime/cuda/launch.h"

namespace covey::kernels {

/// Throws a DeviceError that reads "covey::function: cannot <action>: <cause>".
void check(cudaError_t result, const char* function, const char* action);

/// The calling thread's current GPU.
Card current_card(const char* function);

/// Refuses memory that the current GPU cannot reach, or cannot move whole elements of.
void require_reachable(const char* function, std::span<const detail::Argument> arguments,
                       CUstream_st* stream);

/// The aligned start of the executor's workspace, if any is `needed` and it will do.
std::byte* checked_workspace(const char* function, const Cuda& gpu, std::size_t needed,
                             std::span<const detail::Argument> arguments);

void launch_kernel(const char* function, const void* entry, void** parameters, const Launch& launch,
                   CUstream_st* stream);

/// `run`, as if on a smaller card than the real one.
template <class Problem>
void run_on(const Card& card, const Cuda& gpu, const Problem& problem);

template <class Problem>
std::size_t scratch_bytes_on(const Card& card, const Cuda& gpu, const Problem& problem);

}  // namespace covey::kernels
