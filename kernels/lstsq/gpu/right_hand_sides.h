// From the stacked factors to the solutions and residual norms of the right-hand sides that lie
// beside R. Teams take one each.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/lstsq/gpu/adjoint_scale.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/stacked_factors.h"
#include "kernels/primitives/gpu/triangular_solve_in_memory.h"
#include "lib/operations/lstsq.h"

namespace covey::kernels {

template <class T>
COVEY_DEVICE Real<T> ridge_root_of(const detail::LstsqProblem<T>& problem, std::int64_t matrix) {
  return problem.ridges.rows > 0 ? std::sqrt(problem.ridges(matrix)) : problem.ridge_root;
}

template <class T, class Work>
struct RightHandSides {
  using R = Real<T>;
  using Form = detail::LstsqForm;
  static constexpr int lone_lanes = Work::most_columns > warp_size ? warp_size : warp_size / 2;

  const detail::LstsqProblem<T>& problem;
  const Work& work;
  std::int64_t first;  ///< Their number among the problem's.
  int count;
  R ridge_root;
  Evidence<R>& evidence;
  /// If not 0, they are of several matrices that share A, and so many of each.
  int columns_each = 0;
  const StackedFactors<T>& f = work.f;
  int width = width_for_all(work.group, count);

  /// Leaves x in their tops, or for a wide matrix in their dense rows. The caller has a barrier
  /// before, and needs one after.
  COVEY_DEVICE void solve() const {
    if (problem.form != Form::least_squares) {
      for_each([&](int j, Team team) { scale_top(team, j); });
      work.group.sync();  // The tops are scaled before they pass to other threads.
      substitute_all<true>(1);
    }
    if (problem.form == Form::minimum_norm) {
      work.group.sync();  // The tops are solved before they pass to other threads.
      work.folder.unfold_right_hand_sides(count);
    } else {
      // R is scaled to 2^headroom, so the Gram solve's first half has left b that much smaller.
      substitute_all<false>(problem.form == Form::gram ? power_of_two<R>(Format<R>::headroom) : 1);
    }
    work.group.sync();  // The solutions are whole before they pass to other threads.
    for_each([&](int j, Team team) { finish(team, j); });
  }

  /// Where column j of the top stands in the problem.
  COVEY_DEVICE std::int64_t matrix_of(int j) const {
    return work.stage.matrix() + (columns_each > 0 ? (j - f.n) / columns_each : 0);
  }
  COVEY_DEVICE std::int64_t column_of(int j) const {
    return first + (columns_each > 0 ? (j - f.n) % columns_each : j - f.n);
  }

  /// Calls `visit(column of the top, team)`.
  template <class Visit>
  COVEY_DEVICE void for_each(Visit visit) const {
    for_each_team(work.group, width, count,
                  [&](int number, Team team) { visit(f.n + number, team); });
  }

  /// A small triangle is quickest with a thread for each right-hand side.
  template <bool Adjoint>
  COVEY_DEVICE void substitute_all(R factor) const {
    constexpr int most = Work::most_columns;
    if constexpr (most >= 16 && most <= most_held_by_warp) {
      if (count == 1 && work.group.size() >= lone_lanes) return substitute_lone<Adjoint>(factor);
    }
    if constexpr (most <= 16) {
      for (int number = work.group.thread_rank(); number < count; number += work.group.size())
        substitute_held<Adjoint, most>(f, f.n, f.column(f.n + number), factor);
    } else {
      for_each([&](int j, Team team) {
        T* const x = f.column(j);
        if (factor != 1) team.for_each_own(0, f.n, [&](int i) { x[i] = x[i] * factor; });
        substitute<Adjoint>(work.group, team, f, f.n, x);
      });
    }
  }

  /// A team of the first warp, with a few entries of x in each lane.
  template <bool Adjoint>
  COVEY_DEVICE void substitute_lone(R factor) const {
    const int rank = work.group.thread_rank();
    if (rank < warp_size)
      substitute_held<Adjoint, round_up(Work::most_columns, lone_lanes), lone_lanes>(
          work.group, rank % lone_lanes, rank < lone_lanes, f, f.n, f.column(f.n), factor);
  }

  /// For a b that has only a top, whose rows scale with R's columns. Its own exponent is kept in
  /// the place of a residual.
  COVEY_DEVICE void scale_top(Team team, int j) const {
    T* const x = f.column(j);
    AdjointScale<R> scale;
    team.for_each_own(0, f.n, [&](int i) { scale.see(x[i], f.scaling(i).shift()); });
    scale.share(work.group, width);
    evidence.largest_input = max(evidence.largest_input, scale.peak);
    const int shift = scale.shift();
    team.for_each_own(0, f.n, [&](int i) {
      x[i] = times_power_of_two(problem.form == Form::gram ? x[i] : conj(x[i]),
                                f.scaling(i).shift() + shift);
    });
    if (team.owns(0))
      x[f.n] = static_cast<R>(shift + (problem.form == Form::gram ? Format<R>::headroom : 0));
  }

