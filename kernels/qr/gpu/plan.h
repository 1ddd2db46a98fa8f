// Which QR kernel runs, and how.
#pragma once

#include "covey/executor.h"
#include "kernels/qr/gpu/block_kernel.h"
#include "kernels/qr/gpu/register_kernel.h"
#include "kernels/runtime/cuda/planning.h"
#include "kernels/tuning/hopper/qr.h"

namespace covey::kernels {

template <class T, class Go>
void plan(const detail::QrProblem<T>& problem, const Card& card, Kernel allowed, const Go& go) {
  if (allowed != Kernel::block && try_register_tier<RegisterQr, hopper::qr<T>>(problem, card, go))
    return;
  plan_panels<BlockQr>(problem, problem.a, problem.q.columns, card, go);
}

}  // namespace covey::kernels
