// The Hermitian eigenproblem in the block tier: one block per matrix, which it keeps in shared
// memory or, where that is too small, in its part of the workspace.
#pragma once

#include "kernels/eigh/gpu/in_turn.h"
#include "kernels/eigh/gpu/reduction_in_memory.h"

namespace covey::kernels {

template <class T>
struct BlockEighScratch {
  COVEY_HOST_DEVICE BlockEighScratch(Arena& arena, const BlockEighLayout<T>& layout)
      : reduction(arena, layout),
        a(take_tile<T>(arena, layout.n, layout.n, layout.leading)),
        pencil(take_pencil<T>(arena, layout.b_rows, layout.leading)) {}

  ReductionScratch<T> reduction;
  Tile<T> a;
  PencilScratch<T> pencil;
};

template <class T, Space Where>
struct BlockEigh {
  static constexpr int registers = sizeof(Real<T>) == sizeof(double) ? 128 : 96;
  static constexpr bool one_warp = false;

  detail::EighProblem<T> problem;
  BlockEighLayout<T> layout;

  /// A thread for each eigenpair. The tests shrink blocks on host threads, but not below this.
  int least_threads() const { return threads_for(layout.n); }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    const auto scratch = scratch_at<BlockEighScratch<T>>(memory_of<Where>(context), layout);
    BlockReduction<G, T> reduction(group, layout.width, scratch.reduction, scratch.a);
    solve_in_turn<Where>(group, context, reduction, scratch.pencil, problem);
  }
};

}  // namespace covey::kernels
