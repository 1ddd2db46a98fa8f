// Statuses for kernels that spread one matrix's right-hand sides over many blocks. No block sees
// them all. So a flagged one leaves a mark in the first row of its x, which is otherwise finite,
// and one more kernel gathers those marks.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/math/scaling.h"
#include "kernels/math/status.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/runtime/cuda/transfer.h"

namespace covey::kernels {

/// The leading bits of a flag's mark. The five marks are +Inf, -Inf, +NaN, -NaN and a NaN with
/// another payload. They are built from bits, since the GPU's arithmetic would not keep a NaN's.
template <class R>
COVEY_DEVICE std::uint32_t bits_of_mark(Status flag) {
  if (flag == Status::not_converged) return magnitude(not_a_number<R>()) + 1;
  const bool is_nan = flag == Status::non_finite || flag == Status::not_positive_definite;
  const bool is_positive = flag == Status::non_finite || flag == Status::overflow;
  return (is_nan ? magnitude(not_a_number<R>()) : magnitude(Format<R>::infinity)) |
         (is_positive ? 0 : 1U << 31);
}

template <class R>
COVEY_DEVICE R mark_of(Status flag) {
  return from_leading_bits<R>(bits_of_mark<R>(flag));
}

template <class T>
struct SettleStatus {
  using R = Real<T>;
  static constexpr int registers = 32;
  static constexpr bool one_warp = false;

  View<T> x;
  View<R> residual_norms;  ///< It may be empty.
  View<Status> status;
  View<std::int32_t> ranks{};  ///< If there are any, a flagged matrix gets 0.
  int lanes = ceil_power_of_two(static_cast<int>(std::min<std::int64_t>(x.columns, max_threads)));
  int threads = lanes > warp_size ? lanes : 4 * warp_size;

  Launch launch() const {
    return {.blocks = ceil_div<std::int64_t>(status.batch * lanes, threads), .threads = threads};
  }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    const Subgroup<G> group(block, lanes);
    const std::int64_t matrix = (context.block * threads + block.thread_rank()) >> log2_of(lanes);
    const bool in_batch = matrix < status.batch;
    Verdict<> own;
    for (std::int64_t j = group.thread_rank(); in_batch && j < x.columns; j += lanes) {
      const auto flag_if_marked = [&, bits = leading_bits(real(x(matrix, 0, j)))](Status flag) {
        own.flag(bits == bits_of_mark<R>(flag), flag);
      };
      flag_if_marked(Status::non_finite);
      flag_if_marked(Status::not_positive_definite);
      flag_if_marked(Status::rank_deficient);
      flag_if_marked(Status::overflow);
      flag_if_marked(Status::not_converged);
    }
    const Verdict<> verdict{group.reduce(own.code, Max{})};
    if (!in_batch) return;
    if (group.thread_rank() == 0) status(matrix) = verdict.status();
    if (verdict.is_ok()) return;
    fill(group, ranks.slice(matrix, 1), 0);
    // A thread overwrites only the marks that it has read itself.
    fill(group, x.slice(matrix, 1).transposed(), not_a_number<T>());
    fill(group, residual_norms.slice(matrix, 1), not_a_number<R>());
  }
};

}  // namespace covey::kernels