  /// Returns the solution to the caller's scale, and writes the residual's norm.
  COVEY_DEVICE void finish(Team team, int j) const {
    const bool is_tall = problem.form == Form::least_squares;
    const bool is_wide = problem.form == Form::minimum_norm;
    const int shift = is_tall ? f.scaling(j).shift() : static_cast<int>(real(f.column(j)[f.n]));
    R residual = 0;
    if (is_tall) residual = std::sqrt(residual2_of_tall(team, j)) * f.scaling(j).inverse();
    if (is_wide) residual = residual_of_wide(team, j, shift);
    if (team.owns(0) && problem.form != Form::gram && work.stage.in_batch())
      problem.residual_norms(matrix_of(j), column_of(j)) = residual;
    evidence.largest_input = max(evidence.largest_input, f.peaks[j]);
    evidence.largest_output = max(evidence.largest_output, magnitude(residual));

    T* const x = is_wide ? f.dense.column(j) : f.column(j);
    team.for_each_own(0, static_cast<int>(problem.x.rows), [&](int i) {
      x[i] = times_power_of_two(is_wide ? conj(x[i]) : x[i],
                                (is_wide ? 0 : f.scaling(i).shift()) - shift);
      evidence.largest_output = max(evidence.largest_output, magnitude(x[i]));
    });
  }

  /// Ax - b is the ridge's root times the top.
  COVEY_DEVICE R residual_of_wide(Team team, int j, int shift) const {
    R sum = 0;
    team.for_each_own(0, f.n, [&](int i) { sum = add_abs2(sum, f.column(j)[i]); });
    const Scaling<R> scaling(magnitude(ridge_root));
    return std::ldexp(ridge_root * scaling.factor() * std::sqrt(team_sum(work.group, width, sum)),
                      -shift - scaling.shift());
  }

  /// The stack's residual includes the ridge's rows. Where those are nearly all of it, their
  /// subtraction would cancel, and Ax - b is worked out from the caller's matrices.
  COVEY_DEVICE R residual2_of_tall(Team team, int j) const {
    const T* const x = f.column(j);
    const R of_stack = abs2(real(x[f.n]));
    if (!problem.has_ridge()) return of_stack;
    R of_ridge = 0;
    team.for_each_own(0, f.n, [&](int i) {
      of_ridge = add_abs2(of_ridge, x[i] * (ridge_root * f.scaling(i).factor()));
    });
    const R rest = of_stack - team_sum(work.group, width, of_ridge);
    const bool cancels = team.has_column && 16 * rest < of_stack;
    if (work.group.warp().all(!cancels)) return rest;
    const R direct = team_sum(work.group, width, cancels ? own_rows_residual2(team, j) : 0);
    work.group.warp().sync();  // Every lane has read x before others unscale it.
    return cancels ? direct : rest;
  }

  /// One lane's share of |Ax - b|^2, by Kahan's summation, since there may be a million rows.
  COVEY_DEVICE R own_rows_residual2(Team team, int j) const {
    constexpr int burst = 4;
    const View<const T> a = problem.a.slice(work.stage.matrix(), 1);
    const auto rows = static_cast<int>(a.rows);
    R sum = 0;
    R error = 0;
    COVEY_UNROLL_BY(1)
    for (int top = team.lane; top < rows; top += burst * width) {
      const T* entries[burst];
      T differences[burst];
      COVEY_UNROLL
      for (int b = 0; b < burst; ++b) {
        const int i = min(top + b * width, rows - 1);
        entries[b] = &a(0, i);
        differences[b] = problem.b(matrix_of(j), i, column_of(j)) * -f.scaling(j).factor();
      }
      COVEY_UNROLL_BY(2)
      for (int k = 0; k < f.n; ++k) {
        const R factor = f.scaling(k).factor();
        const T x = f.column(j)[k];
        COVEY_UNROLL
        for (int b = 0; b < burst; ++b)
          differences[b] = add_product(differences[b], entries[b][k * a.column_stride] * factor, x);
      }
      R small = error;
      COVEY_UNROLL
      for (int b = 0; b < burst; ++b) {
        if (top + b * width < rows) small = add_abs2(small, differences[b]);
      }
      const R old = sum;
      sum += small;
      error = small - (sum - old);
    }
    return sum;
  }
};

}  // namespace covey::kernels
