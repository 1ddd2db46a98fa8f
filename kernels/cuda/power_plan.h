// Which power-iteration kernel runs, and how. The tables were measured on an H100.
#pragma once

#include <algorithm>
#include <bit>

#include "covey/detail/power_problem.h"
#include "covey/executor.h"
#include "kernels/cuda/size_classes.h"
#include "kernels/power/block_kernel.h"
#include "kernels/power/register_kernel.h"

namespace covey::kernels {

template <class T>
struct PowerClasses;

// clang-format off
//         rows  columns  row lanes  column lanes  registers
template <> struct PowerClasses<float> : SizeClasses<
    Tiling<  4,    4,        1,         1,           64>,
    Tiling<  6,    6,        1,         1,           96>,
    Tiling<  8,    8,        1,         1,          128>,
    Tiling< 12,   12,        1,         2,          128>,
    Tiling< 16,   16,        2,         2,          128>,
    Tiling< 24,   24,        2,         4,          128>,
    Tiling< 32,   32,        4,         4,          128>,
    Tiling< 48,   48,        4,         8,          128>,
    Tiling< 64,   64,        4,         8,          255>,
    Tiling< 96,   96,        8,        16,          128>,
    Tiling<128,  128,        8,        16,          255>> {};

template <> struct PowerClasses<Complex<float>> : SizeClasses<
    Tiling<  4,    4,        1,         1,           96>,
    Tiling<  6,    6,        1,         1,          168>,
    Tiling<  8,    8,        1,         2,          128>,
    Tiling< 12,   12,        1,         2,          255>,
    Tiling< 16,   16,        1,         4,          255>,
    Tiling< 24,   24,        2,         4,          255>,
    Tiling< 32,   32,        4,         8,          128>,
    Tiling< 48,   48,        4,         8,          255>,
    Tiling< 64,   64,        8,        16,          128>,
    Tiling< 96,   96,        8,        16,          255>,
    Tiling<128,  128,        8,        32,          255>> {};

template <> struct PowerClasses<double> : SizeClasses<
    Tiling<  4,    4,        1,         1,           96>,
    Tiling<  6,    6,        1,         1,          168>,
    Tiling<  8,    8,        1,         1,          255>,
    Tiling< 12,   12,        1,         2,          255>,
    Tiling< 16,   16,        2,         2,          255>,
    Tiling< 24,   24,        2,         4,          255>,
    Tiling< 32,   32,        2,         8,          255>,
    Tiling< 48,   48,        4,         8,          255>,
    Tiling< 64,   64,        4,        16,          255>,
    Tiling< 96,   96,        8,        16,          255>,
    Tiling<128,  128,        8,        32,          255>> {};

template <> struct PowerClasses<Complex<double>> : SizeClasses<
    Tiling<  4,    4,        1,         1,          128>,
    Tiling<  6,    6,        1,         1,          255>,
    Tiling<  8,    8,        1,         2,          255>,
    Tiling< 12,   12,        1,         4,          255>,
    Tiling< 16,   16,        2,         4,          255>,
    Tiling< 24,   24,        2,         8,          255>,
    Tiling< 32,   32,        4,         8,          255>,
    Tiling< 48,   48,        4,        16,          255>,
    Tiling< 64,   64,        8,        16,          255>,
    Tiling< 96,   96,        8,        32,          255>,
    Tiling<112,  112,       16,        16,          255>,
    Tiling<128,  128,       16,        16,          255>> {};
// clang-format on

template <Stop When, class T, class Go>
void plan_block_tier(const detail::PowerProblem<T>& problem, const Card& card, const Go& go) {
  const auto n = static_cast<int>(problem.a.rows);
  const int width = std::clamp(static_cast<int>(std::bit_floor(n / 16U)), 1, warp_size);
  const int threads = threads_for(width * n);
  PowerLayout<T> layout{n, 0, leading_dimension<T>(n, width), width, warp_size};
  if (layout.bytes() <= card.shared_bytes) {
    const auto room = static_cast<int>((card.shared_bytes - layout.bytes()) / sizeof(T));
    layout.resident_rows = std::min(n, room / layout.leading);
  }
  // Down a column-major matrix a warp should span many rows, and at least a 32-byte sector.
  if (!runs_along_rows(problem.a)) {
    const unsigned lanes_per_row = threads / std::max(n - layout.resident_rows, 1);
    layout.streamed_width = std::clamp<int>(std::bit_floor(lanes_per_row), 1, sizeof(T));
  }
  go_where_it_fits(BlockPower<T, Home::shared, When>{problem, layout},
                   BlockPower<T, Home::workspace, When>{problem, layout}, card, threads,
                   layout.bytes(), go);
}

/// Calls `go(kernel, launch)` once.
template <class T, class Go>
void plan(const detail::PowerProblem<T>& problem, const Card& card, Kernel allowed, const Go& go) {
  const bool tries_registers = allowed != Kernel::block;
  if (problem.tolerance > 0) {
    if (tries_registers &&
        PowerClasses<T>::template choose<RegisterPowerUntilSure>(problem, card, go))
      return;
    plan_block_tier<Stop::when_sure>(problem, card, go);
  } else {
    if (tries_registers && PowerClasses<T>::template choose<RegisterPower>(problem, card, go))
      return;
    plan_block_tier<Stop::at_count>(problem, card, go);
  }
}

}  // namespace covey::kernels
