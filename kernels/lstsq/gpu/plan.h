// Which kernel solves a least-squares or Gram problem, and how. With one right-hand side, a short
// side of a few takes a thin kernel, and with no ridge a matrix that fills a size class needs only
// its own QR. A tiny matrix takes one thread, and the rest take the stacked QR.
#pragma once

#include <cstddef>

#include "covey/executor.h"
#include "kernels/lstsq/gpu/block_kernel.h"
#include "kernels/lstsq/gpu/register_kernel.h"
#include "kernels/lstsq/gpu/shared_block_kernel.h"
#include "kernels/lstsq/gpu/shared_kernel.h"
#include "kernels/lstsq/gpu/stacked_driver.h"
#include "kernels/lstsq/gpu/thin_kernel.h"
#include "kernels/lstsq/gpu/thread_kernel.h"
#include "kernels/primitives/gpu/row_parts.h"
#include "kernels/primitives/gpu/stacked_kernels.h"
#include "kernels/runtime/cuda/launcher.h"
#include "kernels/runtime/cuda/planning.h"
#include "kernels/tuning/hopper/lstsq.h"
#include "kernels/tuning/hopper/stacked_lstsq.h"
#include "kernels/tuning/hopper/thin_lstsq.h"

namespace covey::kernels {

template <class T, class Class>
using RegisterStackedLstsq = RegisterStacked<LstsqDriver<T>, Class>;

template <class T, class Go>
bool try_sharing(const detail::LstsqProblem<T>& problem, const Card& card, const Go& go) {
  if (!try_register_tier<SharedLstsq, hopper::shared_lstsq<T>>(problem, card, go))
    return try_shared_blocks(problem, card, go);
  const SettleStatus<T> settle{problem.x, problem.residual_norms, problem.status};
  if (problem.b.columns > 1) go(settle, settle.launch());
  return true;
}

template <class T, class Go>
bool try_registers(const detail::LstsqProblem<T>& problem, const Card& card, const Go& go) {
  const auto plain = [&] {
    return try_least_work<RegisterLstsq, hopper::plain_lstsq<T>>(problem, card, go, Fit::loose,
                                                                 hopper::lstsq_work<T>);
  };
  const auto by_thread = [&] {
    return try_register_tier<ThreadLstsq, hopper::thread_lstsq<T>>(problem, card, go);
  };
  const View<const T> dense = problem.dense();
  const bool is_short =
      dense.columns > 2 && dense.rows <= hopper::most_rows_before_thin(dense.columns);
  return (is_short && (plain() || by_thread())) ||
         try_register_tier<ThinLstsq, hopper::thin_lstsq<T>>(problem, card, go) ||
         try_register_tier<ThinAdjointSolve, hopper::thin_adjoint_solve<T>>(problem, card, go) ||
         by_thread() || plain() ||
         try_register_tier<RegisterStackedLstsq, hopper::stacked_lstsq<T>>(problem, card, go);
}

template <class T, class Go>
void plan_whole(const detail::LstsqProblem<T>& problem, const Card& card, Kernel allowed,
                const Go& go) {
  if (allowed != Kernel::block && try_registers(problem, card, go)) return;
  if (problem.is_plain() && problem.a.rows <= detail::max_rows) {
    View<const T> with_b = problem.dense();
    ++with_b.columns;
    plan_panels<BlockLstsq>(problem, with_b, 1, card, go);
  } else {
    plan_stacked_block_tier<LstsqDriver<T>>(problem, card, go);
  }
}

/// If it pays, plans the kernels that take the matrices to short stacks, and puts those in their
/// place.
template <class T, class Go>
bool try_stacking(detail::LstsqProblem<T>& problem, const Card& card, const Go& go) {
  const bool is_gram = problem.form == detail::LstsqForm::gram;
  const View<const T> beside = columns_of(problem.b, 0, is_gram ? 0 : problem.b.columns);
  RowParts<T> parts(problem.a, beside, problem.status.batch, card);
  if (!parts.pay()) return false;
  parts.take_memory(go.kept);
  const detail::LstsqProblem<T> of_part{.call = problem.call,
                                        .form = problem.form,
                                        .a = parts.first_part(problem.a),
                                        .b = parts.first_part(beside),
                                        .ridges = {},
                                        .ridge_root = 0,
                                        .x = parts.first_triangle(),
                                        .residual_norms = {},
                                        .status = parts.statuses,
                                        .stops_at_triangle = true};
  plan_whole(of_part, parts.share_of(card), Kernel::automatic, go.in_parts(parts.count));
  go(parts, parts.launch());
  problem.a = parts.stack_of_a();
  if (!is_gram) problem.b = parts.stack_of_b();
  return true;
}

template <class T, class Go>
void plan_unshared(const detail::LstsqProblem<T>& problem, const Card& card, Kernel allowed,
                   const Go& go) {
  detail::LstsqProblem<T> rest = problem;
  bool is_stacked = false;
  while (allowed != Kernel::block && try_stacking(rest, card, go)) is_stacked = true;
  plan_whole(rest, card, allowed, go);
  if (is_stacked) plan_stacked_block_tier<LstsqDriver<T>>(problem, card, as_retry(go, card));
}

template <class T, class Go>
void plan(const detail::LstsqProblem<T>& problem, const Card& card, Kernel allowed, const Go& go) {
  if (allowed == Kernel::block || !try_sharing(problem, card, go)) {
    plan_unshared(problem, card, allowed, go);
    return;
  }
  // Sharing needs no workspace. But that must serve a smaller batch too, which may not share.
  std::size_t most = 0;
  const auto measure = [&](const auto& /*kernel*/, const Launch& launch) {
    most = max(most, launch.all_workspace_bytes());
  };
  plan_unshared(problem, card, allowed, Launcher<decltype(measure)>{measure, go.kept});
  go.kept.template take<std::byte>(most, memory_alignment);
}

}  // namespace covey::kernels
