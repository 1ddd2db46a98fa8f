// QR in the block tier: one block per matrix, which it keeps in shared memory or, where that is
// too small, in its part of the workspace.
#pragma once

#include <cstdint>

#include "kernels/primitives/gpu/panel_layout.h"
#include "kernels/qr/gpu/driver.h"
#include "lib/operations/qr.h"

namespace covey::kernels {

template <class T, Space Where>
struct BlockQr {
  static constexpr int registers = PanelLayout<T>::registers;
  static constexpr bool one_warp = false;

  detail::QrProblem<T> problem;
  PanelLayout<T> layout;

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    const auto scratch = PanelScratch<T>::template of<Where>(context, layout);
    const Tile<T> a = scratch.a;
    T* const tau = scratch.tau;
    const auto pivots = problem.pivots.rows > 0 ? Pivots<Real<T>>{scratch.norms2, scratch.order}
                                                : Pivots<Real<T>>{};

    for (std::int64_t matrix = context.block; matrix < problem.a.batch; matrix += context.blocks) {
      fetch<Where>(group, problem.a.slice(matrix, 1), tiles_of(a));
      group.sync();  // The whole matrix has arrived before teams read their columns.
      const Status status =
          householder_qr(group, layout.width, a, tau, scratch.scalings, pivots, scratch.buffer);
      if (group.thread_rank() == 0) problem.status(matrix) = status;
      group.sync();  // The factors and tau are final before other threads read them.
      store_r(group, tiles_of(a), problem.r.slice(matrix, 1), problem);
      store(group, Tiles<T>{tau, 0}, problem.tau.slice(matrix, 1));
      for (int j = group.thread_rank(); j < problem.pivots.rows; j += group.size()) {
        problem.pivots(matrix, j) = status == Status::ok ? pivots.order[j] : j;
      }
      store_q(group, a, tau, scratch.panel, problem.q.slice(matrix, 1));
      group.sync();  // The factors have been read before the next matrix overwrites them.
    }
  }

  /// A panel at a time, so that a complete Q needs no more memory than a reduced one.
  template <Group G>
  COVEY_DEVICE void store_q(G group, Tile<T> factors, const T* tau, Tile<T> room, View<T> q) const {
    const auto columns = static_cast<int>(q.columns);
    for (int first = 0; first < columns; first += layout.panel_columns) {
      const Tile<T> panel = room.first_columns(columns - first);
      if (first > 0) group.sync();  // The last panel has been stored before this one is begun.
      form_q(group, layout.width, factors, tau, first, panel, problem.positive_diagonal);
      group.sync();  // The panel is final before other threads read it.
      store(group, tiles_of(panel), columns_of(q, first, panel.columns));
    }
  }
};

}  // namespace covey::kernels
