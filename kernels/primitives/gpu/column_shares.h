// Few matrices with very many right-hand sides. Each of several blocks then factors a matrix for
// itself, and takes a share of them. `settle_status.h` gathers their statuses.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/primitives/gpu/settle_status.h"
#include "kernels/runtime/arena.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/tuning/hopper/streaming.h"

namespace covey::kernels {

/// The right-hand sides that one block takes.
struct ColumnRange {
  std::int64_t begin;
  std::int64_t end;

  /// A `share` of 0 stands for all the `columns`. See `BlockContext::part`.
  COVEY_DEVICE static ColumnRange of(std::int64_t columns, std::int64_t share, int part) {
    return {part * share, share > 0 ? min((part + 1) * share, columns) : columns};
  }
};

struct ColumnShares {
  std::int64_t each;
  int parts;

  /// For a kernel that would take all the `columns` in this `launch`. The workspace must serve a
  /// smaller batch too, so it takes from `kept` what a full card's would have more.
  static ColumnShares of(const Launch& launch, std::int64_t columns, std::int64_t least,
                         const Card& card, Arena& kept) {
    const bool has_workspace = launch.workspace_bytes > 0;
    const std::int64_t most_blocks =
        has_workspace ? card.multiprocessors
                      : hopper::blocks_to_solve(card.multiprocessors, launch.threads);
    const std::int64_t most_parts =
        std::max<std::int64_t>(most_blocks / std::max<std::int64_t>(launch.blocks, 1), 1);
    const std::int64_t each =
        std::max(round_up<std::int64_t>(ceil_div(columns, most_parts), 64), least);
    const auto parts = static_cast<int>(ceil_div(columns, each));
    if (has_workspace)
      kept.take<std::byte>((most_blocks - parts * launch.blocks) * launch.workspace_bytes);
    return {each, parts};
  }
};

}  // namespace covey::kernels
