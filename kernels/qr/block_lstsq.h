// Plain least squares in the block tier. The QR of [A b] leaves Q^H b in the last column of R, and
// the residual's norm on its diagonal.
#pragma once

#include <cmath>
#include <cstdint>

#include "covey/detail/lstsq_problem.h"
#include "covey/status.h"
#include "kernels/group/launch.h"
#include "kernels/group/tile.h"
#include "kernels/group/transfer.h"
#include "kernels/qr/block_kernel.h"
#include "kernels/qr/in_memory.h"
#include "kernels/qr/outcome.h"
#include "kernels/qr/triangle.h"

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
    T* const x = layout.template panel<Where>(place).data;
    const Team solvers{group.rank(), warp_size, group.rank() < warp_size};

    for (std::int64_t matrix = place.block; matrix < problem.a.batch; matrix += place.blocks) {
      start_fetch<Where>(group, problem.a.slice(matrix, 1), stack_of(a));
      fetch<Where>(group, problem.b.slice(matrix, 1), stack_of(a.corner(0, n)));
      group.sync();  // The inputs have arrived before teams read their columns.
      Extremes<R> extremes{.of_input = scale_columns(group, layout.width, a, scalings)};
      triangularise(group, layout.width, a, layout.template tau<Where>(place),
                    layout.template stage<Where>(place));
      group.sync();  // R is whole before other threads read it, and the panel is free for x.

      extremes.deficient = has_dependent_column(group, layout.width, a, a.rows, n);
      solvers.for_each_own(0, n, [&](int i) { x[i] = a(i, n); });
      if (solvers.has_column) substitute<false>(group, solvers, a, n, x);
      const R residual = a.rows > n ? std::abs(a.diagonal(n)) * scalings[n].inverse() : 0;
      extremes.of_output = magnitude(residual);
      solvers.for_each_own(0, n, [&](int i) {
        x[i] = times_power_of_two(x[i], scalings[i].shift() - scalings[n].shift());
        extremes.of_output = max(extremes.of_output, magnitude(x[i]));
      });

      const Status status = extremes.status(group, group.size());
      const bool ok = status == Status::ok;
      solvers.for_each_own(0, n,
                           [&](int i) { problem.x(matrix, i) = ok ? x[i] : not_a_number<T>(); });
      if (group.rank() == 0) {
        problem.residual_norms(matrix) = ok ? residual : not_a_number<R>();
        problem.status(matrix) = status;
      }
      group.sync();  // R and x have been read before the next matrix overwrites them.
    }
  }
};

}  // namespace covey::kernels
