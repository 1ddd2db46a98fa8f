// The QR of [A b] in registers, for a solve. It leaves Q^H b in the last column.
//
// The first pivot column is never updated, so it stays in the tile. The fragments hold the columns
// after it, which makes room for b at no cost.
#pragma once

#include "kernels/primitives/gpu/qr_in_registers.h"
#include "kernels/primitives/gpu/triangular_solve_in_registers.h"

namespace covey::kernels {

template <class Frag, Group G>
COVEY_DEVICE auto scale_and_summarise(G group, int width, typename Frag::Column& x) {
  using R = Real<typename Frag::Entry>;
  const Magnitude peak = group.warp().reduce(width, partial_peak<Frag>(x), Max{});
  scale_rows<Frag>(x, column_scaling<R>(peak).factor());
  return ColumnSummary<R>{peak, team_sum(group, width, partial_norm2<Frag>(x)), 0};
}

/// The tile has one column more than the size class. This leaves Q^H b there, and all of R but its
/// diagonal, at the scale of their columns. From the diagonal down, column k keeps the (alpha,
/// tail) that its reflector was made from. The caller has a barrier before, and needs none after.
template <class Class, Group G, class T>
COVEY_DEVICE void triangularise_with_rider(G group, Steps steps, T* tile,
                                           ColumnSummary<Real<T>>* summaries) {
  using Frag = Fragment<T, Class>;
  const auto column = [&](int k) { return tile + k * Frag::leading; };
  Frag a(group.thread_rank());
  a.load(column(1));
  auto first = a.read(column(steps.begin));
  group.sync();  // The first column has been read before its scaled form overwrites it.
  const auto of_first = scale_and_summarise<Frag>(group, Class::row_lanes, first);
  if (a.column_lane() == 0) a.write(first, column(steps.begin));
  if (group.thread_rank() % Class::lanes == 0) summaries[steps.begin] = of_first;
  a.for_each_column(0, [&](int c) {
    const auto summary = scale_and_summarise<Frag>(group, Class::row_lanes, a[c]);
    if (a.row_lane() == 0 && a.column(c) >= steps.begin) summaries[a.column(c) + 1] = summary;
  });
  group.sync();  // The first column and the summaries are written before others use them.

  a.for_each_column(0, [&](int round) {
    const int top = round * Class::column_lanes;
    COVEY_UNROLL_BY(1)
    for (int k = max(top, steps.begin); k < min(top + Class::column_lanes, steps.end); ++k) {
      // Columns up to k are no longer needed, so it does no harm to reflect them again.
      const Real<T> beta = qr_step(group, a, column(k), round, k, every_column).reflector().beta;
      if (a.column(round) == k) {
        a.write(a[round], column(k + 1));
        if (a.row_lane() == 0) summaries[k].diagonal = beta;
      }
      group.sync();  // Column k + 1 is published before any lane reads it.
    }
  });
}

}  // namespace covey::kernels
