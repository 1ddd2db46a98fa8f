// Indices and addresses that are only ever added to. Left to itself, nvcc multiplies out each one
// of an unrolled loop in 64 bits, and keeps the products in registers.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/math/portable.h"

namespace covey::kernels {

/// The same number, of which the compiler then knows nothing.
COVEY_DEVICE int opaque(int x) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(x));
#endif
  return x;
}

/// A pointer into global memory.
template <class T>
class Cursor {
 public:
  COVEY_DEVICE explicit Cursor(T* entry) : address_(reinterpret_cast<Byte*>(entry)) { hide(); }

  COVEY_DEVICE T& operator*() const { return *reinterpret_cast<T*>(address_); }
  COVEY_DEVICE void operator+=(std::int64_t stride) {
    address_ += stride * static_cast<std::int64_t>(sizeof(T));
    hide();
  }

 private:
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;

  COVEY_DEVICE void hide() {
#ifdef __CUDA_ARCH__
    asm volatile("" : "+l"(address_));
    __builtin_assume(__isGlobal(address_));
#endif
  }

  Byte* address_;
};

}  // namespace covey::kernels
