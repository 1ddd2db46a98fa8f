// Plain least squares in the register tier: one right-hand side, and no ridge. This is the QR of
// [A b], which leaves Q^H b in the last column, and then a back substitution. A wide matrix is
// factored as its transpose, and x = Q [R^-H b; 0].
//
// The first pivot column is never updated, so it stays in the tile. The fragments hold the columns
// after it, which makes room for b at no cost.
#pragma once

#include <cmath>

#include "covey/status.h"
#include "kernels/lstsq/gpu/adjoint_scale.h"
#include "kernels/lstsq/gpu/long_solution.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/qr_in_registers.h"
#include "kernels/primitives/gpu/triangular_solve_in_registers.h"
#include "kernels/runtime/cuda/fragment.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/runtime/cuda/staging.h"
#include "lib/operations/lstsq.h"

namespace covey::kernels {

template <class T, class Class>
struct RegisterLstsq {
  using R = Real<T>;
  using Frag = Fragment<T, Class>;
  using Summary = ColumnSummary<R>;

  struct Scratch {
    ClassTile<T, Class, /*SpareColumns=*/1> tile;
    Summary summaries[Class::columns + 1];
  };
  using Stage = Staging<T, Class, Scratch>;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = Class::threads == warp_size;
  /// The lanes that do the back substitution.
  static constexpr int solvers = min(Class::lanes, warp_size);

  detail::LstsqProblem<T> problem;
  View<const T> dense = problem.dense();
  bool is_wide = problem.form == detail::LstsqForm::minimum_norm;

  bool fits() const {
    return problem.is_plain() && dense.rows <= Class::rows && dense.columns <= Class::columns;
  }

  COVEY_HOST_DEVICE Steps own_steps() const { return Steps::of<Class>(dense, dense.columns); }

  Launch launch() const { return Stage::launch(problem.a.batch); }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    Arena shared(context.shared);
    const Stage stage(shared, group.thread_rank(), context, problem.a.batch);
    const Steps steps = own_steps();
    Summary* const summaries = stage.scratch().summaries;

    stage.pad(group, dense);
    // For a wide matrix this only brings b to the cache, where `finish_wide` then finds it.
    stage.template for_each_vector_entry<Class::rows>(
        group, problem.b, stage.tile() + steps.end * Frag::leading + steps.begin,
        [&](const T& global, T& local) { group.fetch(local, global); });
    stage.load(group, dense, steps.begin);
    triangularise(group, steps, stage.tile(), summaries);
    if (group.thread_rank() >= warp_size) return;
    is_wide ? finish_wide(group.warp(), stage, steps, summaries)
            : finish(group.warp(), stage, steps, summaries);
  }

 private:
  /// Leaves Q^H b and all of R but its diagonal in the tile, at the scale of their columns.
  template <Group G>
  COVEY_DEVICE static void triangularise(G group, Steps steps, T* tile, Summary* summaries) {
    const auto column = [&](int k) { return tile + k * Frag::leading; };
    Frag a(group.thread_rank());
    a.load(column(1));
    auto first = a.read(column(steps.begin));
    group.sync();  // The first column has been read before its scaled form overwrites it.
    const Summary of_first = scale(group, first);
    if (a.column_lane() == 0) a.write(first, column(steps.begin));
    if (group.thread_rank() % Class::lanes == 0) summaries[steps.begin] = of_first;
    a.for_each_column(0, [&](int c) {
      const Summary summary = scale(group, a[c]);
      if (a.row_lane() == 0 && a.column(c) >= steps.begin) summaries[a.column(c) + 1] = summary;
    });
    group.sync();  // The first column and the summaries are written before others use them.

    a.for_each_column(0, [&](int round) {
      const int top = round * Class::column_lanes;
      COVEY_UNROLL_BY(1)
      for (int k = max(top, steps.begin); k < min(top + Class::column_lanes, steps.end); ++k) {
        // Columns up to k are no longer needed, so it does no harm to reflect them again.
        const R beta = qr_step(group, a, column(k), round, k, every_column).reflector().beta;
        if (a.column(round) == k) {
          a.write(a[round], column(k + 1));
          if (a.row_lane() == 0) summaries[k].diagonal = beta;
        }
        group.sync();  // Column k + 1 is published before any lane reads it.
      }
    });
  }

