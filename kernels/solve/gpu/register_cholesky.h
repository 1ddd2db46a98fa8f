// `triangle_driver.h` in the register tier. A is factored in the fragments. For the solves, the
// tile holds L^T, whether that was found or given.
#pragma once

#include "kernels/primitives/gpu/triangular_solve_in_registers.h"
#include "kernels/solve/gpu/cholesky_in_registers.h"
#include "kernels/solve/gpu/register_panels.h"
#include "kernels/solve/gpu/triangle_driver.h"

namespace covey::kernels {

template <class T, class Class>
struct RegisterCholesky {
  using R = Real<T>;
  using Frag = Fragment<T, Class>;
  static constexpr int N = Class::columns;
  static_assert(Class::rows == N);

  struct Scratch {
    ClassTile<T, Class, /*SpareColumns=*/1> tile;
    T reciprocals[N];
    CholeskyRow<R> rows[N];
    Shifts shifts[N];
  };
  using Stage = Staging<T, Class, Scratch>;
  using Panels = RegisterPanels<T, Class, std::byte>;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = Class::threads == warp_size;

  SharedOutProblem<T> problem;

  bool fits() const { return !problem.is_general() && problem.a.rows <= N; }
  Launch launch() const { return Panels::template launch<Stage>(problem, has_panels(problem)); }

  /// A matrix with several warps gives each of a few right-hand sides to one. That spares the
  /// panel's shared memory.
  static constexpr int warps = Class::threads / warp_size;
  COVEY_HOST_DEVICE static bool has_panels(const SharedOutProblem<T>& given) {
    return given.has_panels() && (warps == 1 || given.inverts || given.b.columns > 2 * warps);
  }

  template <Group G>
  struct Work {
    const SharedOutProblem<T>& problem;
    G block;
    int part;
    Stage stage;
    typename Panels::Stage panels;
    Subgroup<G> group{block, Class::lanes};
    int first = N - static_cast<int>(problem.a.rows);
    int end = N;
    bool transposes = problem.form != detail::SolveForm::cholesky;
    T* tile = stage.tile();
    T* column = tile + N * Frag::leading;  ///< Of a lone right-hand side.
    Lower<T> given{tile, 1, Frag::leading};
    Lower<T> factor{tile, transposes ? Frag::leading : 1, transposes ? 1 : Frag::leading};
    CholeskyRow<R>* rows = stage.scratch().rows;
    Shifts* shifts = stage.scratch().shifts;
    T* reciprocals = stage.scratch().reciprocals;

    COVEY_DEVICE Steps steps() const { return {first, N}; }

    template <class Summary>
    COVEY_DEVICE auto triangle(const Summary* summaries) const {
      return RegisterTriangle<decltype(block.warp()), T, Class, WithProbe::nothing, Summary>(
          block.warp(), tile, steps(), summaries);
    }

    COVEY_DEVICE void load() const {
      stage.pad(block, problem.a);
      if (problem.has_one_column())
        stage.template start_vector<N>(block, problem.b, column + first);
      const View<const T> a = stage.part_of(problem.a);
      problem.needs_cholesky()
          ? fetch_triangle<Space::shared, false>(block, a, stage.tiles(first, first))
          : fetch_triangle<Space::shared, true>(block, a, stage.tiles(first, first));
      block.sync();  // Every thread's entries have arrived before others read them.
    }

    COVEY_DEVICE void cholesky() const {
      kernels::cholesky<Class>(block, steps(), tile, transposes);
    }

    COVEY_DEVICE void scale_triangle() const {
      along_own_rows(*this, [&](int i, int j) {
        factor(i, j) = times_power_of_two(factor(i, j), shifts[i].row + shifts[j].column);
      });
      block.sync();  // The triangle is scaled before other threads read it.
    }

    COVEY_DEVICE bool is_singular() const {
      if (block.thread_rank() >= warp_size) return false;
      auto r = triangle(rows);
      return is_rank_deficient<T, TriangleOf::cholesky>(r);
    }

    COVEY_DEVICE void store_factor() const {
      store_triangle(block, stage.tiles(first, first), stage.part_of(problem.x));
    }

    COVEY_DEVICE void solve(const Units<T>& units, Findings& findings) const {
      if (!has_panels(problem)) {
        COVEY_UNROLL_BY(1)
        for (int j = block.thread_rank() / warp_size; j < problem.b.columns; j += warps)
          solve_column(j, units, findings);
        return;
      }
      panels.pad(block, columns_of(View<const T>(problem.x), 0, Panels::width));
      Panels::solve_all(block, problem, part, panels, first, units, findings, [&](auto& x) {
        if (problem.solves_forward()) substitute<true>(block, tile, reciprocals, steps(), x);
        if (problem.solves_back()) substitute<false>(block, tile, reciprocals, steps(), x);
      });
    }

    COVEY_DEVICE void solve_column(int j, const Units<T>& units, Findings& findings) const {
      const Subgroup team(block.warp(), min(Class::lanes, warp_size));
      auto r = triangle(reciprocals);
      const auto entries = [&](auto visit) { r.for_each_entry(visit); };
      const bool is_fetched = warps == 1 || problem.has_one_column();
      entries([&](int i, T& x) {
        x = is_fetched ? column[i] : problem.b(stage.matrix(), i - first, j);
      });
      const auto scaled = RightHandSide<T>::scale(team, units, entries);
      if (problem.solves_forward()) r.template substitute<true>();
      if (problem.solves_back()) r.template substitute<false>();
      scaled.unscale(team, units, first, findings, entries);
      if (stage.in_batch())
        entries([&](int i, T x) { problem.x(stage.matrix(), i - first, j) = x; });
    }
  };

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    Arena shared(context.shared);
    Work<G> work{problem, block, context.part,
                 Stage(shared, block.thread_rank(), context, problem.a.batch),
                 typename Panels::Stage(shared, block.thread_rank(), context, problem.a.batch)};
    solve_with_triangle(problem, work);
  }
};

}  // namespace covey::kernels
