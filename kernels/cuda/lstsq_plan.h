// Which kernel solves least-squares and Gram problems, and how.
#pragma once

#include <concepts>
#include <type_traits>

#include "covey/detail/lstsq_problem.h"
#include "kernels/cuda/qr_plan.h"
#include "kernels/cuda/stacked_plan.h"
#include "kernels/qr/block_lstsq.h"
#include "kernels/qr/register_lstsq.h"
#include "kernels/stacked/lstsq.h"

namespace covey::kernels {

/// Plain least squares takes QR's tilings, with one exception. There the rank test runs for most
/// square matrices, and two of them to a warp halve its cost.
template <class T, class Shape>
using RegisterPlainLstsq =
    RegisterLstsq<T, std::conditional_t<std::same_as<T, Complex<float>> && Shape::rows == 32,
                                        Tiling<32, 32, 4, 4, 255>, Shape>>;

template <class T, class Shape>
using RegisterStackedLstsq = RegisterStacked<LstsqJob<T>, Shape>;

/// Calls `go(kernel, launch)` once.
template <class T, class Go>
void plan(const detail::LstsqProblem<T>& problem, const Card& card, Kernel allowed, const Go& go) {
  if (allowed != Kernel::block &&
      (QrClasses<T>::template choose<RegisterPlainLstsq>(problem, card, go) ||
       QrClasses<T>::template choose<RegisterStackedLstsq, Sizes::powers_of_two>(problem, card,
                                                                                 go)))
    return;
  if (problem.is_plain()) {
    View<const T> with_b = problem.a;
    ++with_b.columns;
    plan_panels<BlockLstsq>(problem, with_b, 1, card, go);
  } else {
    plan_stacked_block_tier<LstsqJob<T>>(problem, card, go);
  }
}

}  // namespace covey::kernels
