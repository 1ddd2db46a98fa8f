// The SVD in the register tier: part of a warp, or a block, per matrix.
#pragma once

#include "kernels/runtime/cuda/staging.h"
#include "kernels/svd/gpu/driver.h"
#include "kernels/svd/gpu/reduction_in_registers.h"
#include "kernels/tuning/hopper/svd.h"

namespace covey::kernels {

template <class T, class Class>
struct RegisterSvd {
  static_assert(Class::rows >= Class::columns && Class::lanes >= Class::columns &&
                Class::columns % 4 == 0 && Class::row_lanes <= warp_size);
  using Stage = Staging<T, Class, RegisterSvdScratch<T, Class>>;
  using StageOfRows = Staging<T, Class, SideScratch<T, ShortClass<Class>>>;
  struct Panel {
    ClassTile<T, Class> tile;
  };
  using StageOfPanel = Staging<T, Class, Panel>;
  /// For the short vectors, where no card's shared memory holds both sets.
  static constexpr bool needs_workspace =
      Stage::bytes + StageOfRows::bytes > hopper::most_shared_bytes;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = Class::threads == warp_size;

  detail::SvdProblem<T> problem;

  bool fits() const {
    return problem.a.rows <= Class::rows && 0 < problem.a.columns &&
           problem.a.columns <= Class::columns;
  }

  Launch launch() const {
    Launch launch = Stage::launch(problem.a.batch);
    if (problem.pairs() > 0 && !needs_workspace) launch.shared_bytes += StageOfRows::bytes;
    if (problem.is_completed()) launch.shared_bytes += StageOfPanel::bytes;
    if (problem.pairs() > 0 && needs_workspace) {
      launch.blocks = min<std::int64_t>(launch.blocks, hopper::svd_blocks_with_workspace);
      launch.workspace_bytes = round_up(StageOfRows::bytes, memory_alignment);
    }
    return launch;
  }

  template <Group G>
  COVEY_DEVICE void operator()(G block, BlockContext context) const {
    if constexpr (needs_workspace) {
      // Whole packets are read, with padding that is never written. This keeps initcheck clean.
      T* const entries = Arena(context.workspace).take<T>(0);
      const int count = problem.pairs() > 0 ? StageOfRows::bytes / sizeof(T) : 0;
      for (int i = block.thread_rank(); i < count; i += Class::threads) entries[i] = 0;
      for (; context.block < problem.a.batch; context.block += context.blocks)
        solve(block, context);
    } else {
      solve(block, context);
    }
  }

  template <Group G>
  COVEY_DEVICE void solve(G block, const BlockContext& context) const {
    Arena shared(context.shared);
    Arena workspace(context.workspace);
    const Stage stage(shared, block.thread_rank(), context, problem.a.batch);
    const StageOfRows of_rows(needs_workspace ? workspace : shared, block.thread_rank(), context,
                              problem.a.batch);
    const StageOfPanel panel(shared, block.thread_rank(), context, problem.a.batch);
    const Steps steps = Steps::of<Class>(problem.a, problem.a.columns);
    const Subgroup<G> group(block, Class::lanes);
    RegisterBidiagonalisation<G, T, Class> reduction(group, stage.scratch(), of_rows.scratch(),
                                                     panel.tile(), static_cast<int>(problem.a.rows),
                                                     steps, problem.pairs() > 0);
    stage.pad(block, problem.a);
    stage.load(block, problem.a, steps.begin);
    solve_svd(group, reduction, problem, {stage.matrix(), stage.in_batch(), context.part});
  }
};

/// Without the code for the vectors, half the registers do, and twice the warps are resident.
template <class T, class Class>
struct RegisterValues : RegisterSvd<T, Class> {
  bool fits() const {
    return this->problem.form == detail::SvdForm::values && RegisterSvd<T, Class>::fits();
  }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    RegisterSvd<T, Class> known = *this;
    known.problem.form = detail::SvdForm::values;
    known.problem.wants_rotation = false;
    known(block, context);
  }
};

}  // namespace covey::kernels
