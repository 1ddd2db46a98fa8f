// Both tiers' kernels for the stacked QR. An operation's `Driver` says what comes before and after:
//
//   Driver::right_hand_sides(problem)       how many there are
//   Driver::Panel(problem, lanes, columns)  the layout of so many at once, in `entries` of T
//   driver.start(group)                     starts to fetch one matrix's other inputs
//   driver.top()                            the top of the stack
//   driver.finish(group, largest)           uses the factors, and writes the results
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/primitives/gpu/panel_layout.h"
#include "kernels/primitives/gpu/stacked_qr_in_memory.h"
#include "kernels/primitives/gpu/stacked_qr_in_registers.h"
#include "kernels/runtime/cuda/staging.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/runtime/cuda/transfer.h"

namespace covey::kernels {

template <class Driver, class Class>
struct RegisterStacked {
  using T = typename Driver::Scalar;
  struct Scratch {
    ClassTile<T, Class> tile;
    alignas(T) std::byte factors[bytes_for<StackedFactors<T>>(Tile<T>{}, int{Class::columns})];
  };
  using Stage = Staging<T, Class, Scratch>;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = Class::threads == warp_size;

  static constexpr int widest_panel = min(Class::columns, 16);

  typename Driver::Problem problem;
  typename Driver::Panel panel{
      problem, Class::lanes,
      static_cast<int>(clamp<std::int64_t>(Driver::right_hand_sides(problem), 1, widest_panel))};

  /// Many right-hand sides want the threads of a whole block.
  bool fits() const {
    return problem.dense().rows <= Class::rows && problem.dense().columns <= Class::columns &&
           Driver::right_hand_sides(problem) <= 4 * widest_panel;
  }

  Launch launch() const {
    Launch launch = Stage::launch(problem.status.batch);
    launch.shared_bytes += sizeof(T) * panel.entries * Class::matrices;
    return launch;
  }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    const Subgroup<G> subgroup(group, Class::lanes);
    const View<const T> dense = problem.dense();
    Arena shared(context.shared);
    const Stage stage(shared, group.thread_rank(), context, dense.batch);
    Fragment<T, Class> a(group.thread_rank());
    const Tile<T> rows{stage.tile(), static_cast<int>(dense.rows), static_cast<int>(dense.columns),
                       a.leading};
    const auto f =
        scratch_at<StackedFactors<T>>(stage.scratch().factors, rows, int{Class::columns});
    T* const panels = shared.take<T>(panel.entries * Class::matrices);
    T* const own = panels + group.thread_rank() / Class::lanes * panel.entries;

    const std::int64_t matrix = min(stage.matrix(), dense.batch - 1);
    const Driver driver{problem, panel, f, own, matrix, stage.in_batch()};
    stage.pad(group, dense);
    driver.template start<Space::shared>(subgroup);
    stage.load(group, dense);
    a.load(stage.tile());
    const Magnitude largest = factor_stacked(subgroup, a, driver.top(), f);
    group.sync();  // The factors are whole before other threads read them.
    driver.template finish<Space::shared>(subgroup, largest);
  }
};

struct StackedLayout {
  int rows;
  int columns;
  int width;  ///< The lanes per column.
  int leading;
};

template <class Driver, Space Where>
struct BlockStacked {
  using T = typename Driver::Scalar;
  static constexpr int registers = 64;
  static constexpr bool one_warp = false;

  typename Driver::Problem problem;
  typename Driver::Panel panel;
  StackedLayout layout;

  struct Scratch {
    COVEY_HOST_DEVICE Scratch(Arena& arena, const StackedLayout& layout, int panel_entries)
        : factors(arena, take_tile<T>(arena, layout.rows, layout.columns, layout.leading),
                  layout.columns),
          panel(arena.take<T>(panel_entries)) {}

    StackedFactors<T> factors;
    T* panel;
  };

  std::size_t bytes() const { return bytes_for<Scratch>(layout, panel.entries); }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    const Subgroup<G> subgroup(group);
    const auto scratch = scratch_at<Scratch>(memory_of<Where>(context), layout, panel.entries);
    const StackedFactors<T> f = scratch.factors;
    for (std::int64_t matrix = context.block; matrix < problem.status.batch;
         matrix += context.blocks) {
      const Driver driver{problem, panel, f, scratch.panel, matrix, true};
      driver.template start<Where>(subgroup);
      fetch<Where>(group, problem.dense().slice(matrix, 1), tiles_of(f.tails));
      group.sync();  // The inputs have arrived before teams read their columns.
      const Magnitude largest = factor_stacked(group, layout.width, driver.top(), f);
      driver.template finish<Where>(subgroup, largest);
      group.sync();  // The factors have been read before the next matrix overwrites them.
    }
  }
};

template <class Driver, class Go>
void plan_stacked_block_tier(const typename Driver::Problem& problem, const Card& card,
                             const Go& go) {
  using T = typename Driver::Scalar;
  const auto rows = static_cast<int>(problem.dense().rows);
  const auto columns = static_cast<int>(problem.dense().columns);
  const int width = team_width(rows, columns, 16);
  const StackedLayout layout{rows, columns, width, leading_dimension<T>(rows, width)};
  const auto threads = [&](int panel) { return threads_for(width * std::max(columns, panel)); };
  const auto in_shared = [&](int panel) {
    return BlockStacked<Driver, Space::shared>{problem, {problem, threads(panel), panel}, layout};
  };

  // The panel of right-hand sides is as wide as fits, and narrow in the workspace.
  const auto wanted =
      static_cast<int>(std::clamp<std::int64_t>(Driver::right_hand_sides(problem), 1, 128));
  int panel = wanted;
  while (panel > 1 && in_shared(panel).bytes() > card.shared_bytes) panel /= 2;
  if (in_shared(panel).bytes() > card.shared_bytes)
    panel = std::min({wanted, std::max(columns, 1), 16});
  const auto kernel = in_shared(panel);
  plan_block_tier(kernel, BlockStacked<Driver, Space::workspace>{problem, kernel.panel, layout},
                  card, threads(panel), kernel.bytes(), go);
}

}  // namespace covey::kernels
