// Householder reduction of a tile to real tridiagonal form, in place, at any size, as in LAPACK's
// hetd2. Teams of `width` lanes take a column each.
#pragma once

#include "covey/detail/call.h"
#include "kernels/eigh/gpu/divide_and_conquer.h"
#include "kernels/eigh/gpu/hermitian.h"
#include "kernels/primitives/gpu/reflector_in_memory.h"
#include "kernels/runtime/cuda/subgroup.h"

namespace covey::kernels {

/// The sizes of a block's tiles. The host works each one out, since some versions of ptxas
/// miscompile a kernel that derives them from flags. See "Compilers" in docs/development.md.
template <class T>
struct BlockEighLayout {
  static constexpr int band_rows = 64 / sizeof(Real<T>);

  int n;
  int width;  ///< The lanes per column.
  int leading;
  int vector_columns;  ///< n, or 0 for the values alone.
  int b_rows;          ///< n, or 0 for a standard problem.
};

/// What the reduction needs besides the matrix.
template <class T>
struct ReductionScratch {
  COVEY_HOST_DEVICE constexpr ReductionScratch(Arena& arena, const BlockEighLayout<T>& layout)
      : vectors(take_tile<T>(arena, layout.n, layout.vector_columns,
                             leading_for_bands<T>(layout.n, layout.band_rows))),
        tridiagonal(arena, round_up(layout.n, 4), layout.n),
        tau(arena.take<T>(layout.n)),
        image(arena.take<T>(layout.n)) {}

  Tile<T> vectors;
  Tridiagonal<Real<T>> tridiagonal;
  T* tau;
  T* image;
};

template <Group G, class T>
class BlockReduction {
  using R = Real<T>;

 public:
  static constexpr int band_rows = BlockEighLayout<T>::band_rows;
  static constexpr int vectors_abreast = 1;
  static constexpr int lanes_per_vector = 1;
  static constexpr bool is_small = false;
  static constexpr bool has_room = false;

  COVEY_DEVICE BlockReduction(G group, int width, const ReductionScratch<T>& scratch, Tile<T> a)
      : group_(group), width_(width), scratch_(scratch), a_(a) {
    // Whole bands of the vectors are read, and their rows past n are otherwise never written.
    Tile<T> padded = scratch.vectors;
    padded.rows = padded.leading;
    assign(group, warp_size, padded, [](int, int) { return T{0}; });
  }

  COVEY_DEVICE Tile<T> matrix() const { return a_; }

  /// Each real vector lies at the start of the column that its complex form will fill.
  COVEY_DEVICE Tile<R> real_vectors(int count) const {
    return {reinterpret_cast<R*>(scratch_.vectors.data), a_.rows, count,
            scratch_.vectors.leading * (is_complex<T> ? 2 : 1)};
  }

  COVEY_DEVICE Tridiagonal<R> tridiagonal() const { return scratch_.tridiagonal; }

  COVEY_DEVICE Magnitude scale() const {
    group_.sync();  // Every warp has read the diagonal before it is overwritten.
    Magnitude peak = 0;
    assign(group_, width_, a_, [&](int i, int j) {
      const T entry = hermitian_entry(a_(i, j), i, j);
      peak = max(peak, magnitude(entry));
      return entry;
    });
    peak = reduce(group_, group_.size(), peak, Max{});
    assign(group_, width_, a_, [&](int i, int j) { return a_(i, j) * Scaling<R>(peak).factor(); });
    return peak;
  }

  /// The first warp updates column k + 1, and makes its reflector while the others finish.
  COVEY_DEVICE void tridiagonalise() const {
    const int n = a_.rows;
    const Tridiagonal<R> t = tridiagonal();
    for (int k = 0; k < n - 1; ++k) {
      if (group_.thread_rank() < warp_size) {
        group_.warp().sync();  // One team has updated column k before the whole warp reads it.
        make_reflector(group_.warp(), &a_(k + 1, k), n - k - 1, scratch_.tau[k]);
      }
      group_.sync();  // The reflector is written, and the last one applied, before this one is.
      reflect_both_sides(&a_(k + 1, k), scratch_.tau[k], a_.corner(k + 1, k + 1));
    }
    group_.sync();  // The last entry is final before another thread reads it.
    if (const int k = group_.thread_rank(); k < n) {
      t.d[k] = real(a_(k, k));
      if (k < n - 1) t.e[k] = real(a_(k + 1, k));
    }
  }

  /// The reflectors leave row 0 as it is.
  COVEY_DEVICE Tile<T> back_transform(int count) const {
    static_assert(detail::max_columns <= HeldColumn<T>::most_rows);
    const Tile<T> v{scratch_.vectors.data, a_.rows, count, scratch_.vectors.leading};
    const Tile<T> factors = a_.corner(1, 0);
    for_each_team(group_, HeldColumn<T>::width_for(factors.rows), count, [&](int j, Team team) {
      const R* const given = real_vectors(count).column(j);
      const R first = given[0];
      HeldColumn<T> x(team, factors.rows, given + 1);
      x.template multiply<false>(group_, factors, scratch_.tau);
      group_.warp().sync();  // The real vector has been read before its complex form overwrites it.
      if (team.owns(0)) v(0, j) = first;
      x.store(v.column(j) + 1);
    });
    return v;
  }

 private:
  /// A = H^H A H = A + v (p + gamma v)^H + p v^H, for the image p = -tau A v and
  /// gamma = -conj(tau) v^H p. `stored` is v, except that v[0] is 1.
  COVEY_DEVICE void reflect_both_sides(const T* stored, T tau, Tile<T> a) const {
    T* const p = scratch_.image;
    const auto v = [&](int i) { return i == 0 ? T{1} : stored[i]; };
    for_each_column(group_, width_, a.rows, a.columns, [&](int j, RowRange range) {
      const T dot = reflector_dot(group_, range, stored, a.column(j));
      if (range.leads()) p[j] = -tau * conj(dot);
    });
    group_.sync();  // The image is whole before any warp reads it.

    // Each warp sums for itself, which is cheaper than a barrier.
    const R gamma = real(
        -conj(tau) *
        reflector_dot(group_, RowRange{group_.warp().thread_rank(), warp_size, a.rows}, stored, p));
    for_each_column(group_, width_, a.rows, a.columns, [&](int j, RowRange range) {
      const T of_v = conj(p[j] + v(j) * gamma);
      const T of_p = conj(v(j));
      range.set_rows(0, a.column(j), [&](int i) {
        return add_product(add_product(a(i, j), v(i), of_v), p[i], of_p);
      });
    });
  }

  G group_;
  int width_;
  ReductionScratch<T> scratch_;
  Tile<T> a_;
};

}  // namespace covey::kernels
