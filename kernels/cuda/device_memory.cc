// The GPU's side of covey::DeviceBuffer.
#include <cuda_runtime_api.h>

#include <cstddef>
#include <limits>

#include "covey/detail/arguments.h"
#include "covey/device_buffer.h"
#include "covey/executor.h"
#include "kernels/cuda/runtime.h"

namespace covey::detail {

void* device_allocate(std::size_t count, std::size_t element_bytes) {
  if (count > std::numeric_limits<std::size_t>::max() / element_bytes) {
    fail("DeviceBuffer", count, " elements of ", element_bytes, " bytes exceed any memory");
  }
  void* memory = nullptr;
  kernels::check(cudaMalloc(&memory, count * element_bytes), "DeviceBuffer", "allocate GPU memory");
  return memory;
}

void DeviceFree::operator()(void* memory) const noexcept {
  // A destructor cannot throw. An error stays with the runtime, for the caller's next check.
  static_cast<void>(cudaFree(memory));
}

void device_copy(void* to, const void* from, std::size_t bytes, CUstream_st* stream) {
  kernels::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "DeviceBuffer",
                 "copy");
  kernels::check(cudaStreamSynchronize(stream), "DeviceBuffer", "finish the stream's work");
}

}  // namespace covey::detail
