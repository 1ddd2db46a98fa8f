// Which kernel solves a square system, and how many blocks share its right-hand sides.
#pragma once

#include <algorithm>
#include <cstdint>

#include "covey/executor.h"
#include "kernels/primitives/gpu/column_shares.h"
#include "kernels/runtime/cuda/launcher.h"
#include "kernels/runtime/cuda/planning.h"
#include "kernels/solve/gpu/block_cholesky.h"
#include "kernels/solve/gpu/block_general.h"
#include "kernels/solve/gpu/register_cholesky.h"
#include "kernels/solve/gpu/register_general.h"
#include "kernels/tuning/hopper/solve.h"
#include "kernels/tuning/hopper/streaming.h"
#include "kernels/tuning/own_card.h"

namespace covey::kernels {

/// A matrix with no rows needs no factors. Its determinant is 1.
template <class T>
struct SolveEmpty {
  static constexpr int registers = 32;
  static constexpr bool one_warp = false;
  static constexpr int threads = 4 * warp_size;

  detail::SolveProblem<T> problem;

  Launch launch() const { return {ceil_div<std::int64_t>(problem.status.batch, threads), threads}; }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    const std::int64_t matrix = context.block * threads + block.thread_rank();
    if (matrix >= problem.status.batch) return;
    problem.status(matrix) = Status::ok;
    if (problem.x.rows > 0) problem.x(matrix) = 1;
    if (problem.logarithms.rows > 0) problem.logarithms(matrix) = 0;
  }
};

template <class T, class Go>
void plan_kernel(const SharedOutProblem<T>& problem, const Card& card, Kernel allowed,
                 const Go& go) {
  if (allowed != Kernel::block &&
      (try_register_tier<RegisterSolve, own_card::solve<T>, hopper::solve<T>>(problem, card, go) ||
       try_register_tier<RegisterCholesky, own_card::cholesky<T>, hopper::cholesky<T>>(problem,
                                                                                       card, go)))
    return;
  const auto n = static_cast<int>(problem.a.rows);
  const auto columns =
      static_cast<int>(std::clamp<std::int64_t>(problem.right_hand_sides(), 1, block_tier_threads));
  if (problem.is_general()) {
    plan_panels<BlockSolve>(problem, problem.a, columns, card, go,
                            bytes_for<GeneralScratch<T>>(n, columns));
  } else {
    plan_panels<BlockCholesky>(problem, problem.a, columns, card, go,
                               bytes_for<TriangleScratch<T>>(n));
  }
}

/// A batch that shares its matrix, with one right-hand side each, is one matrix with many.
template <class T>
detail::SolveProblem<T> as_one_if_shared(detail::SolveProblem<T> problem) {
  const bool shares = problem.a.batch_stride == 0 && problem.loading.of_each.batch_stride == 0;
  if (!shares || problem.b.columns != 1 || problem.a.batch < hopper::least_shared_columns)
    return problem;
  const auto side_by_side = [](auto& view) {
    view = {view.data, 1, view.rows, view.batch, 0, view.row_stride, view.batch_stride};
  };
  side_by_side(problem.b);
  side_by_side(problem.x);
  problem.a.batch = problem.status.batch = 1;
  return problem;
}

template <class T, class Go>
void plan(const detail::SolveProblem<T>& given, const Card& card, Kernel allowed, const Go& go) {
  if (given.a.rows == 0) return go(SolveEmpty<T>{given}, SolveEmpty<T>{given}.launch());
  SharedOutProblem<T> problem{as_one_if_shared(given)};
  if (problem.b.columns < hopper::least_shared_columns)
    return plan_kernel(problem, card, allowed, go);

  plan_kernel(problem, card, allowed, [&](auto kernel, const Launch& launch) {
    const auto shares = ColumnShares::of(launch, problem.b.columns,
                                         hopper::least_share(problem.a.rows), card, go.kept);
    kernel.problem.share = shares.each;
    go.in_parts(shares.parts)(kernel, launch);
  });
  const SettleStatus<T> settle{given.x, {}, given.status};
  go(settle, settle.launch());
}

}  // namespace covey::kernels
