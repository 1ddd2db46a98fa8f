// The launch of a thin kernel, and the team of lanes that holds one of its matrices. A team may be
// one lane, or several warps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "covey/view.h"
#include "kernels/runtime/arena.h"
#include "kernels/runtime/cuda/group.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/tuning/hopper/elastic.h"

namespace covey::kernels {

template <class T, class Class>
struct ThinGrid {
  /// Light blocks of one warp would end faster than the card can start them.
  static constexpr int least_threads = (Class::registers > 96 ? 2 : 4) * warp_size;
  static constexpr int most_warps = max(Class::row_lanes, least_threads) / warp_size;
  /// A value for each column, from each warp. Two such mailboxes take turns.
  static constexpr int mailbox_cells = Class::row_lanes > warp_size
                                           ? (Class::columns + 1) * most_warps
                                           : 0;

  COVEY_HOST_DEVICE int lanes() const { return Class::is_elastic ? width : Class::row_lanes; }
  COVEY_HOST_DEVICE int threads() const {
    return Class::row_lanes > least_threads ? max(width, +least_threads) : least_threads;
  }
  int matrices() const { return threads() / width; }

  /// In the unit of `hopper::elastic_time`.
  double passes(int panels) const { return panels * hopper::thin_pass(width, sizeof(T), panels); }

  /// The kernel takes `more_bytes` of shared memory, after the team has taken its own.
  Launch launch(std::int64_t batch, std::size_t more_bytes = 0) const {
    return {.blocks = ceil_div<std::int64_t>(batch, matrices()),
            .threads = threads(),
            .shared_bytes = 2 * mailbox_cells * sizeof(T) + more_bytes};
  }

  int width;
};

/// Below, `for_each_value(visit)` calls `visit` on each of a few variables, up to a T in size. The
/// whole block calls `reduce` and `broadcast`.
template <Group G, class T, class Class>
class ThinTeam {
  using Grid = ThinGrid<T, Class>;

 public:
  COVEY_DEVICE ThinTeam(G block, const Grid& grid, Arena& shared, std::int64_t number,
                        std::int64_t batch)
      : block_(block),
        width_(grid.lanes()),
        threads_(grid.threads()),
        own_(block.thread_rank() >> log2_of(width_)),
        first_(number * (threads_ >> log2_of(width_))),
        count_(static_cast<int>(min<std::int64_t>(threads_ >> log2_of(width_), batch - first_))),
        mailboxes_(shared.take<T>(2 * Grid::mailbox_cells)) {}

  COVEY_DEVICE G block() const { return block_; }
  COVEY_DEVICE int threads() const { return threads_; }
  COVEY_DEVICE int width() const { return width_; }
  COVEY_DEVICE int lane() const { return block_.thread_rank() & (width_ - 1); }

  /// Teams past the batch's end keep in lockstep. They get the last matrix's number, and write no
  /// result.
  COVEY_DEVICE std::int64_t matrix() const { return first_ + place(); }
  COVEY_DEVICE bool in_batch() const { return own_ < count_; }
  /// The index of this team's matrix within the block.
  COVEY_DEVICE int place() const { return min(own_, count_ - 1); }

  /// The whole block's part of a view.
  template <class U>
  COVEY_DEVICE View<U> part_of(const View<U>& view) const {
    return view.slice(first_, count_);
  }

  /// This team's matrix of a view. Past the batch's end it has no rows.
  template <class U>
  COVEY_DEVICE View<U> own(const View<U>& view) const {
    View<U> one = view.slice(matrix(), 1);
    one.rows = in_batch() ? one.rows : 0;
    return one;
  }

  template <class Combine, class ForEachValue>
  COVEY_DEVICE void reduce(Combine combine, ForEachValue for_each_value) {
    constexpr int least = min(Class::least_row_lanes, warp_size);
    for_each_value([&](auto& own) { own = block_.warp().reduce(least, own, combine); });
    if constexpr (Class::is_elastic) butterfly(least, lanes_in_warp(), combine, for_each_value);
    if (!spans_warps()) return;
    const int warps = width_ / warp_size;
    take_from_warp(lane() & (warps - 1), for_each_value);
    butterfly(1, warps, combine, for_each_value);
  }

  template <class V, class Combine>
  COVEY_DEVICE V reduced(V value, Combine combine) {
    reduce(combine, [&](auto visit) { visit(value); });
    return value;
  }

  /// Gives every lane the values of the team's lane `from`, which lies in its first warp.
  template <class ForEachValue>
  COVEY_DEVICE void broadcast(int from, ForEachValue for_each_value) {
    if constexpr (Class::row_lanes > 1) {
      const int source = (block_.warp().thread_rank() & -width_) + from;
      for_each_value([&](auto& own) { own = block_.warp().broadcast(warp_size, own, source); });
    }
    if (spans_warps()) take_from_warp(0, for_each_value);
  }

 private:
  COVEY_DEVICE bool spans_warps() const {
    return Class::row_lanes > warp_size && width_ > warp_size;
  }
  COVEY_DEVICE int lanes_in_warp() const { return spans_warps() ? warp_size : width_; }

  template <class Combine, class ForEachValue>
  COVEY_DEVICE void butterfly(int first, int end, Combine combine,
                              ForEachValue for_each_value) const {
    COVEY_UNROLL_BY(1)
    for (int distance = first; distance < end; distance *= 2)
      for_each_value([&](auto& own) { own = combine(own, block_.warp().swap(own, distance)); });
  }

  /// Replaces values that each warp's lanes agree on with those of the team's warp `from`.
  template <class ForEachValue>
  COVEY_DEVICE void take_from_warp(int from, ForEachValue for_each_value) {
    T* const mailbox = mailboxes_ + (turn_ ^= 1) * Grid::mailbox_cells;
    const auto for_each_cell = [&](int warp, auto visit) {
      T* cell = mailbox + warp;
      for_each_value([&](auto& own) {
        static_assert(sizeof(own) <= sizeof(T));
        visit(own, *reinterpret_cast<std::remove_reference_t<decltype(own)>*>(cell));
        cell += Grid::most_warps;
      });
    };
    if (block_.warp().thread_rank() == 0)
      for_each_cell(block_.thread_rank() / warp_size, [](auto& own, auto& cell) { cell = own; });
    block_.sync();  // Every warp has posted its values before any reads them.
    for_each_cell((block_.thread_rank() - lane()) / warp_size + from,
                  [](auto& own, auto& cell) { own = cell; });
  }

  G block_;
  int width_;
  int threads_;
  int own_;
  std::int64_t first_;
  int count_;
  T* mailboxes_;
  int turn_ = 0;
};

}  // namespace covey::kernels
