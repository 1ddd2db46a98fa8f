// How Q is applied or formed from stored reflectors. There is only the block tier.
#pragma once

#include "covey/executor.h"
#include "kernels/apply_q/gpu/block_kernel.h"
#include "kernels/primitives/gpu/panel_layout.h"
#include "lib/operations/apply_q.h"

namespace covey::kernels {

template <class T, class Go>
void plan(const detail::ApplyQProblem<T>& problem, const Card& card, Kernel /*allowed*/,
          const Go& go) {
  plan_panels<BlockApplyQ>(problem, problem.reflectors, problem.product.columns, card, go);
}

}  // namespace covey::kernels
