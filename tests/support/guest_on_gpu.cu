#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/runtime/cuda/runtime.h"
#include "lib/call/checked_call.h"
#include "tests/support/guest.h"
#include "tests/support/guest_kernel.h"

namespace covey::testing {
namespace {

/// Blocks have three dimensions. With warps for groups, each layer is one, and the last block's may
/// have exited.
template <class Group, class Problem>
__global__ void __launch_bounds__(256) guest(Problem problem, GuestMemory memory) {
  extern __shared__ __align__(device::scratch_alignment) std::byte shared[];
  constexpr bool by_warps = std::is_same_v<Group, device::Warp>;
  const unsigned place = by_warps ? threadIdx.z : 0;
  const std::int64_t matrix = blockIdx.x * (by_warps ? blockDim.z : 1) + place;
  if (matrix >= problem.status.batch) return;
  GuestKernel<Group>{Group{}, memory, shared + place * memory.bytes(), matrix}.solve(problem);
}

template <class Group, class Problem>
void launch(const Problem& problem, int warps, int groups) {
  const GuestMemory memory = guest_memory(problem);
  const auto bytes = static_cast<int>(groups * memory.bytes());
  kernels::check(cudaFuncSetAttribute(guest<Group, Problem>,
                                      cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
                 problem.call->function(), "ask for shared memory");
  const auto blocks = kernels::ceil_div<unsigned>(problem.status.batch, groups);
  guest<Group><<<blocks, dim3(8, 4, warps), bytes>>>(problem, memory);
  kernels::check(cudaGetLastError(), problem.call->function(), "launch the guest");
  kernels::check(cudaDeviceSynchronize(), problem.call->function(), "finish the guest");
}

}  // namespace

template <class Problem>
void run_as_guest_on_gpu(int threads, const Problem& problem) {
  // A build that will never meet a GPU compiles the warps' form for one scalar type only.
#ifdef COVEY_ONE_CLASS_IN
  constexpr bool has_warps = std::is_same_v<COVEY_SCALAR, float>;
#else
  constexpr bool has_warps = true;
#endif
  if constexpr (has_warps) {
    if (threads == kernels::warp_size)
      return launch<device::Warp>(with_foreign_scalars(problem), 2, 2);
  }
  launch<device::Block>(with_foreign_scalars(problem), threads / kernels::warp_size, 1);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type.
#define COVEY_EMIT_GUEST(Problem) template void run_as_guest_on_gpu(int, const Problem&)
COVEY_FOR_EACH_GUEST(COVEY_EMIT_GUEST);

}  // namespace covey::testing
