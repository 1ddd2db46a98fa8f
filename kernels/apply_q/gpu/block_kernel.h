// Applies or forms Q from stored reflectors, as in LAPACK's unmqr and ungqr: one block per matrix,
// a panel of columns at a time.
#pragma once

#include <cstdint>

#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/panel_layout.h"
#include "kernels/primitives/gpu/qr_in_memory.h"
#include "kernels/runtime/cuda/transfer.h"
#include "lib/operations/apply_q.h"

namespace covey::kernels {

template <class T, Space Where>
struct BlockApplyQ {
  using R = Real<T>;
  static constexpr int registers = PanelLayout<T>::registers;
  static constexpr bool one_warp = false;

  detail::ApplyQProblem<T> problem;
  PanelLayout<T> layout;

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    const auto scratch = PanelScratch<T>::template of<Where>(context, layout);
    const Tile<T> factors = scratch.a;
    T* const tau = scratch.tau;

    for (std::int64_t matrix = context.block; matrix < problem.status.batch;
         matrix += context.blocks) {
      start_fetch<Where>(group, problem.reflectors.slice(matrix, 1), tiles_of(factors));
      fetch<Where>(group, problem.tau.slice(matrix, 1), Tiles<T>{tau, 0});
      group.sync();  // The reflectors have arrived before other threads read them.
      Evidence<R> evidence{.largest_input = measure(group, factors, tau)};

      for (std::int64_t first = 0; first < problem.product.columns; first += layout.panel_columns) {
        const View<T> part =
            columns_of(problem.product.slice(matrix, 1), first, layout.panel_columns);
        const Tile<T> panel = scratch.panel.first_columns(static_cast<int>(part.columns));
        if (problem.c.columns > 0) {
          fetch<Where>(group, columns_of(problem.c.slice(matrix, 1), first, panel.columns),
                       tiles_of(panel));
          evidence.largest_input =
              max(evidence.largest_input, multiply(group, factors, tau, panel, scratch.scalings));
        } else {
          form_q(group, layout.width, factors, tau, static_cast<int>(first), panel, false);
        }
        group.sync();  // The panel is final before other threads read it.
        for_each_entry(group, part, tiles_of(panel), [&](T& global, const T& local, int, int) {
          global = local;
          evidence.largest_output = max(evidence.largest_output, magnitude(local));
        });
        group.sync();  // The panel is stored before the next overwrites it, or NaN the output.
      }

      const Status status = evidence.status(group, group.size());
      if (group.thread_rank() == 0) problem.status(matrix) = status;
      if (status != Status::ok) fill(group, problem.product.slice(matrix, 1), not_a_number<T>());
      group.sync();  // The reflectors have been read before the next matrix overwrites them.
    }
  }

  /// The largest magnitude in tau and the reflectors. R lies above them, and may hold anything.
  template <Group G>
  COVEY_DEVICE Magnitude measure(G group, Tile<T> factors, const T* tau) const {
    Magnitude peak = 0;
    for_each_column(group, layout.width, factors.rows, factors.columns, [&](int k, RowRange range) {
      peak = max(peak, magnitude(tau[k]));
      range.for_each_row(k + 1, [&](int i) { peak = max(peak, magnitude(factors(i, k))); });
    });
    return peak;
  }

  /// Multiplies `c` by Q or its adjoint, and returns the largest magnitude that it had.
  template <Group G>
  COVEY_DEVICE Magnitude multiply(G group, Tile<T> factors, const T* tau, Tile<T> c,
                                  Scaling<R>* scalings) const {
    group.sync();  // The panel has arrived before teams read their columns.
    const Magnitude peak = scale_columns(group, layout.width, c, scalings);
    group.sync();  // The columns are scaled before they pass to other teams.
    if (problem.adjoint) {
      apply_reflectors<true>(group, factors, tau, c);
    } else {
      apply_reflectors<false>(group, factors, tau, c);
    }
    group.sync();  // The columns are multiplied before they pass back.
    assign(group, layout.width, c, [&](int i, int j) { return c(i, j) * scalings[j].inverse(); });
    return peak;
  }
};

}  // namespace covey::kernels
