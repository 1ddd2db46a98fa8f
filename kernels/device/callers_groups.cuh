// The groups of a user's kernel, whose blocks may have any shape.
#pragma once

#include "kernels/runtime/cuda/cuda_groups.cuh"

namespace covey::kernels {

/// The caller may have asynchronous copies in flight, and count their batches. So these groups
/// start none, and wait for none.
template <class Base>
struct CallersGroup : Base {
  template <class T>
  COVEY_DEVICE void fetch(T& local, const T& global) const {
    local = global;
  }
  COVEY_DEVICE void await_fetches() const {}

  COVEY_DEVICE static int rank_in_block() {
    return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
  }
  COVEY_DEVICE static int block_size() {
    return static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
  }
};

struct CallersWarp : CallersGroup<Warp> {
  COVEY_DEVICE int thread_rank() const { return rank_in_block() & (warp_size - 1); }
  COVEY_DEVICE CallersWarp warp() const { return {}; }
};

struct CallersBlock : CallersGroup<Block> {
  COVEY_DEVICE int thread_rank() const { return rank_in_block(); }
  COVEY_DEVICE int size() const { return block_size(); }
  COVEY_DEVICE CallersWarp warp() const { return {}; }
};

}  // namespace covey::kernels
