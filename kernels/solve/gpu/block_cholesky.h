// `triangle_driver.h` in the block tier: one block per matrix, which it keeps in shared memory or,
// where that is too small, in its part of the workspace.
#pragma once

#include <cstdint>

#include "kernels/primitives/gpu/panel_layout.h"
#include "kernels/solve/gpu/triangle_in_memory.h"

namespace covey::kernels {

template <class T, Space Where>
struct BlockCholesky {
  static constexpr int registers = max(PanelLayout<T>::registers, 96);
  static constexpr bool one_warp = false;

  SharedOutProblem<T> problem;
  PanelLayout<T> layout;

  /// A thread for each row. The tests shrink blocks on host threads, but not below this.
  int least_threads() const { return threads_for(layout.rows); }

  template <Group G>
  struct Work : TriangleInMemory<G, T> {
    const SharedOutProblem<T>& problem;
    int part;
    Tile<T> a;
    Tile<T> panel;
    BlockStage stage{};

    COVEY_DEVICE void load() const {
      fetch_triangle<Where, false>(this->group, stage.part_of(problem.a), tiles_of(a));
      this->group.sync();  // Every thread's entries have arrived before others read them.
    }

    COVEY_DEVICE void store_factor() const {
      store_triangle(this->group, tiles_of(a), stage.part_of(problem.x));
    }

    COVEY_DEVICE void solve(const Units<T>& units, Findings& findings) const {
      for_each_panel<Where>(this->group, problem, part, stage, tiles_of(panel), panel.columns,
                            [&](std::int64_t done, int count) {
                              this->solve_columns(problem, units, panel.first_columns(count), done,
                                                  findings);
                            });
    }
  };

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    const auto scratch = PanelScratch<T>::template of<Where>(context, layout);
    const Tile<T> a = scratch.a;
    Work<G> work{{scratch_at<TriangleScratch<T>>(scratch.own, a.rows),
                  Subgroup<G>(block),
                  a.rows,
                  {a.data, 1, a.leading}},
                 problem,
                 context.part,
                 a,
                 scratch.panel};
    for (std::int64_t matrix = context.block; matrix < problem.a.batch; matrix += context.blocks) {
      work.stage = {matrix};
      work.is_read_scaled = false;
      solve_with_triangle(problem, work);
    }
  }
};

}  // namespace covey::kernels
