// Which eigensolver kernel runs, and how.
#pragma once

#include <algorithm>
#include <bit>

#include "covey/executor.h"
#include "kernels/eigh/gpu/block_kernel.h"
#include "kernels/eigh/gpu/register_kernel.h"
#include "kernels/eigh/gpu/thread_kernel.h"
#include "kernels/runtime/cuda/planning.h"
#include "kernels/runtime/cuda/warps_abreast.h"
#include "kernels/tuning/hopper/eigh.h"
#include "kernels/tuning/hopper/thread_eigh.h"
#include "lib/operations/eigh.h"

namespace covey::kernels {

template <class T, class Go>
void plan_block_eigh(const detail::EighProblem<T>& problem, const Card& card, const Go& go) {
  const auto n = static_cast<int>(problem.a.rows);
  const int width = std::clamp(
      static_cast<int>(std::bit_floor(n / (sizeof(T) == sizeof(float) ? 32U : 16U))), 1, warp_size);
  const BlockEighLayout<T> layout{n, width, leading_dimension<T>(n, width),
                                  problem.eigenvectors.columns > 0, problem.is_generalized()};
  const int threads = threads_for(std::min(width * n, block_tier_threads));
  plan_block_tier(BlockEigh<T, Space::shared>{problem, layout},
                  BlockEigh<T, Space::workspace>{problem, layout}, card, threads,
                  bytes_for<BlockEighScratch<T>>(layout), go);
}

template <class T, class Go>
void plan(const detail::EighProblem<T>& problem, const Card& card, Kernel allowed, const Go& go) {
  if (allowed != Kernel::block &&
      (try_register_tier<ThreadEigh, hopper::thread_eigh<T>>(problem, card, go) ||
       try_register_tier<ThreadGeneralizedEigh, hopper::thread_generalized_eigh<T>>(problem, card,
                                                                                    go) ||
       try_register_tier<RegisterEigh, hopper::eigh<T>>(
           problem, card, with_warps_abreast(go, card, hopper::eigh_warps_abreast))))
    return;
  plan_block_eigh(problem, card, go);
}

}  // namespace covey::kernels
