// A pack is the matrices of a batch that are solved at once: one for each lane, or just one.
#pragma once

#include <cstdint>
#include <limits>

#include "covey/status.h"
#include "covey/view.h"
#include "kernels/math/status.h"
#include "kernels/math/views.h"
#include "kernels/runtime/cpu/matrix.h"
#include "kernels/runtime/cpu/prefetch.h"
#include "kernels/runtime/cpu/strip.h"

namespace covey::kernels::cpu {

/// The entries of a matrix to move. A triangle includes the diagonal.
enum class Entries : std::uint8_t { all, lower, upper };

template <class V, int Span>
class Pack {
 public:
  static constexpr int matrices = V::size / Span;

  Pack(std::int64_t number, std::int64_t batch)
      : first_(number * matrices),
        count_(static_cast<int>(min<std::int64_t>(matrices, batch - first_))),
        lanes_(lowest_bits(count_)) {}

  std::int64_t first_matrix() const { return first_; }

  /// A copy of this pack that stores only the lanes where `keeps` holds.
  Pack only(typename V::Mask keeps) const {
    Pack kept = *this;
    kept.lanes_ &= keeps.mask();
    return kept;
  }

  /// A prefetch of the next pack's matrices, if they lie in one piece. Small packs are solved
  /// sooner than memory answers, and so fetch further ahead. Large ones would push this pack out of
  /// the cache.
  template <class T>
  Prefetch prefetch_next(const View<T>& view, int turns) const {
    const std::int64_t entries = view.rows * view.columns * matrices;
    const std::int64_t bytes = entries * static_cast<int>(sizeof(T));
    const std::int64_t next = first_ + (bytes < 1024 ? 8 : 1) * matrices;
    if (bytes == 0 || bytes > 1024 * 1024 || next + matrices > view.batch ||
        view.batch_stride * matrices != entries || min(view.row_stride, view.column_stride) != 1)
      return {};
    return {&view(next), bytes, turns};
  }

  /// For a view of vectors that lie side by side, so that each of their rows is a stream of its
  /// own. The processor's prefetcher cannot follow so many.
  template <class T>
  void prefetch_later(const View<T>& view) const {
    constexpr int ahead = 128 / sizeof(T) + matrices;
    const bool starts_line = first_ * sizeof(T) % 64 == 0;
    if (view.batch_stride != 1 || !starts_line || first_ + ahead + matrices > view.batch) return;
    for (std::int64_t i = 0; i < view.rows; ++i)
      Prefetch(&view(first_ + ahead, i), max<int>(matrices * sizeof(T), 64), 1).finish();
  }

  /// Lanes past the batch's end are loaded as zeros.
  template <class T, class S>
  void load(View<T> from, Matrix<S, Span> to, Entries which = Entries::all) const {
    move<const T>(from, to, which);
  }

  template <class T, class S>
  void store(Matrix<S, Span> from, View<T> to, Entries which = Entries::all) const {
    move<T>(to, from, which);
  }

  /// `load` and `store` for a view of one number per matrix. An empty view is not written.
  template <class T>
  V read(View<const T> from) const {
    V x;
    load(from, Matrix<V, Span>{&x, 1, 1, 1});
    return Column<V, Span>{&x}.get(0);
  }

  template <class T, class S>
  void write(S x, View<T> to) const {
    store(Matrix<S, Span>{&x, 1, 1, 1}, to);
  }

  /// Writes whole numbers, or only their `bits`, to row i.
  template <class T, class Batch>
  void write_whole(Batch x, View<T> to, int i = 0, int bits = -1) const {
    typename Batch::value_type each[V::size];
    x.store_unaligned(each);
    if (matrices > 1 && count_ == matrices && to.batch_stride == 1) {
      T* const entries = &to(first_, i);
      for (int lane = 0; lane < matrices; ++lane)
        entries[lane] = static_cast<T>(static_cast<int>(each[lane]) & bits);
      return;
    }
    for (int lane = 0; lane < count_; ++lane)
      to(first_ + lane, i) = static_cast<T>(static_cast<int>(each[lane]) & bits);
  }

  /// Writes the statuses, and NaN over the `outputs` of the flagged matrices.
  template <class... T>
  void report(Verdict<V> verdict, View<Status> status, View<T>... outputs) const {
    write_whole(verdict.code.all, status, 0, Verdict<V>::status_bits);
    if (simd::any(!verdict.is_ok())) only(!verdict.is_ok()).spoil(outputs...);
  }

