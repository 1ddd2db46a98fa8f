// Which QR kernel runs, and how.
#pragma once

#include "covey/executor.h"
#include "kernels/primitives/gpu/row_parts.h"
#include "kernels/qr/gpu/block_kernel.h"
#include "kernels/qr/gpu/elastic_kernel.h"
#include "kernels/qr/gpu/panel_kernel.h"
#include "kernels/qr/gpu/register_kernel.h"
#include "kernels/qr/gpu/short_kernel.h"
#include "kernels/qr/gpu/swept_kernel.h"
#include "kernels/qr/gpu/thin_kernel.h"
#include "kernels/qr/gpu/wide_kernel.h"
#include "kernels/runtime/cuda/planning.h"
#include "kernels/tuning/hopper/oblong_qr.h"
#include "kernels/tuning/hopper/panel_qr.h"
#include "kernels/tuning/hopper/qr.h"
#include "kernels/tuning/hopper/thin_qr.h"
#include "kernels/tuning/own_card.h"

namespace covey::kernels {

template <class T, class Go>
bool try_registers(const detail::QrProblem<T>& problem, const Card& card, const Go& go) {
  const auto whole = [&](Fit fit) {
    return try_least_work<RegisterQr, own_card::qr<T>, hopper::qr<T>>(problem, card, go, fit,
                                                                      hopper::qr_work);
  };
  const auto own_work = [](const TunedClass& /*tuned*/, const auto& kernel) {
    return kernel.work();
  };
  const auto in_panels = [&] {
    return try_least_work<PanelQr, own_card::panel_qr<T>, hopper::panel_qr<T>>(problem, card, go,
                                                                               Fit::any, own_work);
  };
  const bool prefers_panels =
      problem.status.batch >= hopper::least_panel_batch(card.multiprocessors) ||
      is_wide_for_square(problem.a);
  return try_register_tier<ThinQr, hopper::thin_qr<T>>(problem, card, go) ||
         try_register_tier<ShortQr, hopper::short_qr<T>>(problem, card, go) ||
         try_least_work<WideQr, hopper::wide_qr<T>>(problem, card, go, Fit::any, own_work) ||
         (prefers_panels && in_panels()) || whole(Fit::snug) ||
         try_register_tier<TallQr, hopper::tall_qr<T>>(problem, card, go) || whole(Fit::any) ||
         try_register_tier<PivotedQr, hopper::pivoted_qr<T>>(problem, card, go) || in_panels();
}

template <class T, class Go>
void plan_blocks(const detail::QrProblem<T>& problem, const Card& card, const Go& go,
                 bool is_retry = false) {
  plan_panels<BlockQr>(problem, rows_of(problem.a, 0, block_qr_rows(problem, card, is_retry)),
                       problem.q.columns, card, go);
}

/// If it pays, plans the kernels that take the matrices to short stacks, and puts those in their
/// place.
template <class T, class Go>
bool try_stacking(detail::QrProblem<T>& problem, const Card& card, const Go& go) {
  RowParts<T> parts(problem.a, {}, problem.status.batch, card);
  if (!problem.is_r_alone() || !parts.pay()) return false;
  parts.take_memory(go.kept);
  const detail::QrProblem<T> of_part{.call = problem.call,
                                     .a = parts.first_part(problem.a),
                                     .r = parts.first_triangle(),
                                     .status = parts.statuses};
  if (!try_registers(of_part, parts.share_of(card), go.in_parts(parts.count)))
    plan_blocks(of_part, parts.share_of(card), go.in_parts(parts.count));
  go(parts, parts.launch());
  problem.a = parts.stack_of_a();
  return true;
}

template <class T>
bool needs_sweeps(const detail::QrProblem<T>& problem, const Card& card, Kernel allowed) {
  const View<const T>& a = problem.a;
  if (problem.is_r_alone() || a.columns == 0 || problem.q.columns > a.columns) return false;
  return a.rows > detail::max_rows ||
         (allowed != Kernel::block && a.columns <= hopper::most_columns_to_sweep &&
          a.rows >= 2 * a.columns && a.rows * a.columns * sizeof(T) > card.shared_bytes);
}

template <class T, class Go>
void plan(const detail::QrProblem<T>& problem, const Card& card, Kernel allowed, const Go& go) {
  const bool is_automatic = allowed != Kernel::block;
  const bool may_split = is_automatic && problem.a.rows > detail::max_rows;
  if (needs_sweeps(problem, card, allowed)) {
    plan_sweeps(problem, card, may_split, go);
    return;
  }

  detail::QrProblem<T> rest = problem;
  bool is_stacked = false;
  while (is_automatic && try_stacking(rest, card, go)) is_stacked = true;
  bool may_overflow = false;
  const auto watch = [&](const auto& kernel, const Launch& launch) {
    if constexpr (requires { kernel.carries_unscaled(); }) may_overflow = kernel.carries_unscaled();
    go(kernel, launch);
  };
  if (!is_automatic || !try_registers(rest, card, watch)) plan_blocks(rest, card, go);
  if (!is_stacked && !may_overflow) return;
  const Status retried = is_stacked ? Status::non_finite : Status::overflow;
  plan_blocks(problem, card, as_retry(go, card, retried), /*is_retry=*/true);
}

}  // namespace covey::kernels
