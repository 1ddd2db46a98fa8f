// Householder reduction to real tridiagonal form of a matrix that a grid of lanes holds in
// registers, in the rounds of `kernels/primitives/gpu/qr_in_registers.h`.
//
// A matrix smaller than its size class sits in the bottom right corner. It then skips the first
// steps, which are the costliest.
#pragma once

#include <cstddef>

#include "kernels/eigh/gpu/divide_and_conquer.h"
#include "kernels/eigh/gpu/hermitian.h"
#include "kernels/math/reflector.h"
#include "kernels/primitives/gpu/reflector_in_registers.h"
#include "kernels/runtime/cuda/staging.h"
#include "kernels/runtime/cuda/subgroup.h"

namespace covey::kernels {

/// One matrix's shared memory.
template <class T, class Class>
struct RegisterEighScratch {
  using R = Real<T>;
  static constexpr int order = Class::rows;

  static constexpr int band_rows = min<int>(min(order / 2, order & -order), 128 / sizeof(R));
  static constexpr int z_leading = leading_for_bands<R>(order, band_rows);

  struct Reduced {
    T reflectors[reflector_offset<T, Class>(order - 1) + order];
    alignas(16) R z[z_leading * order];  ///< The tridiagonal matrix's eigenvectors.
  };

  /// The matrix arrives in the tile, and its eigenvectors leave from it.
  union {
    ClassTile<T, Class> tile;
    Reduced reduced;
  };
  T heads[order];
  T sigmas[order];
  alignas(16) std::byte tridiagonal[bytes_for<Tridiagonal<R>>(int{order}, int{order})];
};

template <Group G, class T, class Class>
class RegisterReduction {
  using R = Real<T>;
  using Frag = Fragment<T, Class>;
  using Scratch = RegisterEighScratch<T, Class>;

 public:
  static constexpr int band_rows = Scratch::band_rows;
  static constexpr int vectors_abreast = 1;
  static constexpr int lanes_per_vector = 1;
  static constexpr bool is_small = Class::lanes < warp_size;
  static constexpr bool has_room = Class::registers == 255;  ///< In its registers.

  COVEY_DEVICE RegisterReduction(Subgroup<G> group, Scratch& scratch, int n)
      : group_(group), scratch_(scratch), n_(n), skip_(Class::rows - n), a_(group.thread_rank()) {}

  COVEY_DEVICE Tile<T> matrix() const {
    return {scratch_.tile + skip_ * (Frag::leading + 1), n_, n_, Frag::leading};
  }

  COVEY_DEVICE Tile<R> real_vectors(int count) const {
    return {scratch_.reduced.z, n_, count, Scratch::z_leading};
  }

  COVEY_DEVICE Tridiagonal<R> tridiagonal() const {
    return scratch_at<Tridiagonal<R>>(scratch_.tridiagonal, int{Class::rows}, n_);
  }

  COVEY_DEVICE Magnitude scale() {
    a_.load(scratch_.tile);
    if (skip_ > 0) a_.update([&](T held, int i, int j) { return min(i, j) < skip_ ? T{0} : held; });
    Magnitude peak = 0;
    a_.update([&](T held, int i, int j) {
      const T entry = hermitian_entry(held, i, j);
      peak = max(peak, magnitude(entry));
      return entry;
    });
    peak = group_.reduce(peak, Max{});
    a_.update([&](T entry, int, int) { return entry * Scaling<R>(peak).factor(); });
    return peak;
  }

