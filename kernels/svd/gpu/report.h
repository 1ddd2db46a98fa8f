// How a matrix's threads end their work.
#pragma once

#include <cstdint>

#include "kernels/primitives/gpu/column_shares.h"
#include "lib/operations/svd.h"

namespace covey::kernels {

/// Writes a matrix's status and rank, and NaN over its other results if it is flagged. With only a
/// share of the right-hand sides, it leaves the marks of `settle_status.h` instead.
template <Group G, class T>
COVEY_DEVICE void report(G group, const detail::SvdProblem<T>& problem, std::int64_t matrix,
                         int part, Status status, int rank) {
  if (group.thread_rank() == 0 && part == 0) {
    problem.status(matrix) = status;
    if (problem.ranks.rows > 0) problem.ranks(matrix) = status == Status::ok ? rank : 0;
  }
  if (status == Status::ok) [[likely]]
    return;
  if (problem.share > 0) {
    const View<T> own = columns_of(problem.x.slice(matrix, 1), part * problem.share, problem.share);
    return fill(group, rows_of(own, 0, 1), T(mark_of<Real<T>>(status)));
  }
  fill(group, problem.long_result.slice(matrix, 1), not_a_number<T>());
  fill(group, problem.short_result.slice(matrix, 1), not_a_number<T>());
  fill(group, problem.x.slice(matrix, 1), not_a_number<T>());
  fill(group, problem.values.slice(matrix, 1), not_a_number<Real<T>>());
  fill(group, problem.residual_norms.slice(matrix, 1), not_a_number<Real<T>>());
}

}  // namespace covey::kernels