  template <class... T>
  void spoil(View<T>... outputs) const {
    (fill_with_nan(outputs), ...);
  }

 private:
  template <class T>
  COVEY_ROUTINE void fill_with_nan(View<T> view) const {
    constexpr Real<T> nan = std::numeric_limits<Real<T>>::quiet_NaN();
    for (int lane = 0; lane < count_; ++lane) {
      for (std::int64_t j = 0; (lanes_ >> lane & 1) != 0 && j < view.columns; ++j) {
        for (std::int64_t i = 0; i < view.rows; ++i)
          view(first_ + lane, i, j) = from_parts<T>(nan, nan);
      }
    }
  }

  template <class T, class S>
  void move(View<T> view, Matrix<S, Span> a, Entries which) const {
    if (view.rows == 0 || view.columns == 0 || lanes_ == 0) return;
    a.rows = static_cast<int>(view.rows);
    a.columns = static_cast<int>(view.columns);
    view.data += first_ * view.batch_stride;
    if constexpr (Span == 1) {
      move_across(view, a, which);
    } else if (which == Entries::all) {
      move_along(view, a);
    } else {
      move_triangle_along(view, a, which);
    }
  }

  /// A strip is a line in the direction in which the matrices lie, or a whole matrix.
  template <class T, class S>
  void move_across(const View<T>& view, Matrix<S, Span> a, Entries which) const {
    const auto move_line = [&](int i, int j, bool is_row, int count) {
      Strip<T, S>::move(
          {&view(0, i, j), view.batch_stride, is_row ? view.column_stride : view.row_stride,
           &a.column(j)[i], is_row ? a.leading : 1, count},
          lanes_);
    };
    if (which == Entries::all && a.leading == a.rows &&
        view.column_stride == a.rows * view.row_stride)
      return move_line(0, 0, false, a.rows * a.columns);

    const bool by_rows = view.column_stride == 1 && a.columns > 1;
    const bool starts_late = which == (by_rows ? Entries::upper : Entries::lower);
    const int length = by_rows ? a.columns : a.rows;
    for (int line = 0; line < (by_rows ? a.rows : a.columns); ++line) {
      const int begin = starts_late ? line : 0;
      const int end = which == Entries::all || starts_late ? length : line + 1;
      move_line(by_rows ? line : begin, by_rows ? begin : line, by_rows, end - begin);
    }
  }

  /// The lanes are rows. A strip runs down a column that lies in one piece, and otherwise across.
  template <class T, class S>
  void move_along(const View<T>& view, Matrix<S, Span> a) const {
    const int whole = view.row_stride == 1 ? a.rows / Span : 0;
    const int joined = whole == a.leading && view.column_stride == a.rows ? a.columns : 1;
    for (int j = 0; whole > 0 && j < a.columns; j += joined)
      Strip<T, S>::move({&view(0, 0, j), 1, Span, a.column(j).chunks, 1, whole * joined},
                        rows_in(Span));
    for (int c = whole; c < a.chunks(); ++c) {
      Strip<T, S>::move({&view(0, c * Span, 0), view.row_stride, view.column_stride, a.data + c,
                         a.leading, a.columns},
                        rows_in(a.rows - c * Span));
    }
  }

  /// A load leaves zeros in the rest of the chunks that the diagonal crosses.
  template <class T, class S>
  void move_triangle_along(const View<T>& view, Matrix<S, Span> a, Entries which) const {
    for (int c = 0; c < a.chunks(); ++c) {
      const int top = c * Span;
      const int bottom = min(top + Span, a.rows);
      const auto move_columns = [&](int j, int count, std::uint32_t rows) {
        if (count == 0) return;
        Strip<T, S>::move({&view(0, top, j), view.row_stride, view.column_stride, &a.column(j)[c],
                           a.leading, count},
                          rows & rows_in(bottom - top));
      };
      for (int j = top; j < bottom; ++j)
        move_columns(j, 1, which == Entries::lower ? ~rows_in(j - top) : rows_in(j - top + 1));
      move_columns(which == Entries::lower ? 0 : bottom,
                   which == Entries::lower ? top : a.columns - bottom, ~0U);
    }
  }

  static std::uint32_t rows_in(int rows) { return lowest_bits(min(rows, Span)); }

  std::int64_t first_;
  int count_;
  std::uint32_t lanes_;
};

}  // namespace covey::kernels::cpu
