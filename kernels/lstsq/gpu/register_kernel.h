// Plain least squares in the register tier: one right-hand side, and no ridge. This is the QR of
// [A b], which leaves Q^H b in the last column, and then a back substitution. A wide matrix is
// factored as its transpose, and x = Q [R^-H b; 0].
#pragma once

#include <cmath>

#include "covey/status.h"
#include "kernels/lstsq/gpu/adjoint_scale.h"
#include "kernels/lstsq/gpu/long_solution.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/qr_with_rider.h"
#include "kernels/runtime/cuda/fragment.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/runtime/cuda/staging.h"
#include "kernels/tuning/hopper/lstsq.h"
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
  static constexpr bool judges_rank_apart = hopper::judges_rank_apart<T>(Class::lanes);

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
    stage.template start_vector<Class::rows>(
        group, problem.b, stage.tile() + steps.end * Frag::leading + steps.begin);
    stage.load(group, dense, steps.begin);
    triangularise_with_rider<Class>(group, steps, stage.tile(), summaries);
    if (is_wide) {
      finish_wide(group, stage, steps, summaries);
    } else if (group.thread_rank() < warp_size) {
      finish(group.warp(), stage, steps, summaries);
    }
  }

 private:
  template <Group W>
  COVEY_DEVICE void finish(W warp, const Stage& stage, Steps steps,
                           const Summary* summaries) const {
    const T* const y = stage.tile() + steps.end * Frag::leading;
    const auto scaling_of_b = column_scaling<R>(summaries[steps.end].peak);
    const R residual = norm_from(warp, y, steps.end) * scaling_of_b.inverse();
    RegisterTriangle<W, T, Class, WithProbe::solve> r(warp, stage.tile(), steps, summaries);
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

  /// The first warp finds x. A second may judge the rank meanwhile.
  template <Group G>
  COVEY_DEVICE void finish_wide(G group, const Stage& stage, Steps steps,
                                const Summary* summaries) const {
    using W = decltype(group.warp());
    const int warp_number = one_warp ? 0 : group.thread_rank() / warp_size;
    if (warp_number > 0 && !judges_rank_apart) return;
    LongSolution<W, T, Class> x(group.warp());
    Evidence<R> evidence;
    if (warp_number == 0) {
      evidence = find_long_solution(group.warp(), stage, steps, summaries, x);
    } else if (warp_number == 1) {
      RegisterTriangle<W, T, Class, WithProbe::nothing> r(group.warp(), stage.tile(), steps,
                                                          summaries);
      evidence.deficient = is_rank_deficient<T>(r);
    }
    const Status status = evidence.status(group, judges_rank_apart ? Class::lanes : solvers);
    if (warp_number > 0 || !stage.in_batch()) return;
    x.for_each_row(steps.begin, steps.begin + static_cast<int>(dense.rows), [&](int slot, int i) {
      problem.x(stage.matrix(), i - steps.begin) =
          status == Status::ok ? x[slot] : not_a_number<T>();
    });
    report(group.warp(), stage, status, 0);
  }

  template <Group W>
  COVEY_DEVICE Evidence<R> find_long_solution(W warp, const Stage& stage, Steps steps,
                                              const Summary* summaries,
                                              LongSolution<W, T, Class>& x) const {
    const auto shift_of_row = [&](int i) { return column_scaling<R>(summaries[i].peak).shift(); };
    RegisterTriangle<W, T, Class, WithProbe::adjoint_solve> r(warp, stage.tile(), steps, summaries);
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
    if constexpr (judges_rank_apart) {
      r.template substitute</*Adjoint=*/true>();
    } else {
      evidence.deficient = r.solve();
    }

    x.for_each_row(steps.begin, steps.end, [&](int slot, int) { x[slot] = r.entry(slot); });
    x.multiply_by_q(stage.tile(), steps, summaries);
    x.for_each_row(steps.begin, steps.begin + static_cast<int>(dense.rows), [&](int slot, int) {
      x[slot] = times_power_of_two(conj(x[slot]), -shift);
      evidence.largest_output = max(evidence.largest_output, magnitude(x[slot]));
    });
    return evidence;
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
