// QR of a triangle stacked on dense rows: [top; rows] = Q [R; 0].
//
// Reflector k has its head in row k of the triangle and its tail in all the dense rows, so the
// triangle's zeros cost nothing, as in LAPACK's tpqrt. R is then the top for the next panel of
// rows, so any number of rows can be folded into it in the same memory. With sqrt(ridge) I as the
// first top, where the ridge may be zero, this serves least squares and the Gram solve. With an
// earlier R it is an update, at n^2 operations per row.
#pragma once

#include <cstdint>

#include "kernels/math/scaling.h"
#include "kernels/math/stacked_reflector.h"
#include "kernels/math/views.h"
#include "kernels/primitives/gpu/column_scaling.h"
#include "kernels/runtime/cuda/team.h"

namespace covey::kernels {

/// Each panel rounds every entry of R. Past so many, those errors could hide dependent columns.
inline constexpr int most_uncompensated_panels = 32;

/// How much of a problem is held at a time.
struct StackedShape {
  int columns;
  int right_hand_sides;
  /// Whether the right-hand sides have dense rows too. Those of a Gram solve have only a top.
  bool has_dense_right_hand_sides;
  int riders = 0;  ///< See `stacked_qr_in_registers.h`.
  bool keeps_reflectors = true;
  /// Whether the next panel arrives while this one is folded. The reflectors' tails are then lost.
  bool runs_ahead = false;
  int panel_rows = 0;
  int panels = 1;
  int leading = 0;

  constexpr StackedShape in_panels(std::int64_t all_rows, int rows, int tile_leading) const {
    StackedShape shape = *this;
    shape.panel_rows = rows;
    shape.panels = max(static_cast<int>(ceil_div<std::int64_t>(all_rows, max(rows, 1))), 1);
    shape.leading = tile_leading;
    return shape;
  }

  /// A panel's rows of a view that has all of them. The first panel is the short one.
  template <class T>
  COVEY_DEVICE View<T> panel_of(const View<T>& view, int panel) const {
    const int end = static_cast<int>(view.rows) - (panels - 1 - panel) * panel_rows;
    const int top = max(end - panel_rows, 0);
    return rows_of(view, top, end - top);
  }

  COVEY_HOST_DEVICE bool is_compensated() const { return panels > most_uncompensated_panels; }
};

/// What the top holds when a panel meets it. The first two are at the caller's scale.
enum class TopState : std::uint8_t { diagonal, triangle, scaled };

/// The top is R, and beside it a column for each right-hand side b. That has the first n rows of
/// Q^H b, and then the norm of the rest, of either sign. Every column is at its own scale, which
/// follows the largest entry that it has had so far.
template <class T>
class StackedFactors {
  using R = Real<T>;

 public:
  COVEY_HOST_DEVICE StackedFactors(Arena& arena, const StackedShape& shape)
      : n(shape.columns),
        dense(take_tile<T>(arena, shape.panel_rows,
                           n + (shape.has_dense_right_hand_sides ? shape.right_hand_sides : 0),
                           shape.leading)),
        two_tails_(shape.runs_ahead ? arena.take<T>(2 * shape.leading) : dense.data),
        tail_mask_(shape.runs_ahead ? 1 : -1),
        entries_(n * (n + 1) / 2 + shape.right_hand_sides * beside_leading()),
        errors_(shape.is_compensated() ? entries_ : 0),
        top_(arena.take<T>(entries_ + 2 * errors_)) {
    keeps_reflectors = shape.keeps_reflectors;
    reflectors = arena.take<StackedReflector<T>>(shape.keeps_reflectors ? n : 0);
    peaks = arena.take<Magnitude>(n + shape.right_hand_sides);
  }

  /// R's columns are packed. The others lie an odd distance apart, for threads that take one each.
  COVEY_DEVICE T* column(int j) const {
    return top_ + (j < n ? j * (j + 1) / 2 : n * (n + 1) / 2 + (j - n) * beside_leading());
  }
  COVEY_HOST_DEVICE int beside_leading() const { return (n + 1) | 1; }

  /// Where the register tier publishes reflector k's tail.
  COVEY_DEVICE T* tail(int k) const { return two_tails_ + (k & tail_mask_) * dense.leading; }

  /// An entry of R.
  COVEY_DEVICE T& operator()(int i, int j) const { return top_[j * (j + 1) / 2 + i]; }
  COVEY_DEVICE R diagonal(int k) const { return real((*this)(k, k)); }

