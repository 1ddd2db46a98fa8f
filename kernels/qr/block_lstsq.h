// Plain least squares in the block tier. The QR of [A b] leaves Q^H b in the last column of R, and
// the residual's norm on its diagonal.
#pragma once

#include <cstdint>

#include "covey/detail/lstsq_problem.h"
#include "covey/status.h"
#include "kernels/group/launch.h"
#include "kernels/group/tile.h"
#include "kernels/group/transfer.h"
#include "kernels/qr/block_kernel.h"
#include "kernels/qr/in_memory.h"
#include "kernels/qr/least_squares.h"

namespace covey::kernels {

template <class T, Home Where>
struct BlockLstsq {
  using R = Real<T>;
  static constexpr int registers = QrLayout<T>::registers;
  static constexpr bool one_warp = false;

  detail::LstsqProblem<T> problem;
  QrLayout<T> layout;  ///< Of [A b], with a panel of at least one column.

  template <Group G>
  COVEY_DEVICE void operator()(G group, const Place& place) const {
    T* const memory = memory_at<Where, T>(place);
    const Tile<T> a{memory, layout.rows, layout.columns, layout.leading};
    const int n = a.columns - 1;
    Scaling<R>* const scalings = layout.scalings(memory);
    T* const tau = layout.template tau<Where>(place);
    const Tile<T> x{layout.template panel<Where>(place).data, min(a.rows, n + 1), 1, a.leading};
    const Team solvers{group.rank(), warp_size, group.rank() < warp_size};

    for (std::int64_t matrix = place.block; matrix < problem.a.batch; matrix += place.blocks) {
      start_fetch<Where>(group, problem.a.slice(matrix, 1), stack_of(a));
      fetch<Where>(group, problem.b.slice(matrix, 1), stack_of(a.corner(0, n)));
      group.sync();  // The inputs have arrived before teams read their columns.
      const Magnitude of_input = scale_columns(group, layout.width, a, scalings);
      triangularise(group, layout.width, a, tau, layout.template stage<Where>(place));
      group.sync();  // R is whole before other threads read it, and the panel is free for x.

      solvers.for_each_own(0, x.rows, [&](int i) { x(i, 0) = a(i, n); });
      const Status status =
          solve_least_squares<G, T>(group, warp_size, {a.first_columns(n), x, scalings, of_input},
                                    &problem.residual_norms(matrix), tau);
      solvers.for_each_own(0, n, [&](int i) { problem.x(matrix, i) = x(i, 0); });
      if (group.rank() == 0) problem.status(matrix) = status;
      group.sync();  // R and x have been read before the next matrix overwrites them.
    }
  }
};

}  // namespace covey::kernels
