// Householder reduction of a tile to real tridiagonal form, in place, at any size. Teams of
// `width` lanes take a column each.
#pragma once

#include <cstddef>

#include "covey/detail/arguments.h"
#include "kernels/eigh/divide_and_conquer.h"
#include "kernels/eigh/hermitian.h"
#include "kernels/eigh/pencil.h"
#include "kernels/group/crew.h"
#include "kernels/group/tile.h"
#include "kernels/householder/in_memory.h"

namespace covey::kernels {

/// A block's memory, in entries of T: the eigenvectors if they are wanted, the tridiagonal
/// solver's arrays, tau, an image, the matrix, and B if there is one.
template <class T>
struct BlockEighLayout {
  using R = Real<T>;
  static constexpr int panel_rows = 64 / sizeof(R);

  int n;
  int width;  ///< The lanes per column.
  int leading;
  bool with_vectors;
  bool with_b;

  COVEY_HOST_DEVICE constexpr int capacity() const { return round_up(n, 4); }
  COVEY_HOST_DEVICE constexpr int vector_leading() const {
    return eigenvector_leading<T>(n, panel_rows);
  }
  COVEY_HOST_DEVICE constexpr int tridiagonal() const {
    return with_vectors ? vector_leading() * n : 0;
  }
  COVEY_HOST_DEVICE constexpr int tau() const {
    return tridiagonal() + Tridiagonal<R>::reals_per_row * capacity() / (is_complex<T> ? 2 : 1);
  }
  COVEY_HOST_DEVICE constexpr int image() const { return tau() + n; }
  COVEY_HOST_DEVICE constexpr int a() const { return image() + n; }
  COVEY_HOST_DEVICE constexpr int b() const { return a() + leading * n; }
  std::size_t bytes() const {
    return sizeof(T) * (b() + (with_b ? leading * (n + pencil_spare_columns) : 0));
  }
};

template <Group G, class T>
class BlockReduction {
  using R = Real<T>;

 public:
  static constexpr int panel_rows = BlockEighLayout<T>::panel_rows;
  static constexpr bool is_small = false;

  COVEY_DEVICE BlockReduction(G group, const BlockEighLayout<T>& layout, T* memory, T* matrix)
      : group_(group),
        layout_(layout),
        memory_(memory),
        a_{matrix, layout.n, layout.n, layout.leading},
        tau_(memory + layout.tau()) {
    // Whole panels are read, and their rows past n are otherwise never written.
    assign(group, warp_size,
           Tile<T>{memory, layout.vector_leading(), layout.with_vectors ? layout.n : 0,
                   layout.vector_leading()},
           [](int, int) { return T{0}; });
  }

  COVEY_DEVICE Tile<T> matrix() const { return a_; }

  /// Each lies at the start of the column that its complex form will fill.
  COVEY_DEVICE Tile<R> real_vectors(int count) const {
    return {reinterpret_cast<R*>(memory_), a_.rows, count,
            layout_.vector_leading() * (is_complex<T> ? 2 : 1)};
  }

  COVEY_DEVICE Tridiagonal<R> tridiagonal() const {
    return {reinterpret_cast<R*>(memory_ + layout_.tridiagonal()), layout_.capacity(), a_.rows};
  }

  COVEY_DEVICE Magnitude scale() const {
    group_.sync();  // Every warp has read the diagonal before it is overwritten.
    Magnitude size = 0;
    assign(group_, layout_.width, a_, [&](int i, int j) {
      const T entry = hermitian_entry(a_(i, j), i, j);
      size = max(size, magnitude(entry));
      return entry;
    });
    size = reduce(group_, group_.size(), size, Max{});
    assign(group_, layout_.width, a_,
           [&](int i, int j) { return a_(i, j) * Scaling<R>(size).factor(); });
    return size;
  }

  /// The first warp updates column k + 1, and goes on to make its reflector while the others
  /// finish.
  COVEY_DEVICE void tridiagonalise() const {
    const int n = a_.rows;
    const Tridiagonal<R> t = tridiagonal();
    for (int k = 0; k < n - 1; ++k) {
      if (group_.rank() < warp_size) {
        group_.warp().sync();  // One team has updated column k before the whole warp reads it.
        make_reflector(group_.warp(), &a_(k + 1, k), n - k - 1, tau_[k]);
      }
      group_.sync();  // The reflector is written, and the last one applied, before this one is.
      reflect_both_sides(&a_(k + 1, k), tau_[k], a_.corner(k + 1, k + 1));
    }
    group_.sync();  // The last entry is final before another thread reads it.
    if (const int k = group_.rank(); k < n) {
      t.d[k] = real(a_(k, k));
      if (k < n - 1) t.e[k] = real(a_(k + 1, k));
    }
  }

  /// The reflectors leave row 0 as it is.
  COVEY_DEVICE Tile<T> back_transform(int count) const {
    static_assert(detail::max_columns <= HeldColumn<T>::most_rows);
    const Tile<T> v{memory_, a_.rows, count, layout_.vector_leading()};
    const Tile<T> factors = a_.corner(1, 0);
    for_each_team(group_, HeldColumn<T>::width_for(factors.rows), count, [&](int j, Team team) {
      const R* const given = real_vectors(count).column(j);
      const R first = given[0];
      HeldColumn<T> x(team, factors.rows, given + 1);
      x.template multiply<false>(group_, factors, tau_);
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
    T* const p = memory_ + layout_.image();
    const auto v = [&](int i) { return i == 0 ? T{1} : stored[i]; };
    for_each_column(group_, layout_.width, a.rows, a.columns, [&](int j, Share share) {
      const T dot = reflector_dot(group_, share, stored, a.column(j));
      if (share.leads()) p[j] = -tau * conj(dot);
    });
    group_.sync();  // The image is whole before any warp reads it.

    // Each warp sums for itself, which is cheaper than a barrier.
    const R gamma =
        real(-conj(tau) *
             reflector_dot(group_, Share{group_.warp().rank(), warp_size, a.rows}, stored, p));
    for_each_column(group_, layout_.width, a.rows, a.columns, [&](int j, Share share) {
      const T of_v = conj(p[j] + v(j) * gamma);
      const T of_p = conj(v(j));
      share.set_rows(0, a.column(j), [&](int i) {
        return add_product(add_product(a(i, j), v(i), of_v), p[i], of_p);
      });
    });
  }

  G group_;
  BlockEighLayout<T> layout_;
  T* memory_;
  Tile<T> a_;
  T* tau_;
};

}  // namespace covey::kernels
