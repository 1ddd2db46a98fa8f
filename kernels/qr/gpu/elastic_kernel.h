// Tall and pivoted QR in the register tier. The size class fixes only the columns, and the call
// chooses how many lanes share them.
//
// Where R alone is wanted, the rows stream through the fragments a panel at a time, as in a TSQR
// with a flat tree: each panel is stacked on the R so far. They come from the bottom up. The
// matrix's first rows are then on top in the last panel, which gives R the signs of LAPACK's.
// The R so far can overflow where the final R does not, so the block tier retries such matrices.
#pragma once

#include <concepts>
#include <cstdint>

#include "kernels/qr/gpu/driver.h"
#include "kernels/qr/gpu/register_driver.h"
#include "kernels/runtime/cuda/elastic_staging.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "lib/operations/qr.h"

namespace covey::kernels {

template <class T, class Class, bool WithPivots>
struct ElasticQr {
  using Frag = Fragment<T, Class>;
  using Grid = ElasticGrid<T, Class>;
  static_assert(WithPivots || Class::least_row_lanes * Frag::row_slots >= 2 * Class::columns);
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = Class::threads == warp_size;

  struct Scratch {
    COVEY_HOST_DEVICE Scratch(Arena& arena, int width, int panels)
        : tile(arena.take<T>(Frag::leading_for(width) * Class::columns)),
          pivot_columns(arena.take<T>(panels > 1 ? 2 * Frag::leading_for(width) : 0)),
          tau(arena.take<T>(Class::columns)),
          placed(arena.take<PlacedColumn<T>>(WithPivots ? Class::columns : 0)) {}

    T* tile;
    T* pivot_columns;  ///< They leave the tile free for the next panel to arrive in.
    T* tau;
    PlacedColumn<T>* placed;
  };

  detail::QrProblem<T> problem;
  int width;
  int panels = panels_for(width * Frag::row_slots);
  Grid grid{width, bytes_for<Scratch>(width, panels)};

  /// A later panel has room for so many new rows. It sits as far down the diagonal as it can.
  COVEY_HOST_DEVICE static constexpr int new_rows(int rows) { return rows - Class::columns; }

  int panels_for(int rows) const {
    if (problem.a.rows <= rows) return 1;
    if (WithPivots || !problem.is_r_alone()) return 0;
    return static_cast<int>(
        ceil_div<std::int64_t>(problem.a.rows - problem.a.columns, new_rows(rows)));
  }

  /// A matrix much shorter than the least width holds pads a square class less. A fixed width is
  /// the quicker by a tenth, but pays only for a stream of several panels.
  static bool suits(const detail::QrProblem<T>& given) {
    const View<const T>& a = given.a;
    if ((given.pivots.rows > 0) != WithPivots || max(a.columns, given.q.columns) > Class::columns)
      return false;
    if (WithPivots) return 4 * a.columns >= Class::columns;
    return 2 * a.rows >
           (Class::is_elastic ? Class::least_row_lanes * Frag::row_slots : 3 * Class::rows);
  }

  bool fits() const { return panels > 0; }
  bool carries_unscaled() const { return panels > 1; }
  double passes() const { return panels; }
  Launch launch() const { return grid.launch(problem.a.batch); }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    const ElasticStaging<T> stage(grid, group.thread_rank(), context, problem.a.batch);
    const auto scratch = scratch_at<Scratch>(stage.scratch(), width, panels);
    const Steps steps = steps_for_problem();
    Frag a(group.thread_rank(), width);
    const auto tiles =
        stage.tiles(a.column_in(scratch.tile, steps.begin) + steps.begin, Frag::leading_for(width));

