// Which power-iteration kernel runs, and how.
#pragma once

#include <algorithm>
#include <bit>

#include "covey/executor.h"
#include "kernels/power/gpu/block_kernel.h"
#include "kernels/power/gpu/register_kernel.h"
#include "kernels/runtime/cuda/planning.h"
#include "kernels/tuning/hopper/power.h"
#include "kernels/tuning/own_card.h"
#include "lib/operations/power.h"

namespace covey::kernels {

template <Stop When, class T, class Go>
void plan_block_power(const detail::PowerProblem<T>& problem, const Card& card, const Go& go) {
  const auto n = static_cast<int>(problem.a.rows);
  const int width = std::clamp(static_cast<int>(std::bit_floor(n / 16U)), 1, warp_size);
  const int threads = threads_for(width * n);
  PowerLayout<T> layout{n, 0, leading_dimension<T>(n, width), width, warp_size};
  if (bytes_for<PowerScratch<T>>(layout) <= card.shared_bytes) {
    const auto room =
        static_cast<int>((card.shared_bytes - bytes_for<PowerScratch<T>>(layout)) / sizeof(T));
    layout.resident_rows = std::min(n, room / layout.leading);
  }
  // Down a column-major matrix a warp should span many rows, and at least a 32-byte sector.
  if (!runs_along_rows(problem.a)) {
    const unsigned lanes_per_row = threads / std::max(n - layout.resident_rows, 1);
    layout.streamed_width = std::clamp<int>(std::bit_floor(lanes_per_row), 1, sizeof(T));
  }
  plan_block_tier(BlockPower<T, Space::shared, When>{problem, layout},
                  BlockPower<T, Space::workspace, When>{problem, layout}, card, threads,
                  bytes_for<PowerScratch<T>>(layout), go);
}

template <class T, class Go>
void plan(const detail::PowerProblem<T>& problem, const Card& card, Kernel allowed, const Go& go) {
  const bool is_block = allowed == Kernel::block;
  if (problem.tolerance > 0) {
    if (is_block ||
        !try_register_tier<RegisterPowerUntilSure, own_card::power<T>, hopper::power<T>>(problem,
                                                                                         card, go))
      plan_block_power<Stop::when_sure>(problem, card, go);
  } else if (is_block || !try_register_tier<RegisterPower, own_card::power<T>, hopper::power<T>>(
                             problem, card, go)) {
    plan_block_power<Stop::at_count>(problem, card, go);
  }
}

}  // namespace covey::kernels
