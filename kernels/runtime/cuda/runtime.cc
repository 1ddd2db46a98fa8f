#include "kernels/runtime/cuda/runtime.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "covey/error.h"
#include "kernels/runtime/cuda/built_code.h"
#include "lib/call/checks.h"
#include "lib/call/overlap.h"

namespace covey::kernels {
namespace {

using detail::Argument;
using detail::fail;

/// Set aside for the kernels' static shared memory, which is their mailboxes.
constexpr std::size_t static_shared_bytes = 1024;
/// A kernel has to opt in to more than this.
constexpr std::size_t default_shared_bytes = std::size_t{48} * 1024 - static_shared_bytes;

int current_device(const char* function) {
  int device = 0;
  check(cudaGetDevice(&device), function, "use a GPU");
  return device;
}

int attribute(const char* function, cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, current_device(function)), function, "query the GPU");
  return value;
}

Coverage loaded_coverage(const char* function) {
  if (coverage_probe() == nullptr) return Coverage::all;
  // A device's answer never changes, and the question would add to every call's latency.
  thread_local std::pair<int, Coverage> latest{-1, Coverage::all};
  if (const int device = current_device(function); device != latest.first) {
    cudaFuncAttributes loaded{};
    check(cudaFuncGetAttributes(&loaded, coverage_probe()), function, "load a kernel");
    latest = {device, coverage_of_every_generation(loaded.ptxVersion)};
  }
  return latest.second;
}

/// A kernel's fault, which every later call reports, whoever launched it.
bool is_earlier_fault(cudaError_t result) {
  constexpr std::array faults{
      cudaErrorAssert,           cudaErrorECCUncorrectable,   cudaErrorHardwareStackError,
      cudaErrorIllegalAddress,   cudaErrorIllegalInstruction, cudaErrorInvalidAddressSpace,
      cudaErrorInvalidPc,        cudaErrorLaunchFailure,      cudaErrorLaunchTimeout,
      cudaErrorMisalignedAddress};
  return std::ranges::find(faults, result) != faults.end();
}

/// Where CUDA's own words would mislead.
const char* cause_of(cudaError_t result) {
  if (result == cudaErrorInsufficientDriver)
    return ", since the NVIDIA driver is missing or too old";
  return is_earlier_fault(result) ? ", since earlier work on this GPU has failed" : "";
}

/// Always to the card's limit, so that a call from another thread cannot lower it under this one.
void allow_all_shared_memory(const char* function, const void* entry) {
  const auto limit = static_cast<int>(current_card(function).shared_bytes);
  cudaFuncAttributes now{};
  check(cudaFuncGetAttributes(&now, entry), function, "query the kernel");
  if (now.maxDynamicSharedSizeBytes >= limit) return;
  // The runtime's cudaFuncSetAttribute would clear an error that the caller has yet to collect.
  constexpr unsigned first_version = 9'000;
  void* found = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuFuncSetAttribute", &found, first_version,
                                         cudaEnableDefault),
        function, "reach the driver");
  if (found == nullptr) check(cudaErrorInsufficientDriver, function, "reach the driver");
  cudaFunction_t kernel = nullptr;
  check(cudaGetFuncBySymbol(&kernel, entry), function, "find the kernel");
  const CUresult result = reinterpret_cast<decltype(&cuFuncSetAttribute)>(found)(
      kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, limit);
  // The runtime numbers its errors as the driver does.
  check(static_cast<cudaError_t>(result), function, "reserve shared memory");
}

/// CUDA gives a thread its context at the first call that needs one, and this query is not such a
/// call. Without a context it knows the memory, but not the address at which the GPU sees it.
cudaPointerAttributes look_up(const char* function, const void* data) {
  cudaPointerAttributes memory{};
  check(cudaPointerGetAttributes(&memory, data), function, "look up a pointer");
  if (memory.devicePointer == nullptr && memory.type != cudaMemoryTypeUnregistered) {
    check(cudaSetDevice(current_device(function)), function, "use a GPU");
    check(cudaPointerGetAttributes(&memory, data), function, "look up a pointer");
  }
  return memory;
}