  template <Group G>
  COVEY_DEVICE static Summary scale(G group, typename Frag::Column& x) {
    const Magnitude peak = group.warp().reduce(Class::row_lanes, partial_peak<Frag>(x), Max{});
    scale_rows<Frag>(x, column_scaling<R>(peak).factor());
    return {peak, team_sum(group, Class::row_lanes, partial_norm2<Frag>(x)), 0};
  }

  template <Group W>
  COVEY_DEVICE void finish(W warp, const Stage& stage, Steps steps,
                           const Summary* summaries) const {
    const T* const y = stage.tile() + steps.end * Frag::leading;
    const auto scaling_of_b = column_scaling<R>(summaries[steps.end].peak);
    const R residual = norm_from(warp, y, steps.end) * scaling_of_b.inverse();
    RegisterTriangle<W, T, Class> r(warp, stage.tile(), steps, summaries);
    r.for_each_entry([&](int i, T& x) { x = y[i]; });
    Evidence<R> evidence{summaries[steps.end].peak, magnitude(residual), r.solve()};
    r.for_each_entry([&](int i, T& x) {
      x = times_power_of_two(x,
                             column_scaling<R>(summaries[i].peak).shift() - scaling_of_b.shift());
      evidence.largest_input = max(evidence.largest_input, summaries[i].peak);
      evidence.largest_output = max(evidence.largest_output, magnitude(x));
    });

    const Status status = evidence.status(warp, solvers);
    if (!stage.in_batch()) return;
    r.for_each_entry([&](int i, T x) {
      problem.x(stage.matrix(), i - steps.begin) = status == Status::ok ? x : not_a_number<T>();
    });
    report(warp, stage, status, residual);
  }

  template <Group W>
  COVEY_DEVICE void finish_wide(W warp, const Stage& stage, Steps steps,
                                const Summary* summaries) const {
    const auto shift_of_row = [&](int i) { return column_scaling<R>(summaries[i].peak).shift(); };
    RegisterTriangle<W, T, Class, /*Adjoint=*/true> r(warp, stage.tile(), steps, summaries);
    Evidence<R> evidence;
    AdjointScale<R> scale;
    r.for_each_entry([&](int i, T& y) {
      if (stage.in_batch()) y = conj(problem.b(stage.matrix(), i - steps.begin));
      scale.see(y, shift_of_row(i));
      evidence.largest_input = max(evidence.largest_input, max(summaries[i].peak, scale.peak));
    });
    scale.share(warp, solvers);
    const int shift = scale.shift();
    r.for_each_entry([&](int i, T& y) { y = times_power_of_two(y, shift_of_row(i) + shift); });
    evidence.deficient = r.solve();

    LongSolution<W, T, Class> x(warp);
    x.for_each_row(steps.begin, steps.end, [&](int slot, int) { x[slot] = r.entry(slot); });
    x.multiply_by_q(stage.tile(), steps, summaries);

    const int end = steps.begin + static_cast<int>(dense.rows);
    x.for_each_row(steps.begin, end, [&](int slot, int) {
      x[slot] = times_power_of_two(conj(x[slot]), -shift);
      evidence.largest_output = max(evidence.largest_output, magnitude(x[slot]));
    });
    const Status status = evidence.status(warp, solvers);
    if (!stage.in_batch()) return;
    x.for_each_row(steps.begin, end, [&](int slot, int i) {
      problem.x(stage.matrix(), i - steps.begin) =
          status == Status::ok ? x[slot] : not_a_number<T>();
    });
    report(warp, stage, status, 0);
  }

  template <Group W>
  COVEY_DEVICE void report(W warp, const Stage& stage, Status status, R residual) const {
    if (warp.thread_rank() % solvers > 0) return;
    problem.residual_norms(stage.matrix()) = status == Status::ok ? residual : not_a_number<R>();
    problem.status(stage.matrix()) = status;
  }

  /// The norm of a column's entries from row `top` down.
  template <Group W>
  COVEY_DEVICE static R norm_from(W warp, const T* y, int top) {
    R norm2 = 0;
    COVEY_UNROLL
    for (int done = 0; done < Class::rows; done += solvers) {
      if (const int i = done + warp.thread_rank() % solvers; top <= i && i < Class::rows)
        norm2 = add_abs2(norm2, y[i]);
    }
    return std::sqrt(team_sum(warp, solvers, norm2));
  }
};

}  // namespace covey::kernels
