// Plain least squares in the block tier. The QR of [A b] leaves Q^H b in the last column of R, and
// the residual's norm on its diagonal. A wide matrix is factored as its transpose, without b.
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
    const int n = scratch.a.columns - 1;
    const bool is_wide = problem.form == detail::LstsqForm::minimum_norm;
    const Tile<T> a = scratch.a.first_columns(is_wide ? n : n + 1);
    T* const b = scratch.a.column(n);
    const Tile<T> x{scratch.panel.data, is_wide ? a.rows : min(a.rows, n + 1), 1, a.leading};
    const Team solvers{group.thread_rank(), warp_size, group.thread_rank() < warp_size};

    for (std::int64_t matrix = context.block; matrix < problem.a.batch; matrix += context.blocks) {
      start_fetch<Where>(group, problem.dense().slice(matrix, 1), tiles_of(a));
      fetch<Where>(group, problem.b.slice(matrix, 1), Tiles<T>{b, a.leading});
      group.sync();  // The inputs have arrived before teams read their columns.
      const TriangularSystem<T> system{a.first_columns(n), x, scratch.scalings,
                                       scale_columns(group, layout.width, a, scratch.scalings)};
      triangularise(group, layout.width, a, scratch.tau, scratch.buffer);
      group.sync();  // R is whole before other threads read it, and the panel is free for x.

      solvers.for_each_own(0, is_wide ? n : x.rows, [&](int i) { x(i, 0) = b[i]; });
      R& residual = problem.residual_norms(matrix);
      const Status status =
          is_wide ? solve_minimum_norm(group, system, scratch.tau, b)
                  : solve_least_squares(group, warp_size, system, &residual, scratch.tau);
      solvers.for_each_own(0, static_cast<int>(problem.x.rows), [&](int i) {
        problem.x(matrix, i) = status == Status::ok ? x(i, 0) : not_a_number<T>();
      });
      if (group.thread_rank() == 0) {
        problem.status(matrix) = status;
        if (is_wide) residual = status == Status::ok ? 0 : not_a_number<R>();
      }
      group.sync();  // R and x have been read before the next matrix overwrites them.
    }
  }
};

}  // namespace covey::kernels
