// Least squares and the Gram solve, from the factors of sqrt(ridge) I over the matrix.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "covey/detail/lstsq_problem.h"
#include "covey/status.h"
#include "kernels/group/crew.h"
#include "kernels/group/transfer.h"
#include "kernels/qr/outcome.h"
#include "kernels/qr/triangle.h"
#include "kernels/stacked/factors.h"
#include "kernels/stacked/right_hand_side.h"

namespace covey::kernels {

template <class T>
struct LstsqJob {
  using Scalar = T;
  using R = Real<T>;
  using Problem = detail::LstsqProblem<T>;
  using Form = detail::LstsqForm;

  static std::int64_t right_hand_sides(const Problem& problem) { return problem.b.columns; }

  /// A panel of right-hand sides, with a team for each.
  struct Scratch {
    Scratch(const Problem& problem, int lanes, int panel_columns) : columns(panel_columns) {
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
  const Scratch& scratch;
  StackedFactors<T> f;
  T* panel;
  std::int64_t matrix;
  bool in_batch;
  R ridge_root = problem.ridges.rows > 0 ? std::sqrt(problem.ridges(matrix)) : problem.ridge_root;

  template <Home Where, Group G>
  COVEY_DEVICE void start(Crew<G> crew, std::int64_t first = 0) const {
    const int offset = problem.form == Form::least_squares ? f.tails.columns : 0;
    start_fetch<Where>(crew, part_of(problem.b, first), Stack<T>{panel + offset, scratch.leading});
  }

  COVEY_DEVICE DiagonalTop<T> top() const { return {ridge_root}; }

  template <Home Where, Group G>
  COVEY_DEVICE void finish(Crew<G> crew, Magnitude largest) const {
    Extremes<R> extremes{.of_input = max(largest, magnitude(ridge_root))};
    for (std::int64_t first = 0; first < problem.b.columns; first += scratch.columns) {
      if (first > 0) {
        crew.sync();  // The last panel has been stored before this one overwrites it.
        start<Where>(crew, first);
        crew.await_fetches();
        crew.sync();  // The panel has arrived before teams read their columns.
      }
      const View<T> x = part_of(problem.x, first);
      for_each_team(crew, scratch.width, static_cast<int>(x.columns), [&](int j, Team team) {
        const R residual =
            solve(RightHandSide(crew, team, f, panel + j * scratch.leading), extremes);
        if (in_batch && team.owns(0) && problem.form != Form::gram)
          problem.residual_norms(matrix, first + j) = residual;
      });
      crew.sync();  // The solutions are whole before other threads read them.
      const int offset = problem.form == Form::minimum_norm ? f.tails.columns : 0;
      if (in_batch) store(crew, Stack<T>{panel + offset, scratch.leading}, x);
    }

    crew.sync();  // The solutions are stored before the panel is reused, or NaN overwrites them.
    extremes.deficient = is_rank_deficient(crew, f, f.tails.columns, panel);
    const Status status = extremes.status(crew, crew.size());
    if (!in_batch) return;
    if (crew.rank() == 0) problem.status(matrix) = status;
    if (status == Status::ok) return;
    fill(crew, problem.x.slice(matrix, 1), not_a_number<T>());
    fill(crew, problem.residual_norms.slice(matrix, 1), not_a_number<R>());
  }

  /// Returns the norm of the residual.
  template <Group G>
  COVEY_DEVICE R solve(RightHandSide<G, T> b, Extremes<R>& extremes) const {
    const bool wide = problem.form == Form::minimum_norm;
    const bool tall = problem.form == Form::least_squares;
    extremes.of_input = max(extremes.of_input, b.scale(tall ? b.bottom() : b.top(), wide));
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
    // What is left below includes the ridge's share. Going back separates that from Ax - b.
    if (wide || (tall && problem.has_ridge())) b.apply_q(wide);

    const R residual =
        problem.form == Form::gram ? 0 : b.norm(wide ? b.top() : b.bottom(), wide ? ridge_root : 1);
    extremes.of_output = max(
        extremes.of_output, max(magnitude(residual), b.unscale(wide ? b.bottom() : b.top(), wide)));
    return residual;
  }

  /// This matrix's panel of columns from `first` on.
  template <class U>
  COVEY_DEVICE View<U> part_of(const View<U>& view, std::int64_t first) const {
    return columns_of(view.slice(matrix, 1), first, scratch.columns);
  }
};

}  // namespace covey::kernels
