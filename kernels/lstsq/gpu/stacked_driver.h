// Least squares in any form, and the Gram solve, from the QR of sqrt(ridge) I stacked over A:
//
//   least squares    x = R^-1 (Q^H [0; b])
//   minimum norm     x = Q [R^-H b; 0], from the QR of the transpose
//   Gram solve       x = R^-1 R^-H b
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "covey/status.h"
#include "kernels/lstsq/gpu/right_hand_side.h"
#include "kernels/primitives/gpu/condition_in_memory.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/stacked_factors.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/runtime/cuda/transfer.h"
#include "lib/operations/lstsq.h"

namespace covey::kernels {

template <class T>
struct LstsqDriver {
  using Scalar = T;
  using R = Real<T>;
  using Problem = detail::LstsqProblem<T>;
  using Form = detail::LstsqForm;

  static std::int64_t right_hand_sides(const Problem& problem) { return problem.b.columns; }

  /// A panel of right-hand sides, with a team for each.
  struct Panel {
    Panel(const Problem& problem, int lanes, int panel_columns) : columns(panel_columns) {
      const auto length = static_cast<int>(problem.a.rows + problem.a.columns);
      width = std::clamp(static_cast<int>(std::bit_floor<unsigned>(lanes / columns)), 1, warp_size);
      leading = leading_dimension<T>(length, width);
      entries = leading_dimension<T>(leading * columns, width);
    }

    int columns;
    int width;
    int leading;
    int entries;
  };

  const Problem& problem;
  const Panel& panel;
  StackedFactors<T> f;
  T* memory;
  std::int64_t matrix;
  bool in_batch;
  R ridge_root = problem.ridges.rows > 0 ? std::sqrt(problem.ridges(matrix)) : problem.ridge_root;

  template <Space Where, Group G>
  COVEY_DEVICE void start(Subgroup<G> group, std::int64_t first = 0) const {
    const int offset = problem.form == Form::least_squares ? f.tails.columns : 0;
    start_fetch<Where>(group, part_of(problem.b, first), Tiles<T>{memory + offset, panel.leading});
  }

  COVEY_DEVICE DiagonalTop<T> top() const { return {ridge_root}; }

  template <Space Where, Group G>
  COVEY_DEVICE void finish(Subgroup<G> group, Magnitude largest) const {
    Evidence<R> evidence{.largest_input = max(largest, magnitude(ridge_root))};
    for (std::int64_t first = 0; first < problem.b.columns; first += panel.columns) {
      if (first > 0) {
        group.sync();  // The last panel has been stored before this one overwrites it.
        start<Where>(group, first);
        group.await_fetches();
        group.sync();  // The panel has arrived before teams read their columns.
      }
      const View<T> x = part_of(problem.x, first);
      for_each_team(group, panel.width, static_cast<int>(x.columns), [&](int j, Team team) {
        const R residual =
            solve(RightHandSide(group, team, f, memory + j * panel.leading), evidence);
        if (in_batch && team.owns(0) && problem.form != Form::gram)
          problem.residual_norms(matrix, first + j) = residual;
      });
      group.sync();  // The solutions are whole before other threads read them.
      const int offset = problem.form == Form::minimum_norm ? f.tails.columns : 0;
      if (in_batch) store(group, Tiles<T>{memory + offset, panel.leading}, x);
    }

    group.sync();  // The solutions are stored before the panel is reused, or NaN overwrites them.
    evidence.deficient = is_rank_deficient(group, f, f.tails.columns, memory);
    const Status status = evidence.status(group, group.size());
    if (!in_batch) return;
    if (group.thread_rank() == 0) problem.status(matrix) = status;
    if (status == Status::ok) return;
    fill(group, problem.x.slice(matrix, 1), not_a_number<T>());
    fill(group, problem.residual_norms.slice(matrix, 1), not_a_number<R>());
  }

  /// Returns the norm of the residual.
  template <Group G>
  COVEY_DEVICE R solve(RightHandSide<G, T> b, Evidence<R>& evidence) const {
    const bool wide = problem.form == Form::minimum_norm;
    const bool tall = problem.form == Form::least_squares;
    evidence.largest_input =
        max(evidence.largest_input, b.scale(tall ? b.bottom() : b.top(), wide));
    if (tall) {
      b.apply_q_adjoint();
    } else {
      b.template solve_r<true>();
    }
    if (problem.form == Form::gram) b.regain_headroom();
    if (wide) {
      b.clear(b.bottom());
    } else {
      b.template solve_r<false>();
    }
    // With a ridge, the bottom holds the whole stack's residual. Applying Q again leaves Ax - b.
    if (wide || (tall && problem.has_ridge())) b.apply_q(wide);

    const R residual =
        problem.form == Form::gram ? 0 : b.norm(wide ? b.top() : b.bottom(), wide ? ridge_root : 1);
    evidence.largest_output =
        max(evidence.largest_output,
            max(magnitude(residual), b.unscale(wide ? b.bottom() : b.top(), wide)));
    return residual;
  }

  /// This matrix's panel of columns from `first` on.
  template <class U>
  COVEY_DEVICE View<U> part_of(const View<U>& view, std::int64_t first) const {
    return columns_of(view.slice(matrix, 1), first, panel.columns);
  }
};

}  // namespace covey::kernels
