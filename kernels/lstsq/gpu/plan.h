// Which kernel solves a least-squares or Gram problem, and how. One right-hand side with no ridge
// needs only the QR of [A b]. Every other form takes the stacked QR.
#pragma once

#include "covey/executor.h"
#include "kernels/lstsq/gpu/block_kernel.h"
#include "kernels/lstsq/gpu/register_kernel.h"
#include "kernels/lstsq/gpu/stacked_driver.h"
#include "kernels/primitives/gpu/stacked_kernels.h"
#include "kernels/runtime/cuda/planning.h"
#include "kernels/tuning/hopper/lstsq.h"

namespace covey::kernels {

template <class T, class Class>
using RegisterStackedLstsq = RegisterStacked<LstsqDriver<T>, Class>;

template <class T, class Go>
void plan(const detail::LstsqProblem<T>& problem, const Card& card, Kernel allowed, const Go& go) {
  if (allowed != Kernel::block &&
      (try_register_tier<RegisterLstsq, hopper::plain_lstsq<T>>(problem, card, go) ||
       try_register_tier<RegisterStackedLstsq, hopper::stacked_lstsq<T>>(problem, card, go)))
    return;
  if (problem.is_plain()) {
    View<const T> with_b = problem.a;
    ++with_b.columns;
    plan_panels<BlockLstsq>(problem, with_b, 1, card, go);
  } else {
    plan_stacked_block_tier<LstsqDriver<T>>(problem, card, go);
  }
}

}  // namespace covey::kernels
