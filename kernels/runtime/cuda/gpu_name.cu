// nvcc compiles this, since it knows the GPU generations that the kernels are built for.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "covey/executor.h"

namespace covey {
namespace {

/// Machine code runs on later cards of its own generation, and the newest's PTX on any later card.
bool has_code_for(const cudaDeviceProp& card) {
  constexpr std::array built{__CUDA_ARCH_LIST__};
  const int own = 100 * card.major + 10 * card.minor;
  return std::ranges::any_of(built, [&](int arch) {
    return arch <= own && (arch / 100 == card.major || arch == built.back());
  });
}

}  // namespace

std::optional<std::string> gpu_name() {
  int device = 0;
  cudaDeviceProp card{};
  if (cudaGetDevice(&device) != cudaSuccess ||
      cudaGetDeviceProperties(&card, device) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());  // That there is no GPU is the answer, and no error.
    return std::nullopt;
  }
  return has_code_for(card) ? std::optional<std::string>(card.name) : std::nullopt;
}

}  // namespace covey
