// Power iteration in the block tier: one block per matrix. As many rows as fit stay in shared
// memory; the others are read from the caller's memory, through the cache, at every step.
#pragma once

#include <cstdint>

#include "kernels/power/gpu/driver.h"
#include "kernels/primitives/gpu/product.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/runtime/cuda/transfer.h"
#include "lib/operations/power.h"

namespace covey::kernels {

template <class T>
struct PowerLayout {
  int n;
  int resident_rows;
  int leading;
  int resident_width;  ///< The lanes per row, for the resident rows.
  int streamed_width;  ///< The same for the others.
};

template <class T>
struct PowerScratch {
  COVEY_HOST_DEVICE constexpr PowerScratch(Arena& arena, const PowerLayout<T>& layout)
      : vectors(arena.take<T>(2 * layout.n)),
        resident(take_tile<T>(arena, layout.n, layout.resident_rows, layout.leading)) {}

  /// x, then z. Separate arrays cost a register, and ptxas then keeps fewer loads in flight.
  T* vectors;
  Tile<T> resident;  ///< Each resident row of A is a column of this.
};

template <Group G, class T>
class BlockSystem {
 public:
  /// The first call must be `update`, whose barriers let the rows arrive before teams read them.
  COVEY_DEVICE BlockSystem(G group, const PowerLayout<T>& layout, const PowerScratch<T>& scratch,
                           const View<const T>& a)
      : group_(group),
        layout_(layout),
        a_(a),
        x_(scratch.vectors),
        z_(scratch.vectors + layout.n),
        resident_(scratch.resident) {
    View<const T> rows = a.transposed();
    rows.columns = layout.resident_rows;
    fetch<Space::shared>(group, rows, tiles_of(resident_));
    for_each_own([&](int i) { x_[i] = z_[i] = 0; });
  }

  template <class V, class Step, class Combine>
  COVEY_DEVICE V fold_matrix(Step step, Combine combine) const {
    V so_far{};
    for_each_row([&](int, RowRange range, auto entry) {
      // A sum per row keeps the rounding error from growing with n squared.
      V of_row{};
      range.for_each_row(0, [&](int j) { of_row = step(of_row, entry(j)); });
      so_far = combine(so_far, of_row);
    });
    return reduce(group_, group_.size(), so_far, combine);
  }

  /// Each warp folds the whole vectors for itself, which is cheaper than a barrier.
  template <class V, class Step, class Combine>
  COVEY_DEVICE V fold(Step step, Combine combine) const {
    V so_far{};
    const RowRange range{group_.warp().thread_rank(), warp_size, layout_.n};
    range.for_each_row(0, [&](int i) { so_far = step(so_far, i, x_[i], z_[i]); });
    return group_.warp().reduce(warp_size, so_far, combine);
  }

  /// A lane scales just the entries that it will read, so no barrier is needed.
  COVEY_DEVICE void scale_matrix(Real<T> factor) {
    factor_ = factor;
    for_each_column(
        group_, layout_.resident_width, layout_.n, resident_.columns, [&](int i, RowRange range) {
          range.for_each_row(0, [&](int j) { resident_(j, i) = resident_(j, i) * factor; });
        });
  }

  template <class Value>
  COVEY_DEVICE void update(Value value) {
    group_.sync();  // Every warp has finished reading x before it is overwritten.
    for_each_own([&](int i) { x_[i] = value(i, x_[i], z_[i]); });
    group_.sync();  // The new x is whole before any warp reads it.
  }

  COVEY_DEVICE void multiply() {
    // The streamed rows of all blocks may outgrow the L2 cache. So each step begins with the half
    // that the last one ended with. The sum of the two is the same either way.
    const int half = layout_.n / 2;
    for_each_streamed_row([&](int i, RowRange range, auto entry) {
      T dot = 0;
      COVEY_UNROLL_BY(1)
      for (int turn = 0; turn < 2; ++turn) {
        const bool is_left = (turn == 0) == starts_left_;
        const RowRange part{range.lane, range.width, is_left ? min(half, range.end) : range.end};
        // A streamed row needs many bytes in flight.
        dot = Plus{}(dot, dot_product<max<int>(128 / sizeof(T), 16)>(
                              group_, part, is_left ? 0 : half, entry, x_));
      }
      if (range.leads()) z_[i] = dot;
    });
    starts_left_ = !starts_left_;
    for_each_resident_row([&](int i, RowRange range, auto entry) {
      const T dot = dot_product<128 / sizeof(Real<T>)>(group_, range, 0, entry, x_);
      if (range.leads()) z_[i] = dot;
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
    for (int i = group_.thread_rank(); i < layout_.n; i += group_.size()) visit(i);
  }

  /// Calls `visit(i, range, entry)` for each row i, where `entry(j)` is a_ij.
  template <class Visit>
  COVEY_DEVICE void for_each_row(Visit visit) const {
    for_each_streamed_row(visit);
    for_each_resident_row(visit);
  }

  template <class Visit>
  COVEY_DEVICE void for_each_streamed_row(Visit visit) const {
    const int n = layout_.n;
    const int resident = resident_.columns;
    for_each_column(group_, layout_.streamed_width, n, n - resident, [&](int row, RowRange range) {
      const T* const entries = &a_(0, resident + row);
      visit(resident + row, range, [&](int j) { return entries[j * a_.column_stride] * factor_; });
    });
  }

  template <class Visit>
  COVEY_DEVICE void for_each_resident_row(Visit visit) const {
    for_each_column(group_, layout_.resident_width, layout_.n, resident_.columns,
                    [&](int row, RowRange range) {
                      visit(row, range, [&](int j) { return resident_(j, row); });
                    });
  }

  G group_;
  PowerLayout<T> layout_;
  View<const T> a_;
  T* x_;
  T* z_;
  Tile<T> resident_;
  Real<T> factor_ = 1;
  bool starts_left_ = true;
};

template <class T, Space Where, Stop When>
struct BlockPower {
  static constexpr int registers = 64;
  static constexpr bool one_warp = false;

  detail::PowerProblem<T> problem;
  PowerLayout<T> layout;

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    PowerLayout<T> own = layout;
    if constexpr (Where == Space::workspace) own.resident_rows = 0;
    const auto scratch = scratch_at<PowerScratch<T>>(memory_of<Where>(context), own);
    for (std::int64_t matrix = context.block; matrix < problem.a.batch; matrix += context.blocks) {
      BlockSystem<G, T> system(group, own, scratch, problem.a.slice(matrix, 1));
      power_iteration<When>(group, system, problem, matrix, true);
      group.sync();  // Every warp has finished reading x before the next matrix clears it.
    }
  }
};

}  // namespace covey::kernels
