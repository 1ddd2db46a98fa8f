// Which eigensolver kernel runs, and how. The tables were measured on an H100.
#pragma once

#include <algorithm>
#include <bit>

#include "covey/detail/eigh_problem.h"
#include "covey/executor.h"
#include "kernels/cuda/size_classes.h"
#include "kernels/eigh/block_kernel.h"
#include "kernels/eigh/register_kernel.h"

namespace covey::kernels {

template <class T>
struct EighClasses;

// clang-format off
//         rows  columns  row lanes  column lanes  registers
template <> struct EighClasses<float> : SizeClasses<
    Tiling<  4,    4,        1,         4,           64>,
    Tiling<  8,    8,        2,         4,           64>,
    Tiling< 16,   16,        2,         8,           64>,
    Tiling< 24,   24,        4,         8,           64>,
    Tiling< 32,   32,        2,        16,           96>,
    Tiling< 48,   48,        4,        16,           96>,
    Tiling< 64,   64,        4,        16,          128>,
    Tiling< 80,   80,        8,        16,          128>,
    Tiling< 96,   96,        8,        16,          168>,
    Tiling<128,  128,        8,        16,          255>> {};

template <> struct EighClasses<Complex<float>> : SizeClasses<
    Tiling<  4,    4,        1,         4,           64>,
    Tiling<  8,    8,        2,         4,           72>,
    Tiling< 12,   12,        4,         4,           64>,
    Tiling< 16,   16,        2,         8,           96>,
    Tiling< 24,   24,        4,         8,           96>,
    Tiling< 32,   32,        4,         8,          128>,
    Tiling< 48,   48,        4,        16,          128>,
    Tiling< 64,   64,        4,        16,          255>,
    Tiling< 96,   96,        8,        16,          255>,
    Tiling<128,  128,        8,        32,          255>> {};

template <> struct EighClasses<double> : SizeClasses<
    Tiling<  4,    4,        1,         4,           72>,
    Tiling<  8,    8,        2,         4,           80>,
    Tiling< 12,   12,        4,         4,           96>,
    Tiling< 16,   16,        2,         8,          112>,
    Tiling< 24,   24,        4,         8,           96>,
    Tiling< 32,   32,        4,         8,          168>,
    Tiling< 48,   48,        4,        16,          168>,
    Tiling< 64,   64,        4,        16,          255>,
    Tiling< 80,   80,        8,        16,          255>,
    Tiling<128,  128,        8,        32,          255>> {};

template <> struct EighClasses<Complex<double>> : SizeClasses<
    Tiling<  4,    4,        1,         4,           96>,
    Tiling<  8,    8,        2,         4,          112>,
    Tiling< 12,   12,        4,         4,           96>,
    Tiling< 16,   16,        4,         4,          168>,
    Tiling< 24,   24,        4,         8,          128>,
    Tiling< 32,   32,        4,         8,          255>,
    Tiling< 48,   48,        4,        16,          255>,
    Tiling< 64,   64,        8,        16,          255>,
    Tiling< 96,   96,        8,        32,          255>,
    Tiling<112,  112,       16,        16,          255>> {};
// clang-format on

template <class T, class Go>
void plan_block_tier(const detail::EighProblem<T>& problem, const Card& card, const Go& go) {
  const auto n = static_cast<int>(problem.a.rows);
  const int width = std::clamp(
      static_cast<int>(std::bit_floor(n / (sizeof(T) == sizeof(float) ? 32U : 16U))), 1, warp_size);
  const BlockEighLayout<T> layout{n, width, leading_dimension<T>(n, width),
                                  problem.eigenvectors.columns > 0, problem.is_generalized()};
  const int threads = threads_for(std::min(width * n, most_threads));
  go_where_it_fits(BlockEigh<T, Home::shared>{problem, layout},
                   BlockEigh<T, Home::workspace>{problem, layout}, card, threads, layout.bytes(),
                   go);
}

/// Calls `go(kernel, launch)` once.
template <class T, class Go>
void plan(const detail::EighProblem<T>& problem, const Card& card, Kernel allowed, const Go& go) {
  if (allowed == Kernel::block ||
      !EighClasses<T>::template choose<RegisterEigh>(problem, card, go)) {
    plan_block_tier(problem, card, go);
  }
}

}  // namespace covey::kernels
