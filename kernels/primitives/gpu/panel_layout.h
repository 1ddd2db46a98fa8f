// The memory and the launch of a block-tier kernel that holds one matrix's QR, and takes other
// columns (of Q, or right-hand sides) a panel at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "covey/status.h"
#include "covey/view.h"
#include "kernels/math/scaling.h"
#include "kernels/runtime/cuda/planning.h"
#include "kernels/runtime/cuda/tile.h"

namespace covey::kernels {

template <class T>
struct PanelLayout {
  /// Enough for a held column and a reflector.
  static constexpr int registers = clamp<int>(12 * sizeof(T), 64, 128);

  int rows;
  int columns;
  int width;  ///< The lanes per column.
  int leading;
  int panel_columns;
  int own_bytes = 0;  ///< Room for a kernel's other scratch.
  /// Whether the panel and tau lie in shared memory, though the matrix lies in the workspace.
  bool panel_apart = false;
  Status retried = Status::ok;  ///< Unless it is `ok`, see `as_retry`.
};

template <class T>
struct PanelScratch {
  /// `shared` is used only if the panel lies `apart`.
  COVEY_HOST_DEVICE PanelScratch(Arena& arena, const PanelLayout<T>& layout,
                                 Arena* shared = nullptr, bool apart = false)
      : a(take_tile<T>(arena, layout.rows, layout.columns, layout.leading)) {
    const auto take_panel = [&](Arena& from) {
      panel = take_tile<T>(from, layout.rows, layout.panel_columns, layout.leading);
      tau = from.take<T>(layout.columns);
    };
    apart ? take_panel(*shared) : take_panel(arena);
    norms2 = arena.take<Real<T>>(layout.columns);
    order = arena.take<std::int32_t>(layout.columns);
    scalings = arena.take<Scaling<Real<T>>>(max(layout.columns, layout.panel_columns));
    own = arena.take<std::byte>(layout.own_bytes, layout.own_bytes > 0 ? 16 : 1);
  }

  template <Space Where>
  COVEY_DEVICE static PanelScratch of(const BlockContext& context, const PanelLayout<T>& layout) {
    Arena arena(memory_of<Where>(context));
    Arena shared(context.shared);
    const bool apart = Where == Space::workspace && layout.panel_apart;
    PanelScratch scratch(arena, layout, &shared, apart);
    scratch.buffer = {reinterpret_cast<T*>(context.shared), layout.rows,
                      apart ? layout.panel_columns : 0, layout.leading};
    return scratch;
  }

  Tile<T> a;
  Tile<T> panel{};
  /// The panel if it lies apart, and else no columns. The compiler knows that this one is in shared
  /// memory, which makes its loads quicker.
  Tile<T> buffer{};
  T* tau{};
  Real<T>* norms2{};  ///< This and the next are for pivoting.
  std::int32_t* order{};
  Scaling<Real<T>>* scalings{};
  std::byte* own{};
};

/// The lanes per column in the block tier: enough to give each `rows_per_lane`, and to fill a warp.
inline int team_width(int rows, int columns, int rows_per_lane) {
  const int filling = std::min(warp_size / ceil_power_of_two(columns), ceil_power_of_two(rows / 4));
  return std::clamp(ceil_power_of_two(ceil_div(rows, rows_per_lane)), std::max(filling, 1),
                    warp_size);
}

/// For a block-tier kernel that holds `a`, and takes `more_columns` a panel at a time.
template <template <class, Space> class BlockKernel, class Problem, class T, class Go>
void plan_panels(const Problem& problem, const View<const T>& a, std::int64_t more_columns,
                 const Card& card, const Go& go, std::size_t own_bytes = 0) {
  const auto rows = static_cast<int>(a.rows);
  const auto columns = static_cast<int>(a.columns);
  const auto layout_for = [&](int width) {
    return PanelLayout<T>{
        rows,
        columns,
        width,
        leading_dimension<T>(rows, width),
        static_cast<int>(std::min<std::int64_t>(more_columns, block_tier_threads / width)),
        static_cast<int>(own_bytes)};
  };

  PanelLayout<T> layout = layout_for(team_width(rows, columns, 32));
  const auto bytes = [&] { return bytes_for<PanelScratch<T>>(layout); };
  const int threads = threads_for(
      std::min(layout.width * std::max(columns, layout.panel_columns), block_tier_threads));
  while (bytes() > card.shared_bytes && layout.panel_columns > warp_size / layout.width) {
    layout.panel_columns = ceil_div(layout.panel_columns, 2);
  }
  if (bytes() <= card.shared_bytes) {
    go(BlockKernel<T, Space::shared>{problem, layout},
       block_launch(Space::shared, card, a.batch, threads, bytes()));
    return;
  }

  // One block has the multiprocessor to itself, and needs all the threads that it can get. A panel
  // in shared memory pays if it has enough columns to keep them busy.
  layout = layout_for(team_width(rows, columns, 8));
  const int room = (static_cast<int>(card.shared_bytes / sizeof(T)) - columns) / layout.leading;
  layout.panel_apart = room >= std::clamp(columns / 4, 1, 16);
  if (layout.panel_apart) layout.panel_columns = std::min(room, block_tier_threads / layout.width);
  Arena workspace;
  Arena shared;
  static_cast<void>(PanelScratch<T>(workspace, layout, &shared, layout.panel_apart));
  Launch launch =
      block_launch(Space::workspace, card, a.batch, block_tier_threads, workspace.used());
  launch.shared_bytes = shared.used();
  go(BlockKernel<T, Space::workspace>{problem, layout}, launch);
}

}  // namespace covey::kernels
