// The kernel for the sweeps of `sweep.h`. A block takes all the sweeps of its matrix. If the
// matrices are few, each is cut into slabs for several blocks, and a launch makes only one sweep.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "kernels/qr/gpu/sweep.h"
#include "kernels/tuning/hopper/streaming.h"

namespace covey::kernels {

template <class T>
struct SweptQr {
  static constexpr int registers = 64;
  static constexpr bool one_warp = false;
  static constexpr int threads = detail::max_columns;

  detail::QrProblem<T> problem;
  SweepShape shape;
  std::size_t record_bytes = round_up(bytes_for<SweepRecord<T>>(shape), memory_alignment);
  std::byte* records = nullptr;  ///< In the workspace, where a matrix has several slabs.
  int sweeps_per_column = problem.pivots.rows > 0 ? 2 : 1;
  int forward_sweeps = 2 + sweeps_per_column * shape.columns;
  int sweeps = forward_sweeps + static_cast<int>(problem.q.columns);
  int begin = 0;  ///< This launch's sweeps.
  int end = sweeps;

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    const auto scratch = scratch_at<SweepScratch<T>>(context.shared, shape);
    const auto record = scratch_at<SweepRecord<T>>(
        shape.slabs == 1 ? scratch.record : records + context.block * record_bytes, shape);
    COVEY_UNROLL_BY(1)
    for (int number = begin; number < end; ++number) {
      const Sweep<G, T> sweep(group, problem, shape, scratch, record, context, number);
      const int k = (number - 2) / sweeps_per_column;
      if (number < 2) {
        number == 0 ? sweep.measure() : sweep.scale();
      } else if (number < forward_sweeps) {
        sweeps_per_column == 2 && number % 2 == 0 ? sweep.bring_pivot(k) : sweep.reflect(k);
      } else {
        sweep.form_column(sweeps - 1 - number);
      }
      if (number == sweeps - 1) sweep.finish();
    }
  }
};

/// The matrix has at least twice as many rows as columns.
template <class T, class Go>
void plan_sweeps(const detail::QrProblem<T>& problem, const Card& card, bool may_split,
                 const Go& go) {
  constexpr int threads = SweptQr<T>::threads;
  const auto m = static_cast<int>(problem.a.rows);
  const auto n = static_cast<int>(problem.a.columns);
  const std::int64_t batch = problem.status.batch;
  const std::int64_t wanted =
      hopper::slabs_to_fill(card.multiprocessors) / std::bit_ceil<std::uint64_t>(batch);
  const auto slabs = static_cast<int>(
      may_split ? std::clamp<std::int64_t>(wanted, 1, m / hopper::least_slab_rows) : 1);
  const int slab_rows = round_up(ceil_div(m, slabs), threads);
  const int width = std::min<int>(std::bit_floor<unsigned>(threads / n), warp_size);
  const auto shape_for = [&](int panel_rows) {
    return SweepShape{n, panel_rows, leading_dimension<T>(panel_rows, width), slab_rows,
                      ceil_div(m, slab_rows)};
  };
  int panel_rows = threads;
  while (bytes_for<SweepScratch<T>>(shape_for(panel_rows)) > hopper::most_swept_bytes)
    panel_rows /= 2;

  SweptQr<T> kernel{problem, shape_for(panel_rows)};
  const Launch launch{batch, threads, bytes_for<SweepScratch<T>>(kernel.shape)};
  const int at_once = kernel.shape.slabs == 1 ? kernel.sweeps : 1;
  if (at_once == 1)
    kernel.records =
        go.kept.template take<std::byte>(batch * kernel.record_bytes, memory_alignment);
  for (; kernel.begin < kernel.sweeps; kernel.begin = kernel.end) {
    kernel.end = kernel.begin + at_once;
    go.in_parts(kernel.shape.slabs)(kernel, launch);
  }
}

}  // namespace covey::kernels
