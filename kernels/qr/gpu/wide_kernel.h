// QR of a wide matrix in the register tier. The size class fixes only the rows. The first panel of
// columns makes the reflectors, and the others stream through the same fragments to meet them.
#pragma once

#include <cstdint>

#include "kernels/qr/gpu/driver.h"
#include "kernels/qr/gpu/register_driver.h"
#include "kernels/runtime/cuda/staging.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "lib/operations/qr.h"

namespace covey::kernels {

template <class T, class Class>
struct WideQr {
  static_assert(Class::rows <= Class::columns);
  using R = Real<T>;
  using Frag = Fragment<T, Class>;

  /// The reflectors keep the tile's first columns, and a later panel takes the rest.
  struct Scratch {
    ClassTile<T, Class, /*SpareColumns=*/Class::rows> tile;
    T tau[Class::columns];
  };
  using Stage = Staging<T, Class, Scratch>;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = Class::threads == warp_size;

  detail::QrProblem<T> problem;
  /// The matrix sits as far down the diagonal as it can, without costing another panel.
  int skip = static_cast<int>(
      min(Class::rows - problem.a.rows,
          round_up<std::int64_t>(problem.a.columns, Class::columns) - problem.a.columns));

  /// A matrix that is nearly square pads a square class less.
  bool fits() const {
    const View<const T>& a = problem.a;
    return problem.pivots.rows == 0 && a.rows <= Class::rows && a.columns > Class::rows &&
           5 * a.columns >= 7 * a.rows;
  }

  Launch launch() const { return Stage::launch(problem.a.batch); }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    Arena shared(context.shared);
    const Stage stage(shared, group.thread_rank(), context, problem.a.batch);
    const Steps steps{skip, skip + static_cast<int>(problem.a.rows)};
    const auto tiles = stage.tiles(steps.begin, steps.begin);
    const int head = Class::columns - steps.begin;
    T* const tau = stage.scratch().tau;

    Frag a(group.thread_rank());
    stage.pad(group, columns_of(problem.a, 0, head));
    stage.load(group, columns_of(problem.a, 0, head), steps.begin);
    a.load(stage.tile());
    Verdict<> verdict;
    verdict.flag(true, householder_qr(group, a, steps, stage.tile(), tau));
    group.sync();  // The last pivot column has been read before the factors overwrite it.
    a.store(stage.tile());
    group.sync();  // The factors and tau are whole before other threads read them.
    store_r(group, tiles, stage.part_of(columns_of(problem.r, 0, head)), problem);
    stage.template for_each_vector_entry<Class::columns>(
        group, problem.tau, tau + steps.begin, [](T& global, const T& local) { global = local; });

    Evidence<R> evidence;
    COVEY_UNROLL_BY(1)
    for (int first = head; first < problem.a.columns; first += Class::columns)
      reflect_panel(group, stage, steps, first, evidence);
    verdict.flag(true, evidence.status(group, Class::lanes));

    if (problem.q.columns > 0) {
      form_q(group, stage.tile(), tau, steps, problem.positive_diagonal, a);
      group.sync();  // R and the reflectors have been read before Q overwrites them.
      a.store(stage.tile());
      group.sync();  // Q is whole before other threads read it.
      store(group, tiles, stage.part_of(problem.q));
    }

    group.sync();  // The results are stored before NaN overwrites those of a flagged matrix.
    if (!stage.in_batch()) return;
    const Subgroup<G> own(group, Class::lanes);
    if (own.thread_rank() == 0) problem.status(stage.matrix()) = verdict.status();
    if (verdict.is_ok()) return;
    fill(own, problem.r.slice(stage.matrix(), 1), not_a_number<T>());
    fill(own, problem.q.slice(stage.matrix(), 1), not_a_number<T>());
    fill(own, problem.tau.slice(stage.matrix(), 1), not_a_number<T>());
  }

  /// Stores R's columns from `first` on, as many as the size class has.
  template <Group G>
  COVEY_DEVICE void reflect_panel(G group, const Stage& stage, Steps steps, int first,
                                  Evidence<R>& evidence) const {
    const View<const T> given = columns_of(problem.a, first, Class::columns);
    const auto count = static_cast<int>(given.columns);
    const auto tiles = stage.tiles(steps.begin, Class::rows);
    Frag c(group.thread_rank());
    T* const panel = c.column_in(stage.tile(), Class::rows);
    group.sync();  // The last panel has been stored before this one overwrites it.
    fetch<Space::shared>(group, stage.part_of(given), tiles);
    group.sync();  // The panel has arrived before the fragments are read.
    c.load(panel);
    if (problem.a.rows < Class::rows || count < Class::columns)
      c.update([&](T entry, int i, int j) {
        return steps.begin <= i && i < steps.end && j < count ? entry : T{0};
      });

    Scaling<R> scalings[Frag::column_slots];
    evidence.largest_input = max(evidence.largest_input, scale_columns(group, c, scalings));
    const auto rest_of = [&](int k) { return HeadAndGain<T>{1, -conj(stage.scratch().tau[k])}; };
    apply_q_adjoint(group, stage.tile(), rest_of, steps, c);
    if (problem.positive_diagonal)
      c.update(
          [&](T entry, int i, int) { return entry * sign_of(c.column_in(stage.tile(), i)[i]); });
    c.for_each_column(0, [&](int slot) {
      scale_rows<Frag>(c[slot], scalings[slot].inverse());
      evidence.largest_output = max(evidence.largest_output, partial_peak<Frag>(c[slot]));
    });
    c.store(panel);
    group.sync();  // The panel is final before other threads read it.
    store(group, tiles, stage.part_of(columns_of(problem.r, first, Class::columns)));
  }
};

}  // namespace covey::kernels
