// Scratch memory, by name and type, on the GPU and the CPU.
//
// A kernel's scratch is a struct whose constructor takes each of its arrays from an arena. The same
// constructor, given an arena with no memory, says how many bytes to allocate.
#pragma once

#include <cstddef>

#include "kernels/math/portable.h"

namespace covey::kernels {

class Arena {
 public:
  /// `memory` is aligned for everything that will be taken. With none, the arena only counts.
  COVEY_HOST_DEVICE constexpr explicit Arena(std::byte* memory = nullptr) : memory_(memory) {}

  template <class T>
  COVEY_HOST_DEVICE constexpr T* take(std::ptrdiff_t count, std::size_t alignment = alignof(T)) {
    const std::size_t offset = round_up(used_, alignment);
    used_ = offset + count * sizeof(T);
#ifdef __CUDA_ARCH__
    // A test of the pointer would hide from nvcc that it points to shared memory.
    if (__builtin_is_constant_evaluated()) return nullptr;
#else
    if (memory_ == nullptr) return nullptr;
#endif
    return reinterpret_cast<T*>(memory_ + offset);
  }

  COVEY_HOST_DEVICE constexpr std::size_t used() const { return used_; }

 private:
  std::byte* memory_;
  std::size_t used_ = 0;
};

/// What `Scratch(arena, arguments...)` takes.
template <class Scratch, class... Arguments>
COVEY_HOST_DEVICE constexpr std::size_t bytes_for(const Arguments&... arguments) {
  Arena counter;
  static_cast<void>(Scratch(counter, arguments...));
  return counter.used();
}

template <class Scratch, class... Arguments>
COVEY_DEVICE Scratch scratch_at(void* memory, const Arguments&... arguments) {
  Arena arena(static_cast<std::byte*>(memory));
  return Scratch(arena, arguments...);
}

}  // namespace covey::kernels
