// The GPU's side of covey::DeviceBuffer and covey::gpu_name.
#include <cuda_runtime_api.h>

#include <cstddef>
#include <limits>
#include <optional>
#include <string>

#include "covey/detail/arguments.h"
#include "covey/device_buffer.h"
#include "covey/executor.h"
#include "kernels/cuda/runtime.h"

namespace covey {

std::optional<std::string> gpu_name() {
  int device = 0;
  cudaDeviceProp properties{};
  if (cudaGetDevice(&device) == cudaSuccess &&
      cudaGetDeviceProperties(&properties, device) == cudaSuccess) {
    return properties.name;
  }
  static_cast<void>(cudaGetLastError());  // That there is no GPU is the answer, and no error.
  return std::nullopt;
}

namespace detail {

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

}  // namespace detail
}  // namespace covey
