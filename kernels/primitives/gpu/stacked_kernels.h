// Both tiers' kernels for the stacked QR. An operation's `Driver` has its steps:
//
//   right_hand_sides(problem)   how many there are
//   shape(problem, most)        its columns, with at most so many right-hand sides at a time
//   streams(problem)            whether it can forget a panel of rows once that is folded
//   solve(problem, work)        solves one matrix, and writes its results
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "kernels/primitives/gpu/panel_layout.h"
#include "kernels/primitives/gpu/stacked_qr_in_memory.h"
#include "kernels/primitives/gpu/stacked_qr_in_registers.h"
#include "kernels/runtime/cuda/elastic_staging.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/runtime/cuda/transfer.h"

namespace covey::kernels {

/// What a tier gives a driver. The whole `block` moves its matrices, and a `group` solves one.
template <Space Where, Group G, class T, class Stage, class Folder>
struct StackedWork {
  static constexpr Space space = Where;
  static constexpr int most_columns = Folder::most_columns;
  static constexpr bool is_elastic = std::same_as<Stage, ElasticStaging<T>>;

  G block;
  Subgroup<G> group;
  const Stage& stage;
  const StackedShape& shape;
  const StackedFactors<T>& f;
  Folder folder;
  int part = 0;  ///< See `BlockContext::part`.

  /// `to` lies in this thread's own scratch.
  COVEY_DEVICE void start_fetch(const View<const T>& from, T* to, int leading) const {
    if (is_elastic && from.columns == 1) {
      for_each_of_vector(group, from, stage.matrix(), to,
                         [&](const T& global, T& local) { group.fetch(local, global); });
    } else {
      kernels::start_fetch<Where>(block, stage.part_of(from), stage.tiles(to, leading));
    }
  }

  COVEY_DEVICE void store(T* from, int leading, const View<T>& to) const {
    if (!is_elastic || to.columns > 1) {
      kernels::store(block, stage.tiles(from, leading), stage.part_of(to));
    } else if (to.columns == 1 && stage.in_batch()) {
      for_each_of_vector(group, to, stage.matrix(), from,
                         [](T& global, const T& local) { global = local; });
    }
  }

  /// Starts to fetch a panel's rows of `from`, to the tile's columns from j on.
  COVEY_DEVICE void start_panel(const View<const T>& from, int panel, int j = 0) const {
    start_fetch(shape.panel_of(part_at(from, part), panel), f.dense.column(j), f.dense.leading);
  }
};

template <class Driver, class Class>
struct RegisterStacked {
  using T = typename Driver::Scalar;
  using Frag = Fragment<T, Class>;
  using Grid = ElasticGrid<T, Class>;
  static_assert(Class::columns <= warp_size ||
                    Class::least_row_lanes * Class::column_lanes >= warp_size,
                "a whole warp substitutes with a triangle of more than 32 columns");
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = Class::threads == warp_size;

  typename Driver::Problem problem;
  int width;
  StackedShape shape = shape_for(width * Frag::row_slots);
  Grid grid{width, bytes_for<StackedFactors<T>>(shape)};

  StackedShape shape_for(int rows) const {
    StackedShape whole = Driver::shape(problem, max(Class::columns, 16));
    const bool are_dense = whole.has_dense_right_hand_sides;
    if (are_dense && Driver::streams(problem) &&
        whole.columns + Driver::right_hand_sides(problem) <= Class::columns + 1)
      whole.riders = static_cast<int>(Driver::right_hand_sides(problem));
    whole.keeps_reflectors = are_dense && whole.riders == 0;
    whole.runs_ahead = !whole.keeps_reflectors && problem.dense().rows > rows;
    return whole.in_panels(problem.dense().rows, rows, Frag::leading_for(rows / Frag::row_slots));
  }

  /// A class with one column in each lane pays only where the right-hand sides outnumber its
  /// columns.
  static bool suits(const typename Driver::Problem& given) {
    return 0 < given.dense().columns && given.dense().columns <= Class::columns &&
           (Frag::column_slots > 1 || Driver::right_hand_sides(given) > Class::columns);
  }

  /// A class of very few rows is only for so few.
  bool fits() const {
    return shape.panels == 1 || (Frag::row_slots >= 4 && Driver::streams(problem));
  }

