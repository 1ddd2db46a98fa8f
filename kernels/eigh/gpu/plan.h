// Which eigensolver kernel runs, and how.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "covey/executor.h"
#include "kernels/eigh/gpu/block_kernel.h"
#include "kernels/eigh/gpu/panel_kernel.h"
#include "kernels/eigh/gpu/register_kernel.h"
#include "kernels/eigh/gpu/thread_kernel.h"
#include "kernels/runtime/cuda/planning.h"
#include "kernels/runtime/cuda/warps_abreast.h"
#include "kernels/tuning/hopper/eigh.h"
#include "kernels/tuning/hopper/panel_eigh.h"
#include "kernels/tuning/hopper/thread_eigh.h"
#include "kernels/tuning/own_card.h"
#include "lib/operations/eigh.h"

namespace covey::kernels {

template <class T, class Go>
bool try_threads(const detail::EighProblem<T>& problem, const Card& card, const Go& go) {
  const bool fills_card =
      problem.status.batch >= hopper::least_eigenpairs_batch(card.multiprocessors);
  return try_register_tier<ThreadEigh, hopper::thread_eigh<T>>(problem, card, go) ||
         try_register_tier<ThreadGeneralizedEigh, hopper::thread_generalized_eigh<T>>(problem, card,
                                                                                      go) ||
         (fills_card &&
          try_register_tier<ThreadEigenpairs, hopper::thread_eigenpairs<T>>(problem, card, go));
}

template <class T, class Go>
void plan_block_eigh(const detail::EighProblem<T>& problem, const Card& card, Kernel allowed,
                     const Go& go) {
  const auto n = static_cast<int>(problem.a.rows);
  const int width = std::clamp(
      static_cast<int>(std::bit_floor(n / (sizeof(T) == sizeof(float) ? 32U : 16U))), 1, warp_size);
  const BlockEighLayout<T> layout{n, width, leading_dimension<T>(n, width),
                                  problem.eigenvectors.columns > 0 ? n : 0,
                                  static_cast<int>(problem.b.rows)};
  const std::size_t bytes = bytes_for<BlockEighScratch<T>>(layout);
  // Panels need a workspace, which a caller need not give for a matrix that fits shared memory.
  if (allowed != Kernel::block && bytes > card.shared_bytes &&
      try_register_tier<PanelEigh, hopper::panel_eigh<T>>(problem, card, go))
    return;
  const int threads = threads_for(std::min(width * n, block_tier_threads));
  plan_block_tier(BlockEigh<T, Space::shared>{problem, layout},
                  BlockEigh<T, Space::workspace>{problem, layout}, card, threads, bytes, go);
}

template <class T, class Go>
void plan(const detail::EighProblem<T>& problem, const Card& card, Kernel allowed, const Go& go) {
  if (allowed != Kernel::block &&
      (try_threads(problem, card, go) ||
       try_register_tier<RegisterEigh, own_card::eigh<T>, hopper::eigh<T>>(
           problem, card, with_warps_abreast(go, card, hopper::eigh_warps_abreast))))
    return;
  plan_block_eigh(problem, card, allowed, go);
}

}  // namespace covey::kernels
