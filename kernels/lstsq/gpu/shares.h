// What the kernels have in common that spread one matrix's right-hand sides over many blocks, be
// those its own or those of a batch that shares it. Each block factors the matrix for itself.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/math/status.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/runtime/cuda/transfer.h"
#include "lib/operations/lstsq.h"

namespace covey::kernels {

/// A share is the right-hand sides that are solved at once: so many `columns` of so many
/// `matrices`.
struct Shares {
  template <class T>
  Shares(const detail::LstsqProblem<T>& problem, int most)
      : columns(static_cast<int>(std::clamp<std::int64_t>(problem.b.columns, 1, most))),
        matrices(problem.is_shared() ? static_cast<int>(std::clamp<std::int64_t>(
                                           problem.status.batch, 1, most / columns))
                                     : 1),
        factorisations(problem.is_shared() ? 1 : max<std::int64_t>(problem.status.batch, 1)),
        across(ceil_div<std::int64_t>(problem.b.columns, columns)),
        count(across *
              (problem.is_shared() ? ceil_div<std::int64_t>(problem.status.batch, matrices) : 1)) {}

  /// A share's first matrix, counted from the one that was factored, and its first column.
  COVEY_DEVICE std::int64_t first_matrix(std::int64_t share) const {
    return down(share) * matrices;
  }
  COVEY_DEVICE std::int64_t first_column(std::int64_t share) const {
    return (share - down(share) * across) * columns;
  }

  int columns;
  int matrices;
  std::int64_t factorisations;
  std::int64_t across;
  std::int64_t count;  ///< For each factorisation.

 private:
  COVEY_DEVICE std::int64_t down(std::int64_t share) const {
    return across == 1 ? share : share / across;
  }
};

/// No block sees all of a matrix's right-hand sides. So a flagged one leaves this in the first row
/// of its x, which is otherwise finite, and `SettleStatus` gathers those marks.
template <class R>
COVEY_DEVICE R mark_of(Status flag) {
  if (flag == Status::non_finite) return not_a_number<R>();
  return flag == Status::overflow ? Format<R>::infinity : -Format<R>::infinity;
}

template <class T>
struct SettleStatus {
  using R = Real<T>;
  static constexpr int registers = 32;
  static constexpr bool one_warp = false;

  detail::LstsqProblem<T> problem;
  int lanes =
      ceil_power_of_two(static_cast<int>(std::min<std::int64_t>(problem.b.columns, max_threads)));
  int threads = lanes > warp_size ? lanes : 4 * warp_size;

  Launch launch() const {
    return {.blocks = ceil_div<std::int64_t>(problem.a.batch * lanes, threads), .threads = threads};
  }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    const Subgroup<G> group(block, lanes);
    const std::int64_t matrix = (context.block * threads + block.thread_rank()) >> log2_of(lanes);
    const bool in_batch = matrix < problem.a.batch;
    Verdict<> own;
    for (std::int64_t j = group.thread_rank(); in_batch && j < problem.b.columns; j += lanes) {
      const R mark = real(problem.x(matrix, 0, j));
      own.flag(magnitude(mark) > magnitude(Format<R>::infinity), Status::non_finite);
      own.flag(mark == mark_of<R>(Status::overflow), Status::overflow);
      own.flag(mark == mark_of<R>(Status::rank_deficient), Status::rank_deficient);
    }
    const Verdict<> verdict{group.reduce(own.code, Max{})};
    if (!in_batch) return;
    if (group.thread_rank() == 0) problem.status(matrix) = verdict.status();
    if (verdict.is_ok()) return;
    // A thread overwrites only the marks that it has read itself.
    fill(group, problem.x.slice(matrix, 1).transposed(), not_a_number<T>());
    fill(group, problem.residual_norms.slice(matrix, 1), not_a_number<R>());
  }
};

}  // namespace covey::kernels