  COVEY_DEVICE Scaling<R> scaling(int j) const { return column_scaling<R>(peaks[j]); }

  /// Zeroes the top from column `first` on, and the rounding errors.
  template <Group G>
  COVEY_DEVICE void clear(G group, int first = 0) const {
    RowRange{group.thread_rank(), group.size(), entries_ + 2 * errors_}.for_each_row(
        static_cast<int>(column(first) - top_), [&](int i) { top_[i] = 0; });
  }

  /// Sets an entry that is `old` to `change - old`. In a long stream that waits for `commit`, so no
  /// entry may be read again within its panel.
  COVEY_DEVICE void negate_and_add(T& entry, T old, T change) const {
    const R share = errors_ == 0 ? -1 : 0;
    (&entry)[2 * errors_] = fused_product(old, share, change);
  }

  /// The same for an entry that is zero.
  COVEY_DEVICE void fill_in(T& entry, T change) const { (&entry)[2 * errors_] = change; }

  /// Ends a panel of a long stream, for the first `columns`. What the rounding drops is kept for
  /// the next time, as in Kahan's summation.
  template <Group G>
  COVEY_DEVICE void commit(G group, int columns) const {
    if (errors_ == 0) return;
    RowRange{group.thread_rank(), group.size(), static_cast<int>(column(columns) - top_)}
        .for_each_row<2>(0, [&](int i) {
          const T old = top_[i];
          const T small = top_[i + 2 * errors_] - top_[i + errors_];
          const T sum = small - old;
          top_[i] = sum;
          top_[i + errors_] = small - (sum + old);
        });
    group.sync();  // The top is committed before other threads scale or use it.
  }

  /// Row k's part of reflector k, or of its adjoint, for an entry that is `above`.
  template <bool Adjoint>
  COVEY_DEVICE void reflect_top(T& entry, const StackedReflector<T>& h, T above, T dot) const {
    if (Adjoint) return negate_and_add(entry, above, h.change_of(above, dot));
    entry = add_product(above, h.head, h.weight(above, dot, false));
  }

  /// `h` was made from the entry `alpha`.
  COVEY_DEVICE void set_diagonal(int k, T alpha, const StackedReflector<T>& h) const {
    negate_and_add((*this)(k, k), alpha, from_parts<T>(h.change, imag(alpha)));
  }

  /// Adds rows whose squared norm is `norm2` to the residual of column j.
  COVEY_DEVICE void add_residual(int j, R norm2) const {
    const R old = real(column(j)[n]);
    negate_and_add(column(j)[n], old, StackedReflector<R>::of(old, norm2).change);
  }

  /// A team takes column j from its scale to that for a new `peak`.
  COVEY_DEVICE void rescale(Team team, int j, Magnitude old_peak, Magnitude peak,
                            TopState state) const {
    if (!team.has_column) return;
    if (team.lane == 0) peaks[j] = peak;
    T* const x = column(j);
    const Scaling<R> now = column_scaling<R>(peak);
    if (state == TopState::diagonal) {
      if (j < n && team.owns(j)) x[j] = x[j] * now.factor();
      return;
    }
    if (state == TopState::triangle) {
      team.for_each_own(0, min(j, n) + 1, [&](int i) { x[i] = x[i] * now.factor(); });
      return;
    }
    const int shift = now.shift() - column_scaling<R>(old_peak).shift();
    if (shift == 0) return;
    // The whole factor may be out of range.
    const R half = power_of_two<R>(shift / 2);
    const R rest = power_of_two<R>(shift - shift / 2);
    const auto scale = [&](T* part) {
      team.for_each_own(0, min(j, n) + 1, [&](int i) { part[i] = part[i] * half * rest; });
    };
    COVEY_UNROLL_BY(1)
    for (int part = 0; part < (errors_ > 0 ? 2 : 1); ++part) scale(x + part * errors_);
  }

  int n;
  /// The panel: the matrix's columns, which become the reflectors' tails, and then the others.
  Tile<T> dense;
  bool keeps_reflectors;
  StackedReflector<T>* reflectors{};  ///< Of the last panel.
  Magnitude* peaks{};

 private:
  T* two_tails_;
  int tail_mask_;
  int entries_;
  /// How far an entry's rounding error lies behind it, or 0 if none is kept. Its change lies as far
  /// again.
  int errors_;
  T* top_;
};

}  // namespace covey::kernels
