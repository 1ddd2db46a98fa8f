// Which kernel updates R, and how.
#pragma once

#include "covey/detail/update_problem.h"
#include "kernels/cuda/stacked_plan.h"
#include "kernels/stacked/update.h"

namespace covey::kernels {

template <class T, class Shape>
using RegisterUpdate = RegisterStacked<UpdateJob<T>, Shape>;

/// A frame brings few rows, and a size class's cost is that of all its rows. The time goes to
/// moving R, so one table serves every type.
// clang-format off
//         rows  columns  row lanes  column lanes  registers
using UpdateClasses = SizeClasses<
    Tiling<  4,    4,        1,         2,           96>,
    Tiling<  4,    8,        1,         8,           96>,
    Tiling<  4,   16,        1,        16,           96>,
    Tiling<  4,   32,        1,        32,           96>,
    Tiling< 16,    8,        2,         4,          128>,
    Tiling< 16,   16,        2,         8,          128>>;
// clang-format on

/// Calls `go(kernel, launch)` once.
template <class T, class Go>
void plan(const detail::UpdateProblem<T>& problem, const Card& card, Kernel allowed, const Go& go) {
  if (allowed == Kernel::block || !UpdateClasses::choose<RegisterUpdate>(problem, card, go)) {
    plan_stacked_block_tier<UpdateJob<T>>(problem, card, go);
  }
}

}  // namespace covey::kernels