  COVEY_DEVICE void tridiagonalise() {
    const Tridiagonal<R> t = tridiagonal();
    T* const image = Arena(t.spare).take<T>(Class::rows);
    group_.sync();  // The tile has been read before reflectors overwrite it.
    a_.for_each_column(0, [&](int round) {
      const int top = round * Class::column_lanes;
      COVEY_UNROLL_BY(1)
      for (int k = max(top, skip_); k < top + Class::column_lanes; ++k) {
        T* const pivot = reflector(k);
        if (a_.column(round) == k) a_.write(a_[round], pivot, top, k);
        group_.sync();  // Column k is published, and the last image read, before this step begins.
        if (group_.thread_rank() == 0) t.d[k - skip_] = real(pivot[k]);
        if (k == Class::rows - 1) break;

        ReflectorRows<T, Class> w(a_, pivot, top + 1, k + 1);
        const Reflector<T> h = reflector_for(pivot[k + 1], w.norm2(group_));
        w.set_head(a_, h.head);
        if (group_.thread_rank() == 0) {
          t.e[k - skip_] = h.beta;
          scratch_.heads[k] = h.head;
          scratch_.sigmas[k] = h.sigma;
        }
        reflect_both_sides(w, h, pivot, image, round, k);
      }
    });
  }

  /// A few vectors fit in one slot of columns, and are spared the work on the others.
  COVEY_DEVICE Tile<T> back_transform(int count) const {
    using Narrow = SizeClass<Class::rows, Class::column_lanes, Class::row_lanes,
                             Class::column_lanes, Class::registers>;
    if (Frag::column_slots > 1 && count <= Narrow::columns) {
      apply_reflectors<Narrow>(real_vectors(count));
    } else {
      apply_reflectors<Class>(real_vectors(count));
    }
    return {scratch_.tile + skip_, n_, count, Frag::leading};
  }

 private:
  COVEY_DEVICE T* reflector(int k) const {
    return scratch_.reduced.reflectors + reflector_offset<T, Class>(k);
  }

  /// A = H^H A H = A + w (p + gamma w)^H + p w^H, for the image p = conj(sigma) A w and
  /// gamma = sigma w^H p. A is Hermitian, so its columns give p with sums along a team.
  COVEY_DEVICE void reflect_both_sides(const ReflectorRows<T, Class>& w, const Reflector<T>& h,
                                       const T* pivot, T* image, int round, int k) {
    T p_across[Frag::column_slots]{};
    a_.for_each_column(round, [&](int c) { p_across[c] = conj(h.sigma * w.dot(group_, a_[c])); });
    if (a_.row_lane() == 0)
      a_.for_each_column(round, [&](int c) { image[a_.column(c)] = p_across[c]; });
    group_.sync();  // The image is whole before the teams read their rows of it.

    const ReflectorRows<T, Class> p(a_, image, w.top(), k);
    const R gamma = real(h.sigma * w.dot(group_, p.rows()));
    a_.for_each_column(round, [&](int c) {
      const int j = a_.column(c);
      if (c == round && j <= k) return;
      const T w_across = c <= round + 1 && j == k + 1 ? h.head : pivot[j];
      w.add_to(a_[c], conj(p_across[c] + w_across * gamma));
      p.add_to(a_[c], conj(w_across));
    });
  }

  template <class Wanted>
  COVEY_DEVICE void apply_reflectors(Tile<R> z) const {
    Fragment<T, Wanted> v(group_.thread_rank());
    v.assign([&](int i, int j) { return i >= skip_ && j < z.columns ? z(i - skip_, j) : R{0}; });
    COVEY_UNROLL
    for (int top = Class::rows - Class::column_lanes; top >= 0; top -= Class::column_lanes) {
      COVEY_UNROLL_BY(1)
      for (int k = min(top + Class::column_lanes, Class::rows - 1) - 1; k >= max(top, skip_); --k) {
        ReflectorRows<T, Wanted> w(v, reflector(k), top + 1, k + 1);
        w.set_head(v, scratch_.heads[k]);
        w.apply(group_, conj(scratch_.sigmas[k]), v, 0, every_column);
      }
    }
    group_.sync();  // The reflectors and real vectors have been read before they are overwritten.
    v.store(scratch_.tile);
  }

  Subgroup<G> group_;
  Scratch& scratch_;
  int n_;
  int skip_;
  Frag a_;
};

}  // namespace covey::kernels
