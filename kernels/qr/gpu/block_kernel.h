// QR in the block tier: one block per matrix, which it keeps in shared memory or, where that is
// too small, in its part of the workspace. Where R alone is wanted, the tile may be shorter than
// the matrix, whose rows then stream through it as in `elastic_kernel.h`.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/primitives/gpu/panel_layout.h"
#include "kernels/qr/gpu/driver.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "lib/operations/qr.h"

namespace covey::kernels {

/// In a stream of panels, the R so far can overflow where the final R does not, since its entries
/// are bounded only by the columns' norms. Such a matrix is streamed again, at this fraction of its
/// size.
inline constexpr float stream_damping = 0x1p-5F;

template <class T, Space Where>
struct BlockQr {
  static constexpr int registers = PanelLayout<T>::registers;
  static constexpr bool one_warp = false;

  detail::QrProblem<T> problem;
  PanelLayout<T> layout;

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    if (layout.retried != Status::ok && !takes_any(group, context)) return;
    const auto scratch = PanelScratch<T>::template of<Where>(context, layout);
    const Tile<T> a = scratch.a;
    T* const tau = scratch.tau;
    const auto pivots = problem.pivots.rows > 0 ? Pivots<Real<T>>{scratch.norms2, scratch.order}
                                                : Pivots<Real<T>>{};

    for (std::int64_t matrix = context.block; matrix < problem.a.batch; matrix += context.blocks) {
      if (!takes(matrix)) continue;
      const Status status =
          factor(group, part_at(problem.a, context.part).slice(matrix, 1), scratch, pivots);
      if (group.thread_rank() == 0) problem.status(matrix, context.part) = status;
      group.sync();  // The factors and tau are final before other threads read them.
      store_r(group, tiles_of(a), part_at(problem.r, context.part).slice(matrix, 1), problem);
      store(group, Tiles<T>{tau, 0}, problem.tau.slice(matrix, 1));
      for (int j = group.thread_rank(); j < problem.pivots.rows; j += group.size()) {
        problem.pivots(matrix, j) = status == Status::ok ? pivots.order[j] : j;
      }
      store_q(group, a, tau, scratch.panel, problem.q.slice(matrix, 1));
      group.sync();  // The factors have been read before the next matrix overwrites them.
    }
  }

  /// A stream in registers can also overflow where the final R does not.
  COVEY_DEVICE bool takes(std::int64_t matrix) const {
    return layout.retried == Status::ok || problem.status(matrix) == layout.retried ||
           problem.status(matrix) == Status::overflow;
  }

  /// Checks this block's statuses in parallel, so that a retry with nothing to do ends quickly.
  template <Group G>
  COVEY_DEVICE bool takes_any(G group, const BlockContext& context) const {
    bool found = false;
    for (std::int64_t matrix = context.block + group.thread_rank() * context.blocks;
         matrix < problem.a.batch; matrix += group.size() * context.blocks)
      found |= takes(matrix);
    return Subgroup<G>(group).any(found);
  }

  template <Group G>
  COVEY_DEVICE Status factor(G group, View<const T> given, const PanelScratch<T>& scratch,
                             Pivots<Real<T>> pivots) const {
    const Tile<T> a = scratch.a;
    for (Real<T> damping = 1;; damping = stream_damping) {
      Status status = stream(group, given, scratch, pivots, damping);
      if (status == Status::overflow && given.rows > a.rows && damping == 1) {
        group.sync();  // The tile has been written before rows are fetched over it.
        continue;
      }
      if (status == Status::ok && damping != 1) status = undamp(group, a, damping);
      if (status != Status::ok)
        assign(group, layout.width, a, [](int, int) { return not_a_number<T>(); });
      return status;
    }
  }

  template <Group G>
  COVEY_DEVICE Status stream(G group, View<const T> given, const PanelScratch<T>& scratch,
                             Pivots<Real<T>> pivots, Real<T> damping) const {
    const Tile<T> a = scratch.a;
    const auto m = static_cast<int>(given.rows);
    const int step = a.rows - a.columns;
    int top = m > a.rows ? (m - a.columns - 1) / step * step : 0;
    if (m - top < a.rows)
      assign(group, layout.width, a.corner(m - top, 0), [](int, int) { return T{0}; });
    Verdict<> verdict;
    for (int count = a.rows;; count = step, top -= step) {
      if (damping == 1) {
        fetch<Where>(group, rows_of(given, top, count), tiles_of(a));
      } else {
        for_each_entry(group, rows_of(given, top, count), tiles_of(a),
                       [&](const T& global, T& local, int, int) { local = global * damping; });
      }
      group.sync();  // The rows have arrived before teams read their columns.
      const Status status = householder_qr(group, layout.width, a, scratch.tau, scratch.scalings,
                                           top == 0 ? pivots : Pivots<Real<T>>{}, scratch.buffer);
      verdict.flag(true, status);
      if (top == 0) return verdict.status();
      // An R that has overflowed must not pass for bad input.
      group.sync();  // R is final before other threads move it to the tile's last rows.
      assign(group, layout.width, a.corner(step, 0),
             [&](int i, int j) { return i <= j && status == Status::ok ? a(i, j) : T{0}; });
      group.sync();  // R has moved before the next rows overwrite it.
    }
  }

  /// A thread takes the entries that it has just unscaled.
  template <Group G>
  COVEY_DEVICE Status undamp(G group, Tile<T> a, Real<T> damping) const {
    Evidence<Real<T>> evidence;
    assign(group, layout.width, a, [&](int i, int j) {
      const T entry = i <= j ? a(i, j) * (1 / damping) : T{0};
      evidence.largest_output = max(evidence.largest_output, magnitude(entry));
      return entry;
    });
    return evidence.status(group, group.size());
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

/// The rows of the tile. A stream of panels that fit shared memory pays if most of each is new.
/// A retry is rare, and streams even if a fifth is new, so that it seldom needs a workspace.
template <class T>
int block_qr_rows(const detail::QrProblem<T>& problem, const Card& card, bool is_retry) {
  const auto m = static_cast<int>(problem.a.rows);
  const auto n = static_cast<int>(problem.a.columns);
  if (!problem.is_r_alone() || n == 0) return m;
  // The rest of the scratch, and the tile's padding, come to fewer than so many rows.
  constexpr int spare_rows = 3 * warp_size;
  const int room =
      std::min<int>(card.shared_bytes / (n * sizeof(T)) - spare_rows, detail::max_rows);
  const int most = room >= (is_retry ? n + n / 4 + 1 : 3 * n) ? room : detail::max_rows;
  return m <= most ? m : n + ceil_div(m - n, ceil_div(m - n, most - n));
}

}  // namespace covey::kernels
