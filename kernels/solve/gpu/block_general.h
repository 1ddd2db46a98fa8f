// `general_driver.h` in the block tier: one block per matrix, which it keeps in shared memory or,
// where that is too small, in its part of the workspace.
#pragma once

#include <cstdint>

#include "kernels/primitives/gpu/condition_in_memory.h"
#include "kernels/primitives/gpu/panel_layout.h"
#include "kernels/primitives/gpu/qr_in_memory.h"
#include "kernels/solve/gpu/columns_in_memory.h"
#include "kernels/solve/gpu/general_driver.h"

namespace covey::kernels {

/// What the kernel needs besides a `PanelScratch`.
template <class T>
struct GeneralScratch {
  COVEY_HOST_DEVICE GeneralScratch(Arena& arena, int n, int panel_columns)
      : probe(arena.take<T>(n)),
        shifts(arena.take<Shifts>(2 * n)),
        columns(arena.take<RightHandSide<T>>(panel_columns)) {}

  T* probe;
  Shifts* shifts;
  RightHandSide<T>* columns;
};

template <class T, Space Where>
struct BlockSolve {
  using R = Real<T>;
  static constexpr int registers = max(PanelLayout<T>::registers, 96);
  static constexpr bool one_warp = false;

  SharedOutProblem<T> problem;
  PanelLayout<T> layout;

  template <Group G>
  struct Work {
    const SharedOutProblem<T>& problem;
    Subgroup<G> group;
    int part;
    int width;
    PanelScratch<T> scratch;
    GeneralScratch<T> own;
    BlockStage stage{};
    Tile<T> a = scratch.a;
    int first = 0;
    Shifts* shifts = own.shifts;

    COVEY_DEVICE int column_shift(int k) const { return scratch.scalings[k].shift(); }
    COVEY_DEVICE R diagonal(int k) const { return a.diagonal(k); }
    COVEY_DEVICE T tau(int k) const { return scratch.tau[k]; }

    COVEY_DEVICE void load() const {
      fetch<Where>(group, stage.part_of(problem.a), tiles_of(a));
      group.sync();  // Every thread's entries have arrived before others read them.
    }

    COVEY_DEVICE void factor(const Units<T>& /*units*/) const {
      group.sync();  // The rows are scaled before teams read their columns.
      scale_columns(group, width, a, scratch.scalings);
      triangularise(group, width, a, scratch.tau, scratch.buffer);
      group.sync();  // R is whole before other threads read it, and the panel is free.
    }

    COVEY_DEVICE bool is_rank_deficient() const {
      return kernels::is_rank_deficient(group, a, a.rows, own.probe);
    }

    COVEY_DEVICE void solve(const Units<T>& units, Findings& findings) const {
      for_each_panel<Where>(
          group, problem, part, stage, tiles_of(scratch.panel), scratch.panel.columns,
          [&](std::int64_t done, int count) { solve_panel(units, findings, done, count); });
    }

    COVEY_DEVICE void solve_panel(const Units<T>& units, Findings& findings, std::int64_t done,
                                  int count) const {
      const ColumnsInMemory<Subgroup<G>, T> b{group, scratch.panel.first_columns(count), units};
      b.for_each([&](int j, Team team, auto lanes, auto entries) {
        const RightHandSide<T> scaled = b.scale(problem.inverts ? done + j : -1, lanes, entries);
        const Magnitude peak = lanes.reduce(scaled.peak, Max{});
        if (team.owns(0)) own.columns[j] = {scaled.shift, peak};
      });
      group.sync();  // The columns are scaled before they pass to other teams.
      apply_reflectors<true>(group, a, scratch.tau, b.x);
      group.sync();  // Q^H b is whole before the columns return to their teams.
      b.for_each([&](int j, Team team, auto lanes, auto entries) {
        substitute<false>(group, team, a, a.rows, b.x.column(j));
        own.columns[j].unscale(lanes, units, 0, findings, entries);
      });
    }
  };

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    const auto scratch = PanelScratch<T>::template of<Where>(context, layout);
    Work<G> work{problem,
                 Subgroup<G>(block),
                 context.part,
                 layout.width,
                 scratch,
                 scratch_at<GeneralScratch<T>>(scratch.own, layout.rows, layout.panel_columns)};
    for (std::int64_t matrix = context.block; matrix < problem.a.batch; matrix += context.blocks) {
      work.stage = {matrix};
      solve_general(problem, work);
    }
  }
};

}  // namespace covey::kernels
