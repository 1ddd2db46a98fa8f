// Least squares in any form, and the Gram solve, from the QR of sqrt(ridge) I stacked over A:
//
//   least squares    x = R^-1 (Q^H [0; b])
//   minimum norm     x = Q [R^-H b; 0], from the QR of the transpose
//   Gram solve       x = R^-1 R^-H b
//
// The right-hand sides are taken a few at a time, so their number costs no memory. Where they need
// the reflectors of more than one panel of rows, A is factored again for each few.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "covey/status.h"
#include "kernels/lstsq/gpu/right_hand_sides.h"
#include "kernels/primitives/gpu/condition_in_memory.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/stacked_factors.h"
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

  /// The rank test borrows one right-hand side's room.
  static StackedShape shape(const Problem& problem, int most) {
    return {static_cast<int>(problem.dense().columns),
            static_cast<int>(std::clamp<std::int64_t>(problem.b.columns, 1, most)),
            problem.form != Form::gram};
  }

  static bool streams(const Problem& problem) { return problem.form != Form::minimum_norm; }

  template <class Work>
  COVEY_DEVICE static void solve(const Problem& problem, const Work& work) {
    const auto group = work.group;
    const StackedFactors<T>& f = work.f;
    const std::int64_t matrix = work.stage.matrix();
    const R ridge_root = ridge_root_of(problem, matrix);
    Evidence<R> evidence{.largest_input = magnitude(ridge_root)};

    COVEY_UNROLL_BY(1)
    for (std::int64_t first = 0; first == 0 || first < problem.b.columns;
         first += work.shape.right_hand_sides) {
      const View<const T> b = columns_of(problem.b, first, work.shape.right_hand_sides);
      const auto count = static_cast<int>(b.columns);
      fold_rows(problem, work, b, count, ridge_root, first == 0);
      if (problem.stops_at_triangle) {
        store_triangle(problem, work, first, count, evidence);
      } else {
        RightHandSides<T, Work>{problem, work, first, count, ridge_root, evidence}.solve();
        group.sync();  // The solutions are whole before other threads read them.
        store_solutions(problem, work, columns_of(problem.x, first, count));
      }
      group.sync();  // The results are stored before their room is reused, or NaN overwrites them.
    }

    for (int j = group.thread_rank(); j < f.n; j += group.size())
      evidence.largest_input = max(evidence.largest_input, f.peaks[j]);
    evidence.deficient =
        !problem.stops_at_triangle &&
        is_rank_deficient<TriangleOf::qr, Work::most_columns>(group, f, f.n, f.column(f.n));
    const Status status = evidence.status(group, group.size());
    if (!work.stage.in_batch()) return;
    if (group.thread_rank() == 0) problem.status(matrix, work.part) = status;
    if (status == Status::ok || problem.stops_at_triangle) return;
    fill(group, problem.x.slice(matrix, 1), not_a_number<T>());
    fill(group, problem.residual_norms.slice(matrix, 1), not_a_number<R>());
  }

  template <class Work>
  COVEY_DEVICE static void store_solutions(const Problem& problem, const Work& work,
                                           const View<T>& x) {
    const StackedFactors<T>& f = work.f;
    const bool is_wide = problem.form == Form::minimum_norm;
    work.store(is_wide ? f.dense.column(f.n) : f.column(f.n),
               is_wide ? f.dense.leading : f.beside_leading(), x);
  }

  /// Stores the top at the caller's scale. A column of subnormal numbers would lose digits there,
  /// and is flagged as out of range too.
  template <class Work>
  COVEY_DEVICE static void store_triangle(const Problem& problem, const Work& work,
                                          std::int64_t first, int count, Evidence<R>& evidence) {
    const StackedFactors<T>& f = work.f;
    if (!work.stage.in_batch()) return;
    const View<T> to = part_at(problem.x, work.part).slice(work.stage.matrix(), 1);
    COVEY_UNROLL_BY(1)
    for (int j = (first == 0 ? 0 : f.n) + work.group.thread_rank(); j < f.n + count;
         j += work.group.size()) {
      const bool is_subnormal = f.peaks[j] < magnitude(Format<R>::least_normal);
      COVEY_UNROLL_BY(1)
      for (int i = 0; i < to.rows; ++i) {
        const T held = i <= j ? f.column(j)[i] : T{0};
        const T entry =
            is_subnormal && !is_zero(held) ? not_a_number<T>() : held * f.scaling(j).inverse();
        evidence.largest_output = max(evidence.largest_output, magnitude(entry));
        to(0, i, first + j) = entry;
      }
    }
  }

  /// Sets the top to zeros beside R and, if A is to be factored, R to sqrt(ridge) I.
  template <Group G>
  COVEY_DEVICE static void start_top(G group, const StackedFactors<T>& f, bool factors, int count,
                                     R ridge_root) {
    const int first = factors ? 0 : f.n;
    f.clear(group, first);
    group.sync();  // The top is cleared before other threads write the ridge or b to it.
    for (int j = first + group.thread_rank(); j < f.n + count; j += group.size()) {
      f.peaks[j] = j < f.n ? magnitude(ridge_root) : 0;
      if (j < f.n) f(j, j) = ridge_root;
    }
  }

  /// Leaves R in the top, and beside it Q^H b for least squares, or else b.
  template <class Work>
  COVEY_DEVICE static void fold_rows(const Problem& problem, const Work& work,
                                     const View<const T>& b, int count, R ridge_root,
                                     bool is_first) {
    const auto group = work.group;
    const StackedFactors<T>& f = work.f;
    const bool is_tall = problem.form == Form::least_squares;
    const bool factors = is_first || (is_tall && work.shape.panels > 1);
    const int riders = work.shape.riders;
    const int panels = factors ? work.shape.panels : 1;
    const bool folds_apart = is_tall && riders == 0;
    const int folded = is_tall ? f.n + count : f.n;

    start_top(group, f, factors, count, ridge_root);
    if (!is_tall) work.start_fetch(b, f.column(f.n), f.beside_leading());
    const auto start = [&](int panel) {
      if (factors) work.start_panel(problem.dense(), panel);
      if (is_tall) work.start_panel(b, panel, f.n);
    };
    // A diagonal top has steps of its own. In a stream, which needs the others too, their code
    // would crowd the instruction cache.
    TopState state = panels > 1 ? TopState::triangle : TopState::diagonal;
    COVEY_UNROLL_BY(1)
    for (int panel = 0; panel < panels; ++panel, state = TopState::scaled) {
      if (panel == 0 || !work.shape.runs_ahead) start(panel);
      group.await_fetches();
      group.sync();  // The panel has arrived, and the top is ready, before they are folded.
      const auto rows = static_cast<int>(work.shape.panel_of(problem.dense(), panel).rows);
      const bool has_next = work.shape.runs_ahead && panel + 1 < panels;
      const auto run_ahead = [&] { has_next ? start(panel + 1) : void(); };
      if (factors) work.folder.fold(rows, riders, state, run_ahead);
      if (folds_apart) {
        group.sync();  // The reflectors are whole before the right-hand sides meet them.
        work.folder.fold_right_hand_sides(rows, count, state);
      }
      group.sync();  // The panel is folded before the next overwrites it, or the top is used.
      if (factors) f.commit(group, folded);
    }
  }
};

}  // namespace covey::kernels
