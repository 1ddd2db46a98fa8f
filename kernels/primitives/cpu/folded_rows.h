// Takes a very tall [A B] to its triangle, in memory that does not grow with the rows:
//
//   [A B] = Q [R C; 0 r],   where r is one row, of the norms of what A leaves of B's columns.
//
// This is a TSQR. Each panel of rows leaves such a triangle in the next level's panel, and that is
// folded in turn when it is full. An entry is thus rounded at only a few levels. With one running
// triangle it would be rounded for every panel, which could hide dependent columns.
#pragma once

#include <algorithm>
#include <cstdint>

#include "covey/detail/call.h"
#include "kernels/primitives/cpu/qr.h"
#include "kernels/runtime/cpu/pack.h"
#include "lib/call/checkpoint.h"

namespace covey::kernels::cpu {

template <class S, int Span>
class FoldedRows {
  using V = Real<S>;
  using Panel = Matrix<S, Span>;
  /// A panel has at least 64 rows, and each level four times the reach of the last. One is the
  /// result.
  static constexpr int most_levels = 9;
  static_assert(64 << 2 * (most_levels - 2) >= detail::max_streamed_rows);

 public:
  /// It takes no memory for a matrix that can be held whole. B has up to `riders` columns.
  FoldedRows(ChunkArena<Span>& arena, std::int64_t rows, int n, int riders) : n_(n) {
    if (rows <= detail::max_rows) return;
    const int panel_rows = streamed_panel_rows<S>(n + riders);
    levels_[depth_++] = arena.template matrix<S>(panel_rows, n + riders);
    for (std::int64_t reach = panel_rows; reach < rows; reach *= panel_rows / triangle_rows())
      levels_[depth_++] = arena.template matrix<S>(panel_rows, n + riders);
    levels_[depth_] = arena.template matrix<S>(triangle_rows(), n + riders);
    tau_ = arena.template matrix<S>(n, 1).column(0);
    shifts_ = arena.template take<V>(n + riders);
  }

  bool is_needed() const { return Span > 1 && depth_ > 0; }

  /// Column j of the triangle is 2^`shift(j)` times the caller's. That scale also suits numbers as
  /// large as `other(j)`. B is the `b` of so many `matrices`, side by side. Returns the largest
  /// magnitude in A. NaN or Inf in B shows in its own column of the triangle.
  template <class T, class Other>
  COVEY_ROUTINE V fold(Pack<V, Span> pack, View<const T> a, View<const T> b, const Other& other,
                       int matrices = 1) const {
    const auto each = static_cast<int>(b.columns);
    const int columns = n_ + matrices * each;
    const int panel_rows = levels_[0].rows;
    for (int j = 0; j < columns; ++j)
      shifts_[j] = shift_for(j < n_ ? magnitude_of(other(j)) : V{0}, column_exponent<V>);
    int filled[most_levels]{};
    V largest = 0;
    for (std::int64_t top = 0; top < a.rows; top += panel_rows) {
      detail::checkpoint();
      filled[0] = static_cast<int>(min<std::int64_t>(panel_rows, a.rows - top));
      pack.load(rows_of(a, top, panel_rows), levels_[0]);
      for (int own = 0; each > 0 && own < matrices; ++own)
        pack.load(rows_of(b.slice(own, 1), top, panel_rows),
                  levels_[0].columns_from(n_ + own * each));
      for (int j = 0; j < columns; ++j) {
        const V peak = scale(j, filled);
        if (j < n_) largest = max(largest, peak);
      }
      for (int level = 0; level < depth_; ++level) {
        fold_level(level, columns, filled);
        if (top + panel_rows < a.rows && filled[level + 1] + triangle_rows() <= panel_rows) break;
      }
    }
    return largest;
  }

  V shift(int j) const { return shifts_[j]; }

  /// Fills `to` from the triangle's columns, from `first` on.
  void copy_to(Panel to, int first = 0) const {
    for (int j = 0; j < to.columns; ++j)
      std::copy_n(levels_[depth_].column(first + j).chunks, to.chunks(), to.column(j).chunks);
  }

 private:
  int triangle_rows() const { return round_up(n_ + 1, Span); }

  /// Scales the new rows of column j, whose earlier rows follow if the scale has to fall.
  V scale(int j, const int* filled) const {
    const V peak = levels_[0].column(j).largest(0, filled[0]);
    const V shift = min(shifts_[j], shift_for(peak, column_exponent<V>));
    for (int level = 1; level < depth_ && simd::any(shift != shifts_[j]); ++level) {
      const AnyPowerOfTwo factor(shift - shifts_[j]);
      levels_[level].column(j).update(0, filled[level], [&](S x, int) { return factor.times(x); });
    }
    shifts_[j] = shift;
    levels_[0].column(j).scale(0, filled[0], power_of_two(shift));
    return peak;
  }

  COVEY_ROUTINE void fold_level(int level, int columns, int* filled) const {
    const Panel from = levels_[level].first_rows(filled[level]).columns_from(0, columns);
    const int steps = min(n_, from.rows);
    triangularise(from.columns_from(0, n_), tau_);
    Reflectors<S, Span>{from.columns_from(0, steps), tau_}.multiply(from.columns_from(n_), true);

    const Panel to = levels_[level + 1].rows_from(filled[level + 1]).first_rows(triangle_rows());
    for (int j = 0; j < columns; ++j) {
      to.column(j).assign(triangle_rows(), from.column(j), min(j + 1, steps));
      if (j >= n_) to.set(n_, j, sqrt(from.column(j).norm2(n_, from.rows)));
    }
    filled[level] = 0;
    filled[level + 1] += triangle_rows();
  }

  int n_;
  int depth_ = 0;
  Panel levels_[most_levels]{};  ///< The last in use is the result.
  Column<S, Span> tau_{};
  V* shifts_{};
};

}  // namespace covey::kernels::cpu
