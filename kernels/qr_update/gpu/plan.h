// Which kernel updates R, and how.
#pragma once

#include "covey/executor.h"
#include "kernels/primitives/gpu/row_parts.h"
#include "kernels/primitives/gpu/stacked_kernels.h"
#include "kernels/qr_update/gpu/stacked_driver.h"
#include "kernels/runtime/cuda/planning.h"
#include "kernels/tuning/hopper/qr_update.h"

namespace covey::kernels {

template <class T, class Class>
using RegisterQrUpdate = RegisterStacked<QrUpdateDriver<T>, Class>;

template <class T, class Go>
void plan_whole(const detail::QrUpdateProblem<T>& problem, const Card& card, Kernel allowed,
                const Go& go) {
  if (allowed != Kernel::block &&
      try_register_tier<RegisterQrUpdate, hopper::qr_update<T>>(problem, card, go))
    return;
  plan_stacked_block_tier<QrUpdateDriver<T>>(problem, card, go);
}

/// If it pays, plans the kernels that take the rows to short stacks, and puts those in their place.
template <class T, class Go>
bool try_stacking(detail::QrUpdateProblem<T>& problem, const Card& card, const Go& go) {
  RowParts<T> parts(problem.rows, {}, problem.status.batch, card);
  if (!parts.pay()) return false;
  parts.take_memory(go.kept);
  // A part's triangle is an update of nothing. That of a flagged part is never read.
  const detail::QrUpdateProblem<T> of_part{.call = problem.call,
                                           .rows = parts.first_part(problem.rows),
                                           .old = parts.first_part(problem.rows),
                                           .r = parts.first_triangle(),
                                           .status = parts.statuses,
                                           .weight = 0,
                                           .weight_error = 0,
                                           .in_place = false};
  plan_whole(of_part, parts.share_of(card), Kernel::automatic, go.in_parts(parts.count));
  go(parts, parts.launch());
  problem.rows = parts.stack_of_a();
  return true;
}

template <class T, class Go>
void plan(const detail::QrUpdateProblem<T>& problem, const Card& card, Kernel allowed,
          const Go& go) {
  detail::QrUpdateProblem<T> rest = problem;
  bool is_stacked = false;
  while (allowed != Kernel::block && try_stacking(rest, card, go)) is_stacked = true;
  plan_whole(rest, card, allowed, go);
  if (is_stacked) plan_stacked_block_tier<QrUpdateDriver<T>>(problem, card, as_retry(go, card));
}

}  // namespace covey::kernels