/// Memory that is allocated in a capture has only an address until its graph is launched, and CUDA
/// reports it as it does the host's. Unlike the host's, this process cannot read it.
bool belongs_to_graph(const char* function, const void* data, CUstream_st* stream) {
  cudaStreamCaptureStatus capture{};
  check(cudaStreamIsCapturing(stream, &capture), function, "query the stream");
  if (capture == cudaStreamCaptureStatusNone) return false;
  // A futex call that wakes nobody only reads a word, and no sandbox forbids it.
  const std::uintptr_t word = reinterpret_cast<std::uintptr_t>(data) / sizeof(int) * sizeof(int);
  return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, word, 0) < 0 && errno == EFAULT;
}

}  // namespace

void check(cudaError_t result, const char* function, const char* action) {
  if (result == cudaSuccess) return;
  // The exception reports the error, which would otherwise also turn up in the caller's next check.
  static_cast<void>(cudaGetLastError());
  fail<DeviceError>(function, "cannot ", action, cause_of(result), ": ", cudaGetErrorString(result),
                    " (", cudaGetErrorName(result), ")");
}

Card current_card(const char* function) {
  const std::size_t shared_bytes = attribute(function, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  return {.multiprocessors = attribute(function, cudaDevAttrMultiProcessorCount),
          .shared_bytes = shared_bytes - static_shared_bytes,
          .generation = attribute(function, cudaDevAttrComputeCapabilityMajor),
          .coverage = loaded_coverage(function)};
}

void require_reachable(const char* function, std::span<const Argument> arguments,
                       CUstream_st* stream) {
  for (const Argument& view : arguments) {
    if (view.empty()) continue;
    if (reinterpret_cast<std::uintptr_t>(view.data) % view.element_bytes != 0) {
      fail(function, view.name, " starts at ", view.data, ", but the GPU needs a multiple of ",
           view.element_bytes, " bytes");
    }
    const cudaPointerAttributes memory = look_up(function, view.data);
    if (memory.devicePointer == view.data) continue;
    if (memory.type == cudaMemoryTypeDevice) {
      fail(function, view.name, " is on GPU ", memory.device,
           ", which the current GPU cannot reach; call cudaSetDevice first");
    }
    if (attribute(function, cudaDevAttrPageableMemoryAccess) == 0 &&
        !belongs_to_graph(function, view.data, stream)) {
      fail(function, view.name,
           " is in host memory that the GPU cannot reach; use device, "
           "managed or pinned memory");
    }
  }
}

std::byte* checked_workspace(const char* function, const Cuda& gpu, std::size_t needed,
                             std::span<const Argument> arguments) {
  if (needed == 0) return nullptr;
  const Argument workspace = detail::require_workspace(function, gpu.workspace, needed, arguments);
  require_reachable(function, {&workspace, 1}, gpu.stream);

  void* start = gpu.workspace.data();
  std::size_t room = needed;
  return static_cast<std::byte*>(
      std::align(memory_alignment, needed - memory_alignment, start, room));
}

void launch_kernel(const char* function, const void* entry, void** parameters, const Launch& launch,
                   CUstream_st* stream) {
  if (launch.blocks > max_blocks) {
    fail(function, "the batch needs ", launch.blocks, " blocks, but a launch has at most ",
         max_blocks);
  }
  if (launch.shared_bytes > default_shared_bytes) allow_all_shared_memory(function, entry);
  check(cudaLaunchKernel(entry, dim3(static_cast<unsigned>(launch.blocks), launch.parts),
                         dim3(launch.threads), parameters, launch.shared_bytes, stream),
        function, "launch the kernel");
}

}  // namespace covey::kernels
