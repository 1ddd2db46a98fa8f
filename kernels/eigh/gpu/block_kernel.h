// The Hermitian eigenproblem in the block tier: one block per matrix, which it keeps in shared
// memory or, where that is too small, in its part of the workspace.
#pragma once

#include <cstdint>

#include "kernels/eigh/gpu/driver.h"
#include "kernels/eigh/gpu/hermitian.h"
#include "kernels/eigh/gpu/reduction_in_memory.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/runtime/cuda/transfer.h"
#include "lib/operations/eigh.h"

namespace covey::kernels {

template <class T>
struct BlockEighScratch {
  COVEY_HOST_DEVICE BlockEighScratch(Arena& arena, const BlockEighLayout<T>& layout)
      : reduction(arena, layout), a(take_tile<T>(arena, layout.n, layout.n, layout.leading)) {
    const int n = layout.with_b ? layout.n : 0;
    pencil = {take_tile<T>(arena, n, n, layout.leading), arena.take<Real<T>>(n),
              arena.take<PencilRow>(n)};
  }

  ReductionScratch<T> reduction;
  Tile<T> a;
  PencilScratch<T> pencil{};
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
    const Subgroup<G> subgroup(group);
    const auto scratch = scratch_at<BlockEighScratch<T>>(memory_of<Where>(context), layout);
    BlockReduction<G, T> reduction(group, layout.width, scratch.reduction, scratch.a);

    for (std::int64_t matrix = context.block; matrix < problem.a.batch; matrix += context.blocks) {
      fetch_lower_twice<Where>(group, problem.a.slice(matrix, 1), tiles_of(reduction.matrix()));
      fetch_lower_twice<Where>(group, problem.b.slice(matrix, 1), tiles_of(scratch.pencil.b));
      group.sync();  // Every thread's entries have arrived before others read them.
      const Tile<T> v = solve_hermitian(subgroup, reduction, scratch.pencil, problem, matrix, true);
      group.sync();  // The vectors are final before they are stored, and B is read before the next.
      store(group, tiles_of(v), columns_of(problem.eigenvectors.slice(matrix, 1), 0, v.columns));
    }
  }
};

}  // namespace covey::kernels
