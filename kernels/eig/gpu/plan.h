// Which kernel solves the eigenproblem of any square matrix.
#pragma once

#include "covey/executor.h"
#include "kernels/eig/gpu/thread_kernel.h"
#include "kernels/eig/gpu/tile_kernels.h"
#include "kernels/runtime/cuda/planning.h"
#include "kernels/tuning/hopper/eig.h"
#include "lib/operations/eig.h"

namespace covey::kernels {

template <class T, class Go>
void plan(const detail::EigProblem<T>& problem, const Card& card, Kernel allowed, const Go& go) {
  if (allowed != Kernel::block &&
      (try_register_tier<ThreadEig, hopper::thread_eig<T>>(problem, card, go) ||
       try_register_tier<ThreadEigvals, hopper::thread_eigvals<T>>(problem, card, go) ||
       try_register_tier<WarpEig, hopper::warp_eig<T>>(problem, card, go) ||
       try_register_tier<WarpEigvals, hopper::warp_eigvals<T>>(problem, card, go)))
    return;
  const auto n = static_cast<int>(problem.a.rows);
  plan_block_tier(BlockEig<T, Space::shared>{problem}, BlockEig<T, Space::workspace>{problem}, card,
                  threads_for(n), bytes_for<EigScratch<T>>(n, problem.has_vectors()), go);
}

}  // namespace covey::kernels
