// What passes between a kernel and whoever launches it.
//
// A kernel is a struct that holds its problem, and every thread calls it as `kernel(group,
// context)`. It states `registers`, its budget per thread, and `one_warp`, whether its group is a
// single warp.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "kernels/math/portable.h"
#include "kernels/runtime/cuda/group.h"
#include "kernels/tuning/coverage.h"

namespace covey::kernels {

inline constexpr std::int64_t max_blocks = std::numeric_limits<std::int32_t>::max();
inline constexpr int max_threads = 1024;
/// Shared memory and each block's workspace start on a multiple of this.
inline constexpr std::size_t memory_alignment = 128;

struct Launch {
  std::int64_t blocks;
  int threads;
  std::size_t shared_bytes = 0;
  std::size_t workspace_bytes = 0;  ///< For each block.
  int parts = 1;                    ///< There are `blocks` for each.

  constexpr std::size_t all_workspace_bytes() const { return workspace_bytes * blocks * parts; }
};

/// Where a block stands in its launch, and the memory that is its own.
struct BlockContext {
  std::int64_t block;
  std::int64_t blocks;
  std::byte* shared;
  std::byte* workspace;
  int part = 0;  ///< Which of its matrices' rows the block takes, where those are split.
};

/// What a choice of kernel may depend on, besides the problem.
struct Card {
  int multiprocessors;
  std::size_t shared_bytes;  ///< The most that one block may ask for.
  int generation = 0;        ///< The major number of the compute capability.
  Coverage coverage = Coverage::all;
};

/// Where a block-tier kernel keeps its working data. It is a template argument, so that the
/// compiler knows which address space it loads from.
enum class Space : std::uint8_t { shared, workspace };

template <Space Where>
COVEY_DEVICE std::byte* memory_of(const BlockContext& context) {
  return Where == Space::shared ? context.shared : context.workspace;
}

/// Enough whole warps for `lanes`, within a block's limit.
constexpr int threads_for(int lanes) {
  return std::clamp(round_up(lanes, warp_size), warp_size, max_threads);
}

/// The launch of a block-tier kernel, whose blocks take every `blocks`th matrix. In the workspace
/// there is one block per multiprocessor, which caps the workspace's size and keeps much of it in
/// the L2 cache.
constexpr Launch block_launch(Space space, const Card& card, std::int64_t batch, int threads,
                              std::size_t bytes) {
  if (space == Space::shared) return {std::min(batch, max_blocks), threads, bytes, 0};
  return {std::min<std::int64_t>(batch, card.multiprocessors), threads, 0,
          round_up(bytes, memory_alignment)};
}

}  // namespace covey::kernels
