// Every form and size of least squares with very many right-hand sides; see `shares.h`. A block
// holds the stacked QR in memory, and teams take a right-hand side each.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/lstsq/gpu/shares.h"
#include "kernels/lstsq/gpu/stacked_driver.h"
#include "kernels/primitives/gpu/stacked_kernels.h"
#include "kernels/tuning/hopper/streaming.h"

namespace covey::kernels {

template <class T>
struct BlockSharedLstsq {
  using R = Real<T>;
  using Driver = LstsqDriver<T>;
  static constexpr int registers = 64;
  static constexpr bool one_warp = false;

  struct Scratch {
    COVEY_HOST_DEVICE Scratch(Arena& arena, const StackedShape& shape)
        : f(arena, shape), probe(arena.take<T>(shape.columns)) {}

    StackedFactors<T> f;
    T* probe;  ///< For the rank test.
  };

  /// `ElasticStaging`, where a share's matrices lie side by side in one tile.
  struct Stage {
    std::int64_t first;
    const Shares& shares;

    COVEY_DEVICE std::int64_t matrix() const { return first; }
    COVEY_DEVICE static bool in_batch() { return true; }
    COVEY_DEVICE Tiles<T, any_number> tiles(T* own, int leading) const {
      return {own, leading, shares.columns * leading};
    }
    template <class U>
    COVEY_DEVICE View<U> part_of(const View<U>& view) const {
      return view.slice(first, min<std::int64_t>(view.batch, shares.matrices));
    }
  };

  /// `a.batch` is set to 1, so that `Stage::part_of` fetches one matrix for the whole share.
  detail::LstsqProblem<T> problem;
  StackedShape shape;
  Shares shares;
  int width;
  std::int64_t blocks_each;

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    using Work = StackedWork<Space::shared, G, T, Stage, MemoryFolder<G, T>>;
    const Subgroup<G> group(block);
    const auto scratch = scratch_at<Scratch>(context.shared, shape);
    const StackedFactors<T>& f = scratch.f;
    const std::int64_t factored = context.block / blocks_each;
    const R ridge_root = ridge_root_of(problem, factored);
    Status of_matrix = Status::ok;

    COVEY_UNROLL_BY(1)
    for (std::int64_t share = context.block % blocks_each; share < shares.count;
         share += blocks_each) {
      // The last share overlaps the one before, so that every column meets the same arithmetic.
      const Stage stage{
          min(factored + shares.first_matrix(share), problem.status.batch - shares.matrices),
          shares};
      const std::int64_t first =
          min(shares.first_column(share), problem.b.columns - shares.columns);
      const Work work{block, group, stage, shape, f, {group, f, width}};
      const bool is_first = share < blocks_each;
      Driver::fold_rows(problem, work, columns_of(problem.b, first, shares.columns),
                        shape.right_hand_sides, ridge_root, is_first);
      if (is_first) of_matrix = status_of_factors(group, scratch);

      Evidence<R> evidence;
      const RightHandSides<T, Work> sides{
          problem, work, first, shape.right_hand_sides, ridge_root, evidence, shares.columns};
      sides.solve();
      mark_flagged(sides, of_matrix);
      group.sync();  // The solutions are whole before other threads read them.
      Driver::store_solutions(problem, work, columns_of(problem.x, first, shares.columns));
      group.sync();  // The solutions are stored before the next share overwrites them.
    }
  }

  template <Group G>
  COVEY_DEVICE static Status status_of_factors(Subgroup<G> group, const Scratch& scratch) {
    Evidence<R> evidence{.deficient =
                             is_rank_deficient(group, scratch.f, scratch.f.n, scratch.probe)};
    for (int j = group.thread_rank(); j < scratch.f.n; j += group.size())
      evidence.largest_input = max(evidence.largest_input, scratch.f.peaks[j]);
    return evidence.status(group, group.size());
  }

  /// The block has a team for every column, so a thread's evidence is of one column alone.
  template <class Sides>
  COVEY_DEVICE void mark_flagged(const Sides& sides, Status of_matrix) const {
    const bool is_wide = problem.form == detail::LstsqForm::minimum_norm;
    sides.for_each([&](int j, Team team) {
      Verdict<> verdict;
      verdict.flag(true, of_matrix);
      verdict.flag(true, sides.evidence.status(sides.work.group.warp(), team.width));
      T* const x = is_wide ? sides.f.dense.column(j) : sides.f.column(j);
      if (!verdict.is_ok() && team.owns(0)) x[0] = mark_of<R>(verdict.status());
    });
  }
};

/// Plans that kernel and returns true, if it pays.
template <class T, class Go>
bool try_shared_blocks(const detail::LstsqProblem<T>& problem, const Card& card, const Go& go) {
  const View<const T> a = problem.dense();
  const std::int64_t batch = problem.status.batch;
  const std::int64_t k = problem.b.columns;
  // A's own right-hand sides share its factors in any kernel, but only on one block.
  const bool shares_pay =
      problem.is_shared() && batch >= hopper::least_shared_columns &&
      a.rows * a.columns >= hopper::least_shared_entries &&
      4 * (k - 1) <= (problem.form == detail::LstsqForm::gram ? a.rows : a.columns);
  const bool spreading_pays =
      k >= hopper::least_shared_columns / 4 && batch < card.multiprocessors &&
      (a.rows <= detail::max_rows || k * batch >= hopper::least_shared_columns * 8);
  if (a.columns == 0 || k == 0 || batch == 0 || !(shares_pay || spreading_pays)) return false;

  detail::LstsqProblem<T> widened = problem;
  widened.b.columns = k * batch;
  Card rest = card;
  rest.shared_bytes -= std::min((a.columns + 1) * sizeof(T), card.shared_bytes);
  StackedShape shape = block_shape<LstsqDriver<T>>(widened, rest);
  if (bytes_for<StackedFactors<T>>(shape) > rest.shared_bytes) return false;

  const Shares shares(problem, shape.right_hand_sides);
  shape.right_hand_sides = shares.columns * shares.matrices;
  BlockSharedLstsq<T> kernel{
      problem, shape, shares, team_width(shape.panel_rows, shape.columns, 16),
      std::min(shares.count,
               ceil_div(hopper::blocks_to_share(card.multiprocessors), shares.factorisations))};
  kernel.problem.a.batch = 1;
  go(kernel, {shares.factorisations * kernel.blocks_each,
              threads_for(kernel.width * std::max(shape.columns, shape.right_hand_sides)),
              bytes_for<typename BlockSharedLstsq<T>::Scratch>(shape)});
  const SettleStatus<T> settle{problem.x, problem.residual_norms, problem.status};
  go(settle, settle.launch());
  return true;
}

}  // namespace covey::kernels