  double passes() const {
    return shape.panels *
           (shape.keeps_reflectors && shape.panels > 1 ? hopper::later_right_hand_sides : 1);
  }

  Launch launch() const { return grid.launch(problem.status.batch); }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    using Folder = RegisterFolder<G, T, Class>;
    const Subgroup<G> group(block, Class::is_elastic ? grid.lanes() : Class::lanes);
    const ElasticStaging<T> stage(grid, block.thread_rank(), context, problem.status.batch);
    const auto f = scratch_at<StackedFactors<T>>(stage.scratch(), shape);
    Driver::solve(problem, StackedWork<Space::shared, G, T, ElasticStaging<T>, Folder>{
                               block, group, stage, shape, f, {group, f, width}, context.part});
  }
};

template <class Driver, Space Where>
struct BlockStacked {
  using T = typename Driver::Scalar;
  static constexpr int registers = 64;
  static constexpr bool one_warp = false;

  struct Layout {
    StackedShape shape;
    int width;                    ///< The lanes per column.
    Status retried = Status::ok;  ///< Unless it is `ok`, see `as_retry`.
  };

  /// `ElasticStaging`, for a block with one matrix.
  struct Stage {
    std::int64_t number;

    COVEY_DEVICE std::int64_t matrix() const { return number; }
    COVEY_DEVICE static bool in_batch() { return true; }
    COVEY_DEVICE static Tiles<T> tiles(T* own, int leading) { return {own, leading}; }
    template <class U>
    COVEY_DEVICE View<U> part_of(const View<U>& view) const {
      return view.slice(number, 1);
    }
  };

  typename Driver::Problem problem;
  Layout layout;

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    const Subgroup<G> group(block);
    const auto f = scratch_at<StackedFactors<T>>(memory_of<Where>(context), layout.shape);
    for (Stage stage{context.block}; stage.number < problem.status.batch;
         stage.number += context.blocks) {
      if (layout.retried != Status::ok && problem.status(stage.number) != layout.retried) continue;
      Driver::solve(
          problem,
          StackedWork<Where, G, T, Stage, MemoryFolder<G, T>>{
              block, group, stage, layout.shape, f, {group, f, layout.width}, context.part});
      block.sync();  // The factors have been read before the next matrix overwrites them.
    }
  }
};

/// The block tier's panels.
template <class Driver>
StackedShape block_shape(const typename Driver::Problem& problem, const Card& card) {
  using T = typename Driver::Scalar;
  const auto all_rows = static_cast<int>(problem.dense().rows);
  const auto columns = static_cast<int>(problem.dense().columns);
  const auto shape_for = [&](int most_rows, int right_hand_sides) {
    const int rows = ceil_div(all_rows, max(ceil_div(all_rows, most_rows), 1));
    return Driver::shape(problem, right_hand_sides)
        .in_panels(all_rows, rows, leading_dimension<T>(rows, team_width(rows, columns, 16)));
  };
  const auto bytes = [](const StackedShape& shape) { return bytes_for<StackedFactors<T>>(shape); };

  // Shared memory is worth shorter panels and fewer right-hand sides at a time, within reason.
  constexpr int most_rows = 1024;
  const int least_rows = Driver::streams(problem) ? 32 : most_rows;
  for (int rows = most_rows; rows >= least_rows; rows /= 2) {
    for (int count = 128; count >= (rows > least_rows ? 16 : 1); count /= 2) {
      if (bytes(shape_for(rows, count)) <= card.shared_bytes) return shape_for(rows, count);
    }
  }
  return shape_for(most_rows, 16);
}

template <class Driver, class Go>
void plan_stacked_block_tier(const typename Driver::Problem& problem, const Card& card,
                             const Go& go) {
  const StackedShape shape = block_shape<Driver>(problem, card);
  const int width = team_width(shape.panel_rows, shape.columns, 16);
  plan_block_tier(BlockStacked<Driver, Space::shared>{problem, {shape, width}},
                  BlockStacked<Driver, Space::workspace>{problem, {shape, width}}, card,
                  threads_for(width * std::max(shape.columns, shape.right_hand_sides)),
                  bytes_for<StackedFactors<typename Driver::Scalar>>(shape), go);
}

}  // namespace covey::kernels
