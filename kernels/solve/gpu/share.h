// The right-hand sides that one block takes, and what it does with them in either tier.
//
// Mostly it takes all of its matrices' own. Where those are very many and the matrices few, each of
// several blocks factors a matrix for itself, and takes a share.
#pragma once

#include <cstdint>

#include "kernels/primitives/gpu/column_shares.h"
#include "kernels/solve/gpu/right_hand_side.h"
#include "lib/operations/solve.h"

namespace covey::kernels {

/// A problem as the kernels see it.
template <class T>
struct SharedOutProblem : detail::SolveProblem<T> {
  std::int64_t share = 0;  ///< The right-hand sides for each block, unless it takes them all.

  COVEY_HOST_DEVICE bool is_shared_out() const { return share > 0; }
  /// A lone right-hand side has a quicker way than a panel's.
  COVEY_HOST_DEVICE bool has_one_column() const { return this->b.columns == 1; }
  COVEY_HOST_DEVICE bool has_panels() const {
    return this->right_hand_sides() > 0 && !has_one_column();
  }
};

/// Takes the right-hand sides through `panel`, which has room for `width`. `solve(first, count)`
/// overwrites those from number `first` on with their solutions. For an inverse, it makes them too.
template <Space Where, Group G, class T, class Stage, class Panel, class Solve>
COVEY_DEVICE void for_each_panel(G block, const SharedOutProblem<T>& problem, int part,
                                 const Stage& stage, Panel panel, int width, Solve solve) {
  const auto own = ColumnRange::of(problem.right_hand_sides(), problem.share, part);
  COVEY_UNROLL_BY(1)
  for (std::int64_t first = own.begin; first < own.end; first += width) {
    const auto count = static_cast<int>(min<std::int64_t>(width, own.end - first));
    if (!problem.inverts)
      fetch<Where>(block, stage.part_of(columns_of(problem.b, first, count)), panel);
    block.sync();  // The panel has arrived, and the factors are ready, before they are read.
    solve(first, count);
    block.sync();  // The solutions are whole before other threads store them.
    store(block, panel, stage.part_of(columns_of(problem.x, first, count)));
    block.sync();  // They are stored before the next panel overwrites them.
  }
}

/// Writes the status, and NaN over a flagged matrix's x. All threads call it.
template <Group G, class T, class Stage>
COVEY_DEVICE void report(Subgroup<G> group, const SharedOutProblem<T>& problem, const Stage& stage,
                         const Findings& findings) {
  if (findings.leaves_marks) return;
  const Verdict<> verdict{group.reduce(findings.own.code, Max{})};
  group.sync();  // Other threads have stored x before NaN overwrites it.
  if (!stage.in_batch()) return;
  if (group.thread_rank() == 0) problem.status(stage.matrix()) = verdict.status();
  if (!verdict.is_ok()) fill(group, problem.x.slice(stage.matrix(), 1), not_a_number<T>());
}

}  // namespace covey::kernels
