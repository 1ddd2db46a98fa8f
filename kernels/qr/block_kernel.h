// QR in the block tier: one block per matrix, which it keeps in shared memory or, where that is
// too small, in its part of the workspace.
#pragma once

#include <cstddef>
#include <cstdint>

#include "covey/detail/qr_problem.h"
#include "kernels/group/launch.h"
#include "kernels/group/tile.h"
#include "kernels/group/transfer.h"
#include "kernels/qr/in_memory.h"
#include "kernels/qr/outcome.h"

namespace covey::kernels {

/// A block's memory holds the matrix, a panel, tau, the pivots and the scalings, in that order. Q
/// is formed a panel at a time, so that a complete Q needs no more room than a reduced one.
template <class T>
struct QrLayout {
  /// Enough for a held column and a reflector.
  static constexpr int registers = clamp<int>(12 * sizeof(T), 64, 128);

  int rows;
  int columns;
  int width;  ///< The lanes per column.
  int leading;
  int panel_columns;
  bool panel_apart = false;  ///< Whether it and tau lie in shared memory, though the rest does not.

  COVEY_HOST_DEVICE int panel_entries() const { return leading * panel_columns + columns; }
  COVEY_HOST_DEVICE int vector_offset(int which) const {
    return leading * columns + (panel_apart ? 0 : panel_entries()) + which * columns;
  }
  std::size_t bytes() const { return sizeof(T) * (vector_offset(2) + max(columns, panel_columns)); }
  std::size_t bytes_apart() const { return panel_apart ? sizeof(T) * panel_entries() : 0; }

  template <Home Where>
  COVEY_DEVICE Tile<T> panel(const Place& place) const {
    T* const data = Where == Home::workspace && panel_apart
                        ? memory_at<Home::shared, T>(place)
                        : memory_at<Where, T>(place) + leading * columns;
    return {data, rows, panel_columns, leading};
  }
  /// The panel if it is apart, or else no columns. Unlike `panel`, it is known when compiling to
  /// lie in shared memory, which makes its loads quicker.
  template <Home Where>
  COVEY_DEVICE Tile<T> stage(const Place& place) const {
    return {memory_at<Home::shared, T>(place), rows,
            Where == Home::workspace && panel_apart ? panel_columns : 0, leading};
  }
  template <Home Where>
  COVEY_DEVICE T* tau(const Place& place) const {
    return panel<Where>(place).column(panel_columns);
  }
  COVEY_DEVICE Pivots<Real<T>> pivots(T* memory) const {
    return {reinterpret_cast<Real<T>*>(memory + vector_offset(0)),
            reinterpret_cast<std::int32_t*>(memory + vector_offset(1))};
  }
  COVEY_DEVICE Scaling<Real<T>>* scalings(T* memory) const {
    return reinterpret_cast<Scaling<Real<T>>*>(memory + vector_offset(2));
  }
};

template <class T, Home Where>
struct BlockQr {
  static constexpr int registers = QrLayout<T>::registers;
  static constexpr bool one_warp = false;

  detail::QrProblem<T> problem;
  QrLayout<T> layout;

  template <Group G>
  COVEY_DEVICE void operator()(G group, const Place& place) const {
    T* const memory = memory_at<Where, T>(place);
    const Tile<T> a{memory, layout.rows, layout.columns, layout.leading};
    T* const tau = layout.template tau<Where>(place);
    const auto pivots = problem.pivots.rows > 0 ? layout.pivots(memory) : Pivots<Real<T>>{};
    const Tile<T> stage = layout.template stage<Where>(place);

    for (std::int64_t matrix = place.block; matrix < problem.a.batch; matrix += place.blocks) {
      fetch<Where>(group, problem.a.slice(matrix, 1), stack_of(a));
      group.sync();  // The whole matrix has arrived before teams read their columns.
      const Status status =
          householder_qr(group, layout.width, a, tau, layout.scalings(memory), pivots, stage);
      if (group.rank() == 0) problem.status(matrix) = status;
      group.sync();  // The factors and tau are final before other threads read them.
      store_r(group, stack_of(a), problem.r.slice(matrix, 1), problem);
      store(group, Stack<T>{tau, 0}, problem.tau.slice(matrix, 1));
      for (int j = group.rank(); j < problem.pivots.rows; j += group.size()) {
        problem.pivots(matrix, j) = status == Status::ok ? pivots.order[j] : j;
      }
      store_q(group, a, tau, layout.template panel<Where>(place), problem.q.slice(matrix, 1));
      group.sync();  // The factors have been read before the next matrix overwrites them.
    }
  }

  template <Group G>
  COVEY_DEVICE void store_q(G group, Tile<T> factors, const T* tau, Tile<T> scratch,
                            View<T> q) const {
    const auto columns = static_cast<int>(q.columns);
    for (int first = 0; first < columns; first += layout.panel_columns) {
      const Tile<T> panel = scratch.first_columns(columns - first);
      if (first > 0) group.sync();  // The last panel has been stored before this one is begun.
      form_q(group, layout.width, factors, tau, first, panel, problem.positive_diagonal);
      group.sync();  // The panel is final before other threads read it.
      store(group, stack_of(panel), columns_of(q, first, panel.columns));
    }
  }
};

}  // namespace covey::kernels
