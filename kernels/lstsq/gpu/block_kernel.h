// Plain least squares in the block tier. The QR of [A b] leaves Q^H b in the last column of R, and
// the residual's norm on its diagonal.
#pragma once

#include <cstdint>

#include "covey/status.h"
#include "kernels/lstsq/gpu/finish_in_memory.h"
#include "kernels/primitives/gpu/panel_layout.h"
#include "kernels/primitives/gpu/qr_in_memory.h"
#include "kernels/runtime/cuda/transfer.h"
#include "lib/operations/lstsq.h"

namespace covey::kernels {

template <class T, Space Where>
struct BlockLstsq {
  using R = Real<T>;
  static constexpr int registers = PanelLayout<T>::registers;
  static constexpr bool one_warp = false;

  detail::LstsqProblem<T> problem;
  PanelLayout<T> layout;  ///< Of [A b], with a panel of at least one column.

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    const auto scratch = PanelScratch<T>::template of<Where>(context, layout);
    const Tile<T> a = scratch.a;
    const int n = a.columns - 1;
    Scaling<R>* const scalings = scratch.scalings;
    T* const tau = scratch.tau;
    const Tile<T> x{scratch.panel.data, min(a.rows, n + 1), 1, a.leading};
    const Team solvers{group.thread_rank(), warp_size, group.thread_rank() < warp_size};

    for (std::int64_t matrix = context.block; matrix < problem.a.batch; matrix += context.blocks) {
      start_fetch<Where>(group, problem.a.slice(matrix, 1), tiles_of(a));
      fetch<Where>(group, problem.b.slice(matrix, 1), tiles_of(a.corner(0, n)));
      group.sync();  // The inputs have arrived before teams read their columns.
      const Magnitude largest_input = scale_columns(group, layout.width, a, scalings);
      triangularise(group, layout.width, a, tau, scratch.buffer);
      group.sync();  // R is whole before other threads read it, and the panel is free for x.

      solvers.for_each_own(0, x.rows, [&](int i) { x(i, 0) = a(i, n); });
      const Status status = solve_least_squares<G, T>(
          group, warp_size, {a.first_columns(n), x, scalings, largest_input},
          &problem.residual_norms(matrix), tau);
      solvers.for_each_own(0, n, [&](int i) { problem.x(matrix, i) = x(i, 0); });
      if (group.thread_rank() == 0) problem.status(matrix) = status;
      group.sync();  // R and x have been read before the next matrix overwrites them.
    }
  }
};

}  // namespace covey::kernels
