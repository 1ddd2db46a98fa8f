// Which SVD kernel runs, and how.
#pragma once

#include <algorithm>

#include "covey/executor.h"
#include "kernels/primitives/gpu/column_shares.h"
#include "kernels/primitives/gpu/panel_layout.h"
#include "kernels/runtime/cuda/planning.h"
#include "kernels/runtime/cuda/warps_abreast.h"
#include "kernels/svd/gpu/block_kernel.h"
#include "kernels/svd/gpu/register_kernel.h"
#include "kernels/svd/gpu/streamed_kernel.h"
#include "kernels/svd/gpu/thread_kernel.h"
#include "kernels/tuning/hopper/svd.h"
#include "kernels/tuning/own_card.h"
#include "lib/operations/svd.h"

namespace covey::kernels {

template <class T, class Go>
void plan_block_svd(const detail::SvdProblem<T>& problem, const Card& card, const Go& go) {
  const auto m = static_cast<int>(problem.a.rows);
  const auto n = static_cast<int>(problem.a.columns);
  const int width = team_width(m, n, 16);
  const int panel_columns = problem.is_completed() ? std::min(m - n, hopper::svd_panel_columns) : 0;
  const BlockSvdLayout<T> layout{
      m, n, width, leading_dimension<T>(m, width), problem.pairs() > 0 ? n : 0, panel_columns};
  const int threads = threads_for(std::min(std::max(width * n, m / 4), block_tier_threads));
  plan_block_tier(BlockSvd<T, Space::shared>{problem, layout},
                  BlockSvd<T, Space::workspace>{problem, layout}, card, threads,
                  bytes_for<BlockSvdScratch<T>>(layout), go);
}

template <class T, class Go>
void plan_kernel(const detail::SvdProblem<T>& problem, const Card& card, Kernel allowed,
                 const Go& go) {
  const auto abreast = with_warps_abreast(go, card, hopper::svd_warps_abreast);
  if (allowed != Kernel::block &&
      (try_register_tier<ThreadValues, hopper::values_thread_svd<T>>(problem, card, go) ||
       try_register_tier<ThreadFactors, hopper::thread_svd<T>>(problem, card, go) ||
       try_register_tier<RegisterValues, hopper::values_svd<T>>(problem, card, abreast) ||
       try_register_tier<RegisterSvd, own_card::svd<T>, hopper::svd<T>>(problem, card, abreast) ||
       try_register_tier<StreamedSvd, hopper::streamed_svd<T>>(problem, card, go)))
    return;
  plan_block_svd(problem, card, go);
}

template <class T, class Go>
void plan(const detail::SvdProblem<T>& given, const Card& card, Kernel allowed, const Go& go) {
  if (given.b.columns <= hopper::least_svd_share || given.a.columns == 0)
    return plan_kernel(given, card, allowed, go);
  ColumnShares shares{};
  plan_kernel(given, card, allowed, [&](const auto& /*kernel*/, const Launch& launch) {
    shares = ColumnShares::of(launch, given.b.columns, hopper::least_svd_share, card, go.kept);
  });
  if (shares.parts == 1) return plan_kernel(given, card, allowed, go);
  detail::SvdProblem<T> problem = given;
  problem.share = shares.each;
  plan_kernel(problem, card, allowed, go.in_parts(shares.parts));
  const SettleStatus<T> settle{given.x, given.residual_norms, given.status, given.ranks};
  go(settle, settle.launch());
}

}  // namespace covey::kernels
