// Householder reduction of a tile to real bidiagonal form, in place, at any size, as in LAPACK's
// gebd2. Teams of `width` lanes take a column each.
#pragma once

#include "kernels/primitives/gpu/reflector_in_memory.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/svd/gpu/bidiagonal.h"
#include "kernels/svd/gpu/merge.h"

namespace covey::kernels {

/// The sizes of a block's tiles. The host works each one out, as for `BlockEighLayout`.
template <class T>
struct BlockSvdLayout {
  static constexpr int band_rows = 64 / sizeof(Real<T>);

  int rows;
  int columns;
  int width;  ///< The lanes per column.
  int leading;
  int vector_columns;  ///< `columns`, or 0 for the values alone.
  int panel_columns;   ///< For the vectors that complete the long ones.
};

/// What the reduction needs besides the matrix.
template <class T>
struct BidiagonalisationScratch {
  COVEY_HOST_DEVICE constexpr BidiagonalisationScratch(Arena& arena,
                                                       const BlockSvdLayout<T>& layout)
      : long_vectors(take_vectors(arena, layout.rows, layout.vector_columns)),
        short_vectors(take_vectors(arena, layout.columns, long_vectors.columns)),
        panel(take_vectors(arena, layout.rows, layout.panel_columns)),
        bidiagonal(arena, round_up(layout.columns, 4), layout.columns),
        tau_of_columns(arena.take<T>(layout.columns)),
        tau_of_rows(arena.take<T>(layout.columns)),
        row(arena.take<T>(layout.columns)) {}

  Tile<T> long_vectors;
  Tile<T> short_vectors;
  Tile<T> panel;
  Bidiagonal<Real<T>> bidiagonal;
  T* tau_of_columns;
  T* tau_of_rows;
  T* row;

 private:
  COVEY_HOST_DEVICE static constexpr Tile<T> take_vectors(Arena& arena, int rows, int columns) {
    return take_tile<T>(arena, rows, columns,
                        leading_for_bands<T>(rows, BlockSvdLayout<T>::band_rows));
  }
};

template <Group G, class T>
class BlockBidiagonalisation {
  using R = Real<T>;

 public:
  static constexpr int band_rows = BlockSvdLayout<T>::band_rows;

  COVEY_DEVICE BlockBidiagonalisation(G group, int width,
                                      const BidiagonalisationScratch<T>& scratch, Tile<T> a)
      : group_(group), width_(width), scratch_(scratch), a_(a) {
    // Whole bands of the real vectors are read, and their rows past n are otherwise never written.
    for (Tile<T> padded : {scratch.long_vectors, scratch.short_vectors}) {
      padded.rows = round_up(a.columns, band_rows);
      assign(group, warp_size, padded, [](int, int) { return T{0}; });
    }
  }

  COVEY_DEVICE Bidiagonal<R> bidiagonal() const { return scratch_.bidiagonal; }

  COVEY_DEVICE RealVectors<R> real_vectors(int count) const {
    return {real_in(scratch_.long_vectors, count), real_in(scratch_.short_vectors, count)};
  }

  COVEY_DEVICE Magnitude scale() const {
    Magnitude peak = 0;
    for_each_column(group_, width_, a_.rows, a_.columns, [&](int j, RowRange range) {
      range.for_each_row(0, [&](int i) { peak = max(peak, magnitude(a_(i, j))); });
    });
    peak = reduce(group_, group_.size(), peak, Max{});
    const R factor = Scaling<R>(peak, svd_matrix_exponent).factor();
    assign(group_, width_, a_, [&](int i, int j) { return a_(i, j) * factor; });
    return peak;
  }

  /// The first warp makes every reflector.
  COVEY_DEVICE R bidiagonalise() const {
    const Bidiagonal<R> b = bidiagonal();
    const bool makes_reflectors = group_.thread_rank() < warp_size;
    for (int k = 0; k < b.n; ++k) {
      group_.sync();  // Column k is final before the first warp reads it.
      if (makes_reflectors)
        make_reflector(group_.warp(), &a_(k, k), a_.rows - k, scratch_.tau_of_columns[k]);
      group_.sync();  // The reflector is written before any thread applies it.
      if (k + 1 == b.n) break;
      apply_reflector(group_, width_, &a_(k, k), conj(scratch_.tau_of_columns[k]),
                      a_.corner(k, k + 1));
      group_.sync();  // Row k is final before the first warp reads it.
      if (makes_reflectors) make_reflector_of_row(k);
      group_.sync();  // That reflector is written before any thread applies it.
      reflect_rows(scratch_.tau_of_rows[k], a_.corner(k + 1, k + 1));
    }
    if (const int k = group_.thread_rank(); k < b.n) {
      b.d[k] = real(a_(k, k));
      if (k + 1 < b.n) b.e[k] = real(a_(k, k + 1));
    }
    return orientation();
  }

