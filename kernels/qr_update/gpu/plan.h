// Which kernel updates R, and how.
#pragma once

#include "covey/executor.h"
#include "kernels/primitives/gpu/stacked_kernels.h"
#include "kernels/qr_update/gpu/stacked_driver.h"
#include "kernels/runtime/cuda/planning.h"
#include "kernels/tuning/hopper/qr_update.h"

namespace covey::kernels {

template <class T, class Class>
using RegisterQrUpdate = RegisterStacked<QrUpdateDriver<T>, Class>;

template <class T, class Go>
void plan(const detail::QrUpdateProblem<T>& problem, const Card& card, Kernel allowed,
          const Go& go) {
  if (allowed != Kernel::block &&
      try_register_tier<RegisterQrUpdate, hopper::qr_update>(problem, card, go))
    return;
  plan_stacked_block_tier<QrUpdateDriver<T>>(problem, card, go);
}

}  // namespace covey::kernels
