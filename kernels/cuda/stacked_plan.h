// What the plans of the operations on the stacked QR share. Their size classes are QR's.
#pragma once

#include "covey/executor.h"
#include "kernels/cuda/qr_plan.h"
#include "kernels/stacked/kernels.h"

namespace covey::kernels {

template <class Job, class Go>
void plan_stacked_block_tier(const typename Job::Problem& problem, const Card& card, const Go& go) {
  using T = typename Job::Scalar;
  const auto rows = static_cast<int>(Job::dense(problem).rows);
  const auto columns = static_cast<int>(Job::dense(problem).columns);
  const int width = team_width(rows);
  const int threads = threads_for(width * columns);
  const typename Job::Scratch scratch(problem, threads);
  const StackedLayout layout{rows, columns, width, leading_dimension<T>(rows, width)};
  const BlockStacked<Job, Home::shared> in_shared{problem, scratch, layout};
  go_where_it_fits(in_shared, BlockStacked<Job, Home::workspace>{problem, scratch, layout}, card,
                   threads, in_shared.bytes(), go);
}

}  // namespace covey::kernels
