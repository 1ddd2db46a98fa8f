// Fills the card with a few very tall matrices, as a TSQR does. Each matrix is cut into parts, and
// an operation's own kernel takes every part to its triangle, all in one launch. The triangles are
// stacked under the matrix's first rows:
//
//   [head; A1; A2; ...]  ->  [head; R1; R2; ...]
//
// That multiplies A by a unitary matrix, so the short stack has the same R, pivots, solutions and
// residual norms. With the first n rows left as they are, R also keeps LAPACK's signs.
//
// The stack is at the caller's scale, which a triangle may not fit. Such a stack gets a NaN. The
// operation then retries every matrix that it found `non_finite`, whole, in the block tier.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "covey/detail/call.h"
#include "covey/status.h"
#include "kernels/math/views.h"
#include "kernels/runtime/arena.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/tuning/hopper/streaming.h"

namespace covey::kernels {

/// It is also the kernel that completes the stacks, once the triangles are in them.
template <class T>
struct RowParts {
  static constexpr int registers = 32;
  static constexpr bool one_warp = false;

  /// `b` has A's rows, or no columns. Its triangles have one more row, for the residual's norm.
  RowParts(const View<const T>& matrices, const View<const T>& beside, std::int64_t batch,
           const Card& card)
      : a(matrices), b(beside), triangle_rows(a.columns + (b.columns > 0 ? 1 : 0)) {
    if (a.rows <= detail::max_rows || a.columns == 0 || batch == 0) return;
    const std::int64_t columns = a.columns + b.columns;
    const std::int64_t wanted =
        std::min<std::int64_t>(hopper::parts_to_fill(card.multiprocessors, a.columns),
                               hopper::most_bytes_of_parts / (sizeof(T) * triangle_rows * columns));
    const std::int64_t rest = a.rows - a.columns;
    count = static_cast<int>(std::min<std::int64_t>(wanted / std::bit_ceil<std::uint64_t>(batch),
                                                    rest / hopper::least_part_rows(a.columns)));
    if (!pay()) return;
    part_rows = rest / count;
    const std::int64_t stack_rows = head_rows() + count * triangle_rows;
    stacks = {nullptr, batch, stack_rows, columns, stack_rows * columns, columns, 1};
    statuses = {nullptr, batch, count, 1, count, 1, 1};
  }

  bool pay() const { return count > 1; }

  void take_memory(Arena& arena) {
    stacks.data = arena.take<T>(stacks.batch * stacks.batch_stride, memory_alignment);
    statuses.data = arena.take<Status>(statuses.batch * count);
  }

  /// What the blocks of one part have of the card.
  Card share_of(Card card) const {
    card.multiprocessors = ceil_div(card.multiprocessors, count);
    return card;
  }

  // The first part's views. A kernel finds the others by `part_at`.
  View<const T> first_part(View<const T> view) const {
    return rows_of(view, head_rows(), part_rows).slice(0, stacks.batch);
  }
  View<T> first_triangle() const { return rows_of(stacks, head_rows(), triangle_rows); }

  View<const T> stack_of_a() const { return columns_of(stacks, 0, a.columns); }
  View<const T> stack_of_b() const { return columns_of(stacks, a.columns, b.columns); }

  Launch launch() const { return {.blocks = stacks.batch, .threads = 8 * warp_size}; }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    const std::int64_t matrix = context.block;
    bool is_flagged = false;
    for (int part = block.thread_rank(); part < count; part += block.size())
      is_flagged |= statuses(matrix, part) != Status::ok;
    const bool spoils = Subgroup<G>(block).any(is_flagged);
    for (std::int64_t i = block.thread_rank(); i < head_rows(); i += block.size()) {
      for (std::int64_t j = 0; j < a.columns; ++j)
        stacks(matrix, i, j) = spoils ? not_a_number<T>() : a(matrix, i, j);
      for (std::int64_t j = 0; j < b.columns; ++j)
        stacks(matrix, i, a.columns + j) = b(matrix, i, j);
    }
  }

  /// At least n. The head also has the rows that equal parts leave over.
  COVEY_HOST_DEVICE std::int64_t head_rows() const { return a.rows - count * part_rows; }

  View<const T> a;
  View<const T> b;
  std::int64_t triangle_rows;
  int count = 1;
  std::int64_t part_rows = 0;
  View<T> stacks{};
  View<Status> statuses{};  ///< A row for each part.
};

/// `go`, for a block-tier kernel that is to take only matrices that are flagged so far: those with
/// the status `retried`, and for QR any `overflow`. There are rarely any, so a few blocks look.
template <class Go>
auto as_retry(const Go& go, const Card& card, Status retried = Status::non_finite) {
  return [&go, &card, retried](auto kernel, Launch launch) {
    kernel.layout.retried = retried;
    launch.blocks = std::min<std::int64_t>(launch.blocks, card.multiprocessors);
    go(kernel, launch);
  };
}

}  // namespace covey::kernels
