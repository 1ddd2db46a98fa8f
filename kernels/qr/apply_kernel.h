// Applies or forms Q from stored reflectors: one block per matrix, a panel of columns at a time.
#pragma once

#include <cstdint>

#include "covey/detail/apply_problem.h"
#include "kernels/group/launch.h"
#include "kernels/group/transfer.h"
#include "kernels/qr/block_kernel.h"
#include "kernels/qr/in_memory.h"
#include "kernels/qr/outcome.h"

namespace covey::kernels {

template <class T, Home Where>
struct BlockApply {
  using R = Real<T>;
  static constexpr int registers = QrLayout<T>::registers;
  static constexpr bool one_warp = false;

  detail::ApplyProblem<T> problem;
  QrLayout<T> layout;

  template <Group G>
  COVEY_DEVICE void operator()(G group, const Place& place) const {
    T* const memory = memory_at<Where, T>(place);
    const Tile<T> factors{memory, layout.rows, layout.columns, layout.leading};
    T* const tau = layout.template tau<Where>(place);

    for (std::int64_t matrix = place.block; matrix < problem.status.batch; matrix += place.blocks) {
      start_fetch<Where>(group, problem.reflectors.slice(matrix, 1), stack_of(factors));
      fetch<Where>(group, problem.tau.slice(matrix, 1), Stack<T>{tau, 0});
      group.sync();  // The reflectors have arrived before other threads read them.
      Extremes<R> extremes{.of_input = measure(group, factors, tau)};

      for (std::int64_t first = 0; first < problem.product.columns; first += layout.panel_columns) {
        const View<T> part =
            columns_of(problem.product.slice(matrix, 1), first, layout.panel_columns);
        const Tile<T> panel =
            layout.template panel<Where>(place).first_columns(static_cast<int>(part.columns));
        if (problem.c.columns > 0) {
          fetch<Where>(group, columns_of(problem.c.slice(matrix, 1), first, panel.columns),
                       stack_of(panel));
          extremes.of_input =
              max(extremes.of_input, multiply(group, factors, tau, panel, layout.scalings(memory)));
        } else {
          form_q(group, layout.width, factors, tau, static_cast<int>(first), panel, false);
        }
        group.sync();  // The panel is final before other threads read it.
        for_each_entry(group, part, stack_of(panel), [&](T& global, const T& local, int, int) {
          global = local;
          extremes.of_output = max(extremes.of_output, magnitude(local));
        });
        group.sync();  // The panel is stored before the next overwrites it, or NaN its copy.
      }

      const Status status = extremes.status(group, group.size());
      if (group.rank() == 0) problem.status(matrix) = status;
      if (status != Status::ok) fill(group, problem.product.slice(matrix, 1), not_a_number<T>());
      group.sync();  // The reflectors have been read before the next matrix overwrites them.
    }
  }

  /// R lies above the reflectors, and is none of this operation's business.
  template <Group G>
  COVEY_DEVICE Magnitude measure(G group, Tile<T> factors, const T* tau) const {
    Magnitude size = 0;
    for_each_column(group, layout.width, factors.rows, factors.columns, [&](int k, Share share) {
      size = max(size, magnitude(tau[k]));
      share.for_each_row(k + 1, [&](int i) { size = max(size, magnitude(factors(i, k))); });
    });
    return size;
  }

  /// Multiplies `c` by Q or its adjoint, and returns the largest magnitude that it had.
  template <Group G>
  COVEY_DEVICE Magnitude multiply(G group, Tile<T> factors, const T* tau, Tile<T> c,
                                  Scaling<R>* scalings) const {
    group.sync();  // The panel has arrived before teams read their columns.
    const Magnitude size = scale_columns(group, layout.width, c, scalings);
    group.sync();  // The columns are scaled before they pass to other teams.
    if (problem.adjoint) {
      apply_reflectors<true>(group, factors, tau, c);
    } else {
      apply_reflectors<false>(group, factors, tau, c);
    }
    group.sync();  // The columns are multiplied before they pass back.
    assign(group, layout.width, c, [&](int i, int j) { return c(i, j) * scalings[j].inverse(); });
    return size;
  }
};

}  // namespace covey::kernels