  COVEY_DEVICE Tile<T> long_vectors(int count, int first) const {
    const Tile<T> v = first > 0 || count == 0 ? scratch_.panel.first_columns(a_.rows - first)
                                              : scratch_.long_vectors.first_columns(count);
    if (first > 0 || count == 0) {
      assign(group_, width_, v, [&](int i, int j) { return R(i == first + j ? 1 : 0); });
    } else {
      widen(v);
    }
    group_.sync();  // The columns are written before they pass to other teams.
    apply_reflectors<false>(group_, a_, scratch_.tau_of_columns, v);
    return v;
  }

  /// The rows' reflectors take the place of the columns', and leave row 0 as it is.
  COVEY_DEVICE Tile<T> short_vectors(int count) const {
    const int n = a_.columns;
    const Tile<T> v = scratch_.short_vectors.first_columns(count);
    widen(v);
    group_.sync();  // The columns' reflectors have been read before they are overwritten.
    for_each_column(group_, width_, n, n, [&](int k, RowRange range) {
      range.for_each_row(k + 2, [&](int j) { a_(j, k) = a_(k, j); });
    });
    group_.sync();  // The reflectors and the columns are written before other threads read them.
    if (n > 1) {
      apply_reflectors<false>(group_, Tile<T>{a_.data + 1, n - 1, n - 1, a_.leading},
                              scratch_.tau_of_rows, v.corner(1, 0));
    }
    return v;
  }

 private:
  /// Each real vector lies at the start of the column that its full form will fill.
  COVEY_DEVICE Tile<R> real_in(Tile<T> vectors, int count) const {
    return {reinterpret_cast<R*>(vectors.data), a_.columns, count,
            vectors.leading * (is_complex<T> ? 2 : 1)};
  }

  /// Turns those real vectors into whole columns. A complex entry covers later real ones, so this
  /// goes upwards.
  COVEY_DEVICE void widen(Tile<T> v) const {
    const Tile<R> z = real_in(v, v.columns);
    for_each_team(group_, warp_size, v.columns, [&](int j, Team team) {
      for (int top = (v.rows - 1) & -warp_size; top >= 0; top -= warp_size) {
        const int i = top + team.lane;
        const R entry = i < z.rows ? z(i, j) : 0;
        group_.warp().sync();  // The real entries have been read before they are overwritten.
        if (i < v.rows) v(i, j) = entry;
      }
    });
  }

  /// Leaves it in row k, and a copy in one piece in the scratch.
  COVEY_DEVICE void make_reflector_of_row(int k) const {
    const auto warp = group_.warp();
    const RowRange range{warp.thread_rank(), warp_size, a_.columns - k - 1};
    range.set_rows(0, scratch_.row, [&](int j) { return a_(k, k + 1 + j); });
    warp.sync();  // The row has arrived before other lanes read it.
    make_reflector(warp, scratch_.row, range.end, scratch_.tau_of_rows[k]);
    // Only beta is written after that function's barrier, and by the lane that copies it.
    range.for_each_row(0, [&](int j) { a_(k, k + 1 + j) = scratch_.row[j]; });
  }

  /// Replaces each row y of `a` with H^H y. A team takes a row.
  COVEY_DEVICE void reflect_rows(T tau, Tile<T> a) const {
    const auto v = [&](int j) { return j == 0 ? T{1} : scratch_.row[j]; };
    for_each_column(group_, width_for_all(group_, a.rows), a.columns, a.rows,
                    [&](int i, RowRange range) {
                      T dot = 0;
                      in_bursts<4>(
                          range.lane, range.width, range.end, [&](int j) { return a(i, j); },
                          [&](int j, T entry) { dot = add_product(dot, conj(v(j)), entry); });
                      const T weight = -conj(tau) * team_sum(group_, range.width, dot);
                      in_bursts<4>(
                          range.lane, range.width, range.end,
                          [&](int j) { return add_product(a(i, j), v(j), weight); },
                          [&](int j, T entry) { a(i, j) = entry; });
                    });
  }

  COVEY_DEVICE R orientation() const {
    R sign = 1;
    for (int k = 0; !is_complex<T> && group_.thread_rank() == 0 && k + 1 < a_.columns; ++k) {
      if (is_zero(scratch_.tau_of_columns[k]) != is_zero(scratch_.tau_of_rows[k])) sign = -sign;
    }
    return sign;
  }

  G group_;
  int width_;
  BidiagonalisationScratch<T> scratch_;
  Tile<T> a_;
};

}  // namespace covey::kernels
