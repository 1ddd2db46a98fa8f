// The groups that the GPU offers. Blocks are one-dimensional.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <cstdint>

#include "kernels/runtime/cuda/group.h"

namespace covey::kernels {

struct SharedMemory {
  template <class T>
  COVEY_DEVICE void fetch(T& local, const T& global) const {
#if __CUDA_ARCH__ >= 800
    // CUDA's own call sends 16 bytes past the L1 cache, which is slow where a copy transposes.
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(
                     static_cast<unsigned>(__cvta_generic_to_shared(&local))),
                 "l"(&global), "n"(sizeof(T))
                 : "memory");
#else
    local = global;
#endif
  }

  COVEY_DEVICE void await_fetches() const {
    __pipeline_commit();
    __pipeline_wait_prior(0);
  }

  template <class V>
  COVEY_DEVICE Mailbox<V>& mailbox() const {
    __shared__ Mailbox<V> box;
    return box;
  }
};

class Warp : public SharedMemory {
 public:
  COVEY_DEVICE int thread_rank() const { return static_cast<int>(threadIdx.x % warp_size); }
  COVEY_DEVICE int size() const { return warp_size; }
  COVEY_DEVICE void sync() const { __syncwarp(); }
  COVEY_DEVICE Warp warp() const { return {}; }
  COVEY_DEVICE bool all(bool holds) const { return __all_sync(every_lane, holds ? 1 : 0) != 0; }

  template <class V, class Combine>
  COVEY_DEVICE V reduce(int width, V value, Combine combine) const {
    COVEY_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
      if (distance >= width) break;
      value = combine(value, swap(value, distance));
    }
    return value;
  }

  template <class V>
  COVEY_DEVICE V swap(V value, int distance) const {
    return shuffled(value, [&](auto word) { return __shfl_xor_sync(every_lane, word, distance); });
  }

  template <class V>
  COVEY_DEVICE V broadcast(int width, V value, int from) const {
    if (width == 1) return value;
    return shuffled(value, [&](auto word) { return __shfl_sync(every_lane, word, from, width); });
  }

 private:
  static constexpr unsigned every_lane = 0xffffffff;

  template <class V, class Shuffle>
  COVEY_DEVICE static V shuffled(V value, Shuffle shuffle) {
    struct Words {
      std::uint32_t word[sizeof(V) / sizeof(std::uint32_t)];
    };
    auto words = bit_cast<Words>(value);
    COVEY_UNROLL
    for (std::uint32_t& word : words.word) word = shuffle(word);
    return bit_cast<V>(words);
  }
};

struct Block : SharedMemory {
  COVEY_DEVICE int thread_rank() const { return static_cast<int>(threadIdx.x); }
  COVEY_DEVICE int size() const { return static_cast<int>(blockDim.x); }
  COVEY_DEVICE void sync() const { __syncthreads(); }
  COVEY_DEVICE Warp warp() const { return {}; }
};

}  // namespace covey::kernels
