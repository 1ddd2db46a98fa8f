// The QR update: R' is the triangle of the QR of sqrt(forget) R stacked over the new rows.
#pragma once

#include <cmath>
#include <cstdint>

#include "covey/status.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/stacked_factors.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/runtime/cuda/transfer.h"
#include "lib/operations/qr_update.h"

namespace covey::kernels {

template <class T>
struct QrUpdateDriver {
  using Scalar = T;
  using R = Real<T>;
  using Problem = detail::QrUpdateProblem<T>;

  static std::int64_t right_hand_sides(const Problem& /*problem*/) { return 0; }

  static StackedShape shape(const Problem& problem, int /*most*/) {
    return {static_cast<int>(problem.rows.columns), 0, false};
  }

  static bool streams(const Problem& /*problem*/) { return true; }

  template <class Work>
  COVEY_DEVICE static void solve(const Problem& problem, const Work& work) {
    const auto group = work.group;
    const StackedFactors<T>& f = work.f;
    f.clear(group, problem.weight == 0 ? 0 : f.n);
    if (problem.weight != 0) {
      for_each_of_triangle(work, problem.old, [&](const T& global, T& local) {
        fetch_entry<Work::space>(work.block, local, global);
      });
    }

    COVEY_UNROLL_BY(1)
    for (int panel = 0; panel < work.shape.panels; ++panel) {
      if (panel == 0 || !work.shape.runs_ahead) work.start_panel(problem.rows, panel);
      group.await_fetches();
      group.sync();  // R and the panel have arrived before other threads read them.
      if (panel == 0) {
        for_own_columns(group, f, [&](int j) { weigh(problem, f, j); });
        group.sync();  // R is weighted and measured before teams scale it.
      }
      work.folder.fold(static_cast<int>(work.shape.panel_of(problem.rows, panel).rows), 0,
                       panel == 0 ? TopState::triangle : TopState::scaled, [&] {
                         if (work.shape.runs_ahead && panel + 1 < work.shape.panels)
                           work.start_panel(problem.rows, panel + 1);
                       });
      group.sync();  // The panel is folded before the next overwrites it, or R is read.
      f.commit(group, f.n);
    }

    const Status status = finish(problem, group, f, work.stage.matrix());
    if (work.stage.in_batch() && group.thread_rank() == 0)
      problem.status(work.stage.matrix(), work.part) = status;
    group.sync();  // R is final before other threads store it.
    const View<T> to = part_at(problem.r, work.part);
    if (problem.in_place) {
      for_each_of_triangle(work, to, [](T& global, const T& local) { global = local; });
    } else {
      for_each_of_square(work, to, [](T& global, const T& local, bool is_upper) {
        global = select(is_upper, local, T{0});
      });
    }
  }

  /// Calls `visit(entry of view, entry of R, is_upper)` for the block's matrices. R is packed, so
  /// below the diagonal its entry is some other one.
  template <class Work, class U, class Visit>
  COVEY_DEVICE static void for_each_of_square(const Work& work, const View<U>& view, Visit visit) {
    const auto first_columns = work.stage.tiles(work.f.column(0), 0);
    const auto of_packed = [&](U& global, T& of_row, int i, int j) {
      visit(global, (&of_row)[j * (j + 1) / 2], i <= j);
    };
    if constexpr (Work::is_elastic) {
      // Up to 16 columns, a warp mostly has several matrices.
      constexpr Inner inner = Work::most_columns <= 16 ? Inner::matrices : Inner::lines;
      for_each_entry<inner>(work.block, work.stage.part_of(view), first_columns, of_packed);
    } else {
      for_each_entry(work.block, work.stage.part_of(view), first_columns, of_packed);
    }
  }