    const int step = new_rows(grid.rows());
    const int last = WithPivots ? 0 : panels - 1;
    const auto start_rows = [&](int top, int count) {
      start_fetch<Space::shared>(
          group, stage.part_of(rows_of(part_at(problem.a, context.part), top, count)), tiles);
    };
    Verdict<> verdict;
    start_rows(last * step, grid.rows());
    COVEY_UNROLL_BY(1)
    for (int panel = last;; --panel) {
      group.await_fetches();
      group.sync();  // The new rows and the R so far have arrived before the fragments are read.
      const int end = steps.begin + static_cast<int>(problem.a.rows) - panel * step;
      load(a, scratch.tile, steps.begin, min(end, grid.rows()));
      if (panel > 0) {
        group.sync();  // The fragments are loaded before the next rows overwrite the tile.
        start_rows((panel - 1) * step, step);
      }
      const Status status = factor(group, a, steps, scratch);
      verdict.flag(true, status);
      if (panel == 0) break;
      carry_r(a, steps, status, scratch.tile);
    }
    group.sync();  // The last pivot column has been read before the factors overwrite it.
    if (!verdict.is_ok()) spoil_factors(a, scratch.tau);
    if (stage.in_batch())
      store_status(a, verdict.status(), scratch.placed, stage.matrix(), context.part);

    a.store(scratch.tile);
    group.sync();  // The factors and tau are whole before other threads read them.
    store_r(group, tiles, stage.part_of(part_at(problem.r, context.part)), problem);
    if (stage.in_batch()) {
      for_each_of_vector(Subgroup<G>(group, a.lanes()), problem.tau, stage.matrix(),
                         scratch.tau + steps.begin,
                         [](T& global, const T& local) { global = local; });
    }
    if (problem.q.columns == 0) return;

    form_q(group, scratch.tile, scratch.tau, steps, problem.positive_diagonal, a);
    group.sync();  // R and the reflectors have been read before Q overwrites them.
    a.store(scratch.tile);
    group.sync();  // Q is whole before other threads read it.
    store(group, tiles, stage.part_of(problem.q));
  }

  COVEY_DEVICE Steps steps_for_problem() const {
    if (WithPivots) return {0, static_cast<int>(min(problem.a.rows, problem.a.columns))};
    if (panels > 1) return {Class::columns - static_cast<int>(problem.a.columns), Class::columns};
    return Steps::of<Class>(problem.a, max(problem.a.columns, problem.q.columns), grid.rows());
  }

  /// The matrix lies from row and column `skip` on, and ends above row `end`. Zeros pad it.
  COVEY_DEVICE void load(Frag& a, const T* tile, int skip, int end) const {
    a.load(tile);
    const auto n = static_cast<int>(problem.a.columns);
    // In a stream of doubles, an early return makes nvcc spill a third of the fragment.
    constexpr bool may_return_early = WithPivots || !std::same_as<T, double>;
    if (may_return_early && n == Class::columns && end == grid.rows()) return;
    a.update([&](T entry, int i, int j) {
      return skip <= i && i < end && skip <= j && j < skip + n ? entry : T{0};
    });
  }

  template <Group G>
  COVEY_DEVICE Status factor(G group, Frag& a, Steps steps, const Scratch& scratch) const {
    if constexpr (WithPivots) {
      return pivoted_qr(group, a, steps.end, scratch.tile, scratch.tau, scratch.placed);
    } else {
      return householder_qr(group, a, steps, panels > 1 ? scratch.pivot_columns : scratch.tile,
                            scratch.tau, panels > 1);
    }
  }

  /// Writes R to the tile's last rows. One that has overflowed must not pass for bad input.
  COVEY_DEVICE void carry_r(const Frag& a, Steps steps, Status status, T* tile) const {
    a.for_each_row(0, [&](int r) {
      const int i = a.row(r);
      if (a.first_row(r) >= Class::columns || i < steps.begin || i >= Class::columns) return;
      a.for_each_column(0, [&](int c) {
        a.column_in(tile, a.column(c))[new_rows(grid.rows()) + i] =
            i <= a.column(c) && status == Status::ok ? a[c].row[r] : T{0};
      });
    });
  }

  COVEY_DEVICE void store_status(const Frag& a, Status status, const PlacedColumn<T>* placed,
                                 std::int64_t matrix, int part) const {
    if (a.row_lane() > 0) return;
    if (a.column_lane() == 0) problem.status(matrix, part) = status;
    a.for_each_column(0, [&](int c) {
      if (const int j = a.column(c); WithPivots && j < problem.pivots.rows)
        problem.pivots(matrix, j) = status == Status::ok ? placed[j].source : j;
    });
  }
};

template <class T, class Class>
using TallQr = ElasticQr<T, Class, false>;
template <class T, class Class>
using PivotedQr = ElasticQr<T, Class, true>;

}  // namespace covey::kernels
