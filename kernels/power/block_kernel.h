// Power iteration in the block tier: one block per matrix. As many rows as fit stay in shared
// memory; the others are read from the caller's memory, through the cache, at every step.
#pragma once

#include <cstddef>
#include <cstdint>

#include "covey/detail/power_problem.h"
#include "kernels/group/launch.h"
#include "kernels/group/tile.h"
#include "kernels/group/transfer.h"
#include "kernels/power/iteration.h"

namespace covey::kernels {

/// A block's memory holds x, z and the resident rows, each of them as a column of a tile.
template <class T>
struct PowerLayout {
  int n;
  int resident_rows;
  int leading;
  int resident_width;  ///< The lanes per row, for the resident rows.
  int streamed_width;  ///< The same for the others.

  std::size_t bytes() const { return sizeof(T) * (2 * n + resident_rows * leading); }
};

template <Group G, class T>
class BlockSystem {
 public:
  /// The first call must be `update`, whose barriers let the rows arrive before teams read them.
  COVEY_DEVICE BlockSystem(G group, const PowerLayout<T>& layout, T* memory, const View<const T>& a)
      : group_(group),
        layout_(layout),
        a_(a),
        x_(memory),
        z_(memory + layout.n),
        resident_{memory + 2 * layout.n, layout.n, layout.resident_rows, layout.leading} {
    View<const T> rows = a.transposed();
    rows.columns = layout.resident_rows;
    fetch<Home::shared>(group, rows, stack_of(resident_));
    for_each_own([&](int i) { x_[i] = z_[i] = 0; });
  }

  template <class V, class Step, class Combine>
  COVEY_DEVICE V fold_matrix(Step step, Combine combine) const {
    V so_far{};
    for_each_row([&](int, Share share, auto entry) {
      // A sum per row keeps the rounding error from growing with n squared.
      V of_row{};
      share.for_each_row(0, [&](int j) { of_row = step(of_row, entry(j)); });
      so_far = combine(so_far, of_row);
    });
    return reduce(group_, group_.size(), so_far, combine);
  }

  /// Each warp folds the whole vectors for itself, which is cheaper than a barrier.
  template <class V, class Step, class Combine>
  COVEY_DEVICE V fold(Step step, Combine combine) const {
    V so_far{};
    const Share share{group_.warp().rank(), warp_size, layout_.n};
    share.for_each_row(0, [&](int i) { so_far = step(so_far, i, x_[i], z_[i]); });
    return group_.warp().reduce(warp_size, so_far, combine);
  }

  /// A lane scales just the entries that it will read, so no barrier is needed.
  COVEY_DEVICE void scale_matrix(Real<T> factor) {
    factor_ = factor;
    for_each_column(
        group_, layout_.resident_width, layout_.n, resident_.columns, [&](int i, Share share) {
          share.for_each_row(0, [&](int j) { resident_(j, i) = resident_(j, i) * factor; });
        });
  }

  template <class Value>
  COVEY_DEVICE void update(Value value) {
    group_.sync();  // Every warp has finished reading x before it is overwritten.
    for_each_own([&](int i) { x_[i] = value(i, x_[i], z_[i]); });
    group_.sync();  // The new x is whole before any warp reads it.
  }

  COVEY_DEVICE void multiply() {
    for_each_row([&](int i, Share share, auto entry) {
      // A streamed row needs many bytes in flight.
      T dot = 0;
      in_batches<128 / sizeof(T)>(share.lane, share.width, share.end, entry,
                                  [&](int j, T a) { dot = add_product(dot, a, x_[j]); });
      dot = team_sum(group_, share.width, dot);
      if (share.leads()) z_[i] = dot;
    });
    group_.sync();  // z is whole before any warp reads it.
  }

  template <class Visit>
  COVEY_DEVICE void visit_once(Visit visit) const {
    for_each_own([&](int i) { visit(i, x_[i]); });
  }

 private:
  template <class Visit>
  COVEY_DEVICE void for_each_own(Visit visit) const {
    for (int i = group_.rank(); i < layout_.n; i += group_.size()) visit(i);
  }

  /// Calls `visit(i, share, entry)` for each row i, where `entry(j)` is a_ij.
  template <class Visit>
  COVEY_DEVICE void for_each_row(Visit visit) const {
    const int n = layout_.n;
    const int resident = resident_.columns;
    for_each_column(group_, layout_.streamed_width, n, n - resident, [&](int row, Share share) {
      const T* const entries = &a_(0, resident + row);
      visit(resident + row, share, [&](int j) { return entries[j * a_.column_stride] * factor_; });
    });
    for_each_column(group_, layout_.resident_width, n, resident, [&](int row, Share share) {
      visit(row, share, [&](int j) { return resident_(j, row); });
    });
  }

  G group_;
  PowerLayout<T> layout_;
  View<const T> a_;
  T* x_;
  T* z_;
  Tile<T> resident_;
  Real<T> factor_ = 1;
};

template <class T, Home Where, Stop When>
struct BlockPower {
  static constexpr int registers = 64;
  static constexpr bool one_warp = false;

  detail::PowerProblem<T> problem;
  PowerLayout<T> layout;

  template <Group G>
  COVEY_DEVICE void operator()(G group, const Place& place) const {
    PowerLayout<T> own = layout;
    if constexpr (Where == Home::workspace) own.resident_rows = 0;
    for (std::int64_t matrix = place.block; matrix < problem.a.batch; matrix += place.blocks) {
      BlockSystem<G, T> system(group, own, memory_at<Where, T>(place), problem.a.slice(matrix, 1));
      power_iteration<When>(group, system, problem, matrix, true);
      group.sync();  // Every warp has finished reading x before the next matrix clears it.
    }
  }
};

}  // namespace covey::kernels