  /// Calls `visit(entry of view, entry of R)` for the upper triangles alone. In a size class of 16
  /// columns it pays to find an entry from its number, once for all of the block's matrices.
  /// Smaller triangles would leave lanes idle, and a block has too few of the larger ones.
  template <class Work, class U, class Visit>
  COVEY_DEVICE static void for_each_of_triangle(const Work& work, const View<U>& view,
                                                Visit visit) {
    if constexpr (Work::most_columns == 16) {
      const View<U> part = work.stage.part_of(view);
      const auto tiles = work.stage.tiles(work.f.column(0), 0);
      const Stride batch{static_cast<int>(part.batch), part.batch_stride, tiles.stride};
      const bool by_rows = runs_along_rows(view);
      const int n = work.f.n;
      COVEY_UNROLL_BY(1)
      for (int number = work.block.thread_rank(); number < n * (n + 1) / 2;
           number += work.block.size()) {
        // Line k starts where 8 number + 1 is the square of 2k + 1. The 3 outweighs the rounding.
        const int line = static_cast<int>(root(static_cast<float>(8 * number + 3)).value - 1) / 2;
        const int along = number - line * (line + 1) / 2;
        const int i = by_rows ? n - 1 - line : along;
        const int j = by_rows ? n - 1 - along : line;
        batch.walk<4>(&part(0, i, j), tiles.data + j * (j + 1) / 2 + i,
                      [&](U* global, T* local, int) { visit(*global, *local); });
      }
    } else {
      for_each_of_square(work, view, [&](U& global, T& local, bool is_upper) {
        if (is_upper) visit(global, local);
      });
    }
  }

  template <Group G, class Visit>
  COVEY_DEVICE static void for_own_columns(G group, const StackedFactors<T>& f, Visit visit) {
    COVEY_UNROLL_BY(1)
    for (int j = group.thread_rank(); j < f.n; j += group.size()) visit(j);
  }

  COVEY_DEVICE static void weigh(const Problem& problem, const StackedFactors<T>& f, int j) {
    Magnitude peak = 0;
    RowRange{0, 1, j + 1}.set_rows(0, &f(0, j), [&](int i) {
      const T entry = fused_product(f(i, j), problem.weight, f(i, j) * problem.weight_error);
      peak = max(peak, magnitude(entry));
      return entry;
    });
    f.peaks[j] = peak;
  }

  /// Returns R to the caller's scale, with a diagonal that is not negative, or else to what it was.
  template <Group G>
  COVEY_DEVICE static Status finish(const Problem& problem, Subgroup<G> group,
                                    const StackedFactors<T>& f, std::int64_t matrix) {
    Evidence<R> evidence;
    for_own_columns(group, f, [&](int j) {
      const R factor = f.scaling(j).inverse();
      evidence.largest_input = max(evidence.largest_input, f.peaks[j]);
      evidence.largest_output = max(evidence.largest_output, magnitude(f.diagonal(j) * factor));
      RowRange{0, 1, j}.set_rows(0, &f(0, j), [&](int i) {
        const T entry = f(i, j) * std::copysign(factor, f.diagonal(i));
        evidence.largest_output = max(evidence.largest_output, magnitude(entry));
        return entry;
      });
    });
    const Status status = evidence.status(group, group.size());

    group.sync();  // The diagonal's signs have been read before it loses them.
    for_own_columns(group, f, [&](int i) {
      f(i, i) = abs(f.diagonal(i)) * f.scaling(i).inverse();
      if (status == Status::ok && !(problem.fades() && is_subnormal(f(i, i)))) return;
      COVEY_UNROLL_BY(1)
      for (int j = i; j < f.n; ++j) {
        if (is_subnormal(f(i, j))) f(i, j) = 0;
        if (status != Status::ok) f(i, j) = problem.old(matrix, i, j);
      }
    });
    return status;
  }

  /// See `QrUpdateProblem::fades`.
  COVEY_DEVICE static bool is_subnormal(T entry) {
    return magnitude(entry) < magnitude(Format<R>::least_normal);
  }
};

}  // namespace covey::kernels
