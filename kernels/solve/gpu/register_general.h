// `general_driver.h` in the register tier. One right-hand side rides with the QR, and is solved for
// beside the rank rule's probe. More follow in panels.
#pragma once

#include "kernels/primitives/gpu/qr_with_rider.h"
#include "kernels/solve/gpu/general_driver.h"
#include "kernels/solve/gpu/register_panels.h"

namespace covey::kernels {

template <class T, class Class>
struct RegisterSolve {
  using R = Real<T>;
  using Frag = Fragment<T, Class>;
  static constexpr int N = Class::columns;
  static_assert(Class::rows == N);

  struct Scratch {
    ClassTile<T, Class, /*SpareColumns=*/1> tile;
    Shifts shifts[2 * N];
    ColumnSummary<R> summaries[N + 1];
  };
  using Stage = Staging<T, Class, Scratch>;
  using Panels = RegisterPanels<T, Class, HeadAndGain<T>>;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = Class::threads == warp_size;

  SharedOutProblem<T> problem;

  bool fits() const { return problem.is_general() && problem.a.rows <= N; }
  Launch launch() const { return Panels::template launch<Stage>(problem, problem.has_panels()); }

  template <Group G>
  struct Work {
    const SharedOutProblem<T>& problem;
    G block;
    int part;
    Stage stage;
    typename Panels::Stage panels;
    Subgroup<G> group{block, Class::lanes};
    Tile<T> a{stage.tile(), N, N, Frag::leading};
    int first = N - static_cast<int>(problem.a.rows);
    Shifts* shifts = stage.scratch().shifts;
    ColumnSummary<R>* summaries = stage.scratch().summaries;
    RightHandSide<T> rider{};

    COVEY_DEVICE Steps steps() const { return {first, N}; }
    COVEY_DEVICE int column_shift(int k) const {
      return column_scaling<R>(summaries[k].peak).shift();
    }
    COVEY_DEVICE R diagonal(int k) const { return summaries[k].diagonal; }
    COVEY_DEVICE T tau(int k) const { return a(k, k) - diagonal(k); }
    COVEY_DEVICE auto entries_of_rider() const {
      return
          [this](auto visit) { for_own_rows(group, first, N, [&](int i) { visit(i, a(i, N)); }); };
    }

    COVEY_DEVICE void load() const {
      stage.pad(block, problem.a);
      if (problem.has_one_column())
        stage.template start_vector<N>(block, problem.b, a.column(N) + first);
      stage.load(block, problem.a, first);
    }

    COVEY_DEVICE void factor(const Units<T>& units) {
      if (problem.has_one_column())
        rider = RightHandSide<T>::scale(group, units, entries_of_rider());
      block.sync();  // A and b are scaled before the fragments are read.
      triangularise_with_rider<Class>(block, steps(), a.data, summaries);
    }

    COVEY_DEVICE bool is_rank_deficient() const {
      if (block.thread_rank() >= warp_size) return false;
      RegisterTriangle<decltype(block.warp()), T, Class, WithProbe::solve> r(block.warp(), a.data,
                                                                             steps(), summaries);
      r.for_each_entry([&](int i, T& x) { x = a(i, N); });
      const bool is_deficient = r.solve();
      r.for_each_entry([&](int i, T& x) { a(i, N) = x; });
      return is_deficient;
    }

    COVEY_DEVICE void solve(const Units<T>& units, Findings& findings) {
      if (problem.has_panels()) solve_panels(units, findings);
      if (!problem.has_one_column()) return;
      rider.shift += column_shift(N);
      rider.unscale(group, units, first, findings, entries_of_rider());
      if (stage.in_batch())
        entries_of_rider()([&](int i, T x) { problem.x(stage.matrix(), i - first) = x; });
    }

    COVEY_DEVICE void solve_panels(const Units<T>& units, Findings& findings) const {
      panels.pad(block, columns_of(View<const T>(problem.x), 0, Panels::width));
      HeadAndGain<T>* const reflectors = panels.scratch().rows;
      for_own_rows(group, first, N, [&](int k) {
        const T head = tau(k);
        const T gain = conj(head) * reciprocal(abs2(head)) * reciprocal(diagonal(k));
        reflectors[k] = {head, select(is_zero(head), T{0}, gain)};
      });
      Panels::solve_all(block, problem, part, panels, first, units, findings, [&](auto& x) {
        apply_q_adjoint(block, a.data, [&](int k) { return reflectors[k]; }, steps(), x);
        substitute<false>(block, a.data, summaries, steps(), x);
      });
    }
  };

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    Arena shared(context.shared);
    Work<G> work{problem, block, context.part,
                 Stage(shared, block.thread_rank(), context, problem.a.batch),
                 typename Panels::Stage(shared, block.thread_rank(), context, problem.a.batch)};
    solve_general(problem, work);
  }
};

}  // namespace covey::kernels
