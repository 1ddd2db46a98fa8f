// What code the library holds for GPUs. nvcc compiles this, with the kernels' own flags.
#include <cuda_runtime_api.h>

#include <array>
#include <optional>
#include <string>

#include "covey/executor.h"
#include "kernels/runtime/cuda/built_code.h"

namespace covey {

#ifdef COVEY_EVERY_GENERATION
static __global__ void probe() {}
const void* kernels::coverage_probe() { return reinterpret_cast<const void*>(probe); }
#else
const void* kernels::coverage_probe() { return nullptr; }
#endif

std::optional<std::string> gpu_name() {
  int device = 0;
  cudaDeviceProp card{};
  if (cudaGetDevice(&device) != cudaSuccess ||
      cudaGetDeviceProperties(&card, device) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());  // That there is no GPU is the answer, and no error.
    return std::nullopt;
  }
  // The oldest generation's PTX runs on every later card.
  constexpr std::array built{__CUDA_ARCH_LIST__};
  if (100 * card.major + 10 * card.minor < built.front()) return std::nullopt;
  return card.name;
}

}  // namespace covey
