// Whether this build's kernels can run on the current GPU.
#include <cuda_runtime_api.h>

#include <optional>
#include <string>

#include "covey/executor.h"

namespace covey {
namespace {

/// Compiled for the same GPU generations as every other kernel.
__global__ void probe() {}

}  // namespace

std::optional<std::string> gpu_name() {
  int device = 0;
  cudaDeviceProp properties{};
  cudaFuncAttributes attributes{};
  if (cudaGetDevice(&device) == cudaSuccess &&
      cudaGetDeviceProperties(&properties, device) == cudaSuccess &&
      cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(probe)) == cudaSuccess) {
    return properties.name;
  }
  static_cast<void>(cudaGetLastError());  // That there is no GPU is the answer, and no error.
  return std::nullopt;
}

}  // namespace covey
