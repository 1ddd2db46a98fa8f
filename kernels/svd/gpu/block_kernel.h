// The SVD in the block tier: one block per matrix, which it keeps in shared memory or, where that
// is too small, in its part of the workspace.
#pragma once

#include <cstdint>

#include "kernels/runtime/cuda/launch.h"
#include "kernels/svd/gpu/driver.h"
#include "kernels/svd/gpu/reduction_in_memory.h"

namespace covey::kernels {

template <class T>
struct BlockSvdScratch {
  COVEY_HOST_DEVICE BlockSvdScratch(Arena& arena, const BlockSvdLayout<T>& layout)
      : reduction(arena, layout),
        a(take_tile<T>(arena, layout.rows, layout.columns, layout.leading)) {}

  BidiagonalisationScratch<T> reduction;
  Tile<T> a;
};

template <class T, Space Where>
struct BlockSvd {
  static constexpr int registers = 128;
  static constexpr bool one_warp = false;

  detail::SvdProblem<T> problem;
  BlockSvdLayout<T> layout;

  /// A thread for each singular value. The tests shrink blocks on host threads, but not below this.
  int least_threads() const { return threads_for(layout.columns); }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    const auto scratch = scratch_at<BlockSvdScratch<T>>(memory_of<Where>(context), layout);
    BlockBidiagonalisation<G, T> reduction(block, layout.width, scratch.reduction, scratch.a);
    for (std::int64_t matrix = context.block; matrix < problem.a.batch; matrix += context.blocks) {
      fetch<Where>(block, problem.a.slice(matrix, 1), tiles_of(scratch.a));
      block.sync();  // Every thread's entries have arrived before others read them.
      solve_svd(Subgroup<G>(block), reduction, problem, {matrix, true, context.part});
    }
  }
};

}  // namespace covey::kernels
