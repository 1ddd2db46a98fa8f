// A register kernel whose body is compiled only for the generations that cover its size class. CUDA
// needs every kernel to exist for every generation, so for the others it only traps.
#pragma once

#include "kernels/runtime/cuda/launch.h"

namespace covey::kernels {

template <class RegisterKernel, Coverage Needed>
struct Covered : RegisterKernel {
  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    if constexpr (Needed <= COVEY_COMPILED_COVERAGE) {
      RegisterKernel::operator()(group, context);
    } else {
#ifdef __CUDA_ARCH__
      __trap();  // No plan takes a class that its card's code lacks.
#endif
    }
  }
};

/// A `go` for the kernels of a size class that needs this coverage.
template <Coverage Needed, class Go>
auto covered(const Go& go) {
  return [&go]<class Given>(const Given& kernel, const Launch& launch) {
    go(Covered<Given, Needed>{kernel}, launch);
  };
}

}  // namespace covey::kernels
