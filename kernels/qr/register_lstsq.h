// Plain least squares in the register tiers: one right-hand side, and no ridge. This is the QR of
// [A b], which leaves Q^H b in the last column, and then a back substitution.
//
// The first pivot column is never updated, so it stays in the tile. The fragments hold the columns
// after it, which makes room for b at no cost.
#pragma once

#include <cmath>

#include "covey/detail/lstsq_problem.h"
#include "covey/status.h"
#include "kernels/group/fragment.h"
#include "kernels/group/launch.h"
#include "kernels/group/staging.h"
#include "kernels/qr/in_registers.h"
#include "kernels/qr/outcome.h"
#include "kernels/qr/register_triangle.h"

namespace covey::kernels {

template <class T, class Shape>
struct RegisterLstsq {
  using R = Real<T>;
  using Part = Fragment<T, Shape>;
  using Note = ColumnNote<R>;

  static constexpr int notes_offset = (Shape::columns + 1) * Part::leading;
  static constexpr int notes_size = ceil_div((Shape::columns + 1) * sizeof(Note), sizeof(T));
  using Stage = Staging<T, Shape, ceil_div(Part::leading + notes_size, Shape::columns)>;
  static constexpr int registers = Shape::registers;
  static constexpr bool one_warp = Shape::threads == warp_size;
  /// The lanes that substitute back, each with every so-manyth row.
  static constexpr int solvers = min(Shape::lanes, warp_size);

  detail::LstsqProblem<T> problem;

  bool fits() const {
    return problem.is_plain() && problem.a.rows <= Shape::rows &&
           problem.a.columns <= Shape::columns;
  }

  Launch launch() const { return Stage::launch(problem.a.batch); }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const Place& place) const {
    const Stage stage(group.rank(), place, problem.a.batch);
    const auto steps = Steps::of<Shape>(problem.a, problem.a.columns);
    Note* const notes = reinterpret_cast<Note*>(stage.tile() + notes_offset);

    stage.pad(group, problem.a);
    stage.template for_each_vector_entry<Shape::rows>(
        group, problem.b, steps.end * Part::leading + steps.begin,
        [&](const T& global, T& local) { group.fetch(local, global); });
    stage.load(group, problem.a, steps.begin);
    triangularise(group, steps, stage.tile(), notes);
    if (group.rank() < warp_size) finish(group.warp(), stage, steps, notes);
  }

 private:
  /// Leaves Q^H b and all of R but its diagonal in the tile, at the scale of their columns.
  template <Group G>
  COVEY_DEVICE static void triangularise(G group, Steps steps, T* tile, Note* notes) {
    const auto column = [&](int k) { return tile + k * Part::leading; };
    Part a(group.rank());
    a.load(column(1));
    auto first = a.read(column(steps.begin));
    group.sync();  // The first column has been read before its scaled form overwrites it.
    const Note of_first = scale(group, first);
    if (a.column_lane() == 0) a.write(first, column(steps.begin));
    if (group.rank() % Shape::lanes == 0) notes[steps.begin] = of_first;
    a.for_each_column(0, [&](int c) {
      const Note note = scale(group, a[c]);
      if (a.row_lane() == 0 && a.column(c) >= steps.begin) notes[a.column(c) + 1] = note;
    });
    group.sync();  // The first column and the notes are written before others read or add to them.

    a.for_each_column(0, [&](int phase) {
      const int top = phase * Shape::column_lanes;
      COVEY_UNROLL_BY(1)
      for (int k = max(top, steps.begin); k < min(top + Shape::column_lanes, steps.end); ++k) {
        // Columns up to k are finished with, so it does no harm to reflect them again.
        const R beta = qr_step(group, a, column(k), phase, k, every_column).reflector().beta;
        if (a.column(phase) == k) {
          a.write(a[phase], column(k + 1));
          if (a.row_lane() == 0) notes[k].diagonal = beta;
        }
        group.sync();  // Column k + 1 is published before any lane reads it.
      }
    });
  }

  template <Group G>
  COVEY_DEVICE static Note scale(G group, typename Part::Column& x) {
    const Magnitude size = scale_column<Part>(group, x);
    R norm2 = 0;
    Part::for_each_row(0, [&](int r) { norm2 = add_abs2(norm2, x.row[r]); });
    return {size, team_sum(group, Shape::row_lanes, norm2), 0};
  }

  template <Group W>
  COVEY_DEVICE void finish(W warp, const Stage& stage, Steps steps, const Note* notes) const {
    const T* const y = stage.tile() + steps.end * Part::leading;
    const auto scaling_of_b = column_scaling<R>(notes[steps.end].size);
    const R residual = norm_from(warp, y, steps.end) * scaling_of_b.inverse();
    RegisterTriangle<W, T, Shape> r(warp, stage.tile(), steps, notes);
    Extremes<R> extremes{notes[steps.end].size, magnitude(residual), r.solve(y)};
    r.for_each_entry([&](int i, T& x) {
      x = times_power_of_two(x, column_scaling<R>(notes[i].size).shift() - scaling_of_b.shift());
      extremes.of_input = max(extremes.of_input, notes[i].size);
      extremes.of_output = max(extremes.of_output, magnitude(x));
    });

    const Status status = extremes.status(warp, solvers);
    if (!stage.in_batch()) return;
    r.for_each_entry([&](int i, T x) {
      problem.x(stage.matrix(), i - steps.begin) = status == Status::ok ? x : not_a_number<T>();
    });
    if (warp.rank() % solvers > 0) return;
    problem.residual_norms(stage.matrix()) = status == Status::ok ? residual : not_a_number<R>();
    problem.status(stage.matrix()) = status;
  }

  /// Of a column's entries from row `top` down.
  template <Group W>
  COVEY_DEVICE static R norm_from(W warp, const T* y, int top) {
    R norm2 = 0;
    COVEY_UNROLL
    for (int done = 0; done < Shape::rows; done += solvers) {
      if (const int i = done + warp.rank() % solvers; top <= i && i < Shape::rows)
        norm2 = add_abs2(norm2, y[i]);
    }
    return std::sqrt(team_sum(warp, solvers, norm2));
  }
};

}  // namespace covey::kernels
