// Householder reduction to real bidiagonal form of a matrix that a grid of lanes holds in
// registers, in the rounds of `kernels/primitives/gpu/qr_in_registers.h`.
//
// A reflector of a column takes sums along teams. One of a row takes sums across them, and so,
// where a matrix has several warps, through shared memory.
#pragma once

#include <cstddef>

#include "kernels/primitives/gpu/qr_in_registers.h"
#include "kernels/runtime/cuda/staging.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/svd/gpu/bidiagonal.h"
#include "kernels/svd/gpu/merge.h"

namespace covey::kernels {

/// The size class of the short vectors. They have the matrix's own grid of lanes.
template <class Class>
using ShortClass = SizeClass<round_up(Class::columns, Class::row_lanes), Class::columns,
                             Class::row_lanes, Class::column_lanes, Class::registers>;

template <class R, class Class>
inline constexpr int band_rows_for =
    min<int>(min(Class::columns / 2, Class::columns & -Class::columns),
             (Class::registers < 128 ? 64 : 128) / sizeof(R));

/// The memory for one side's reflectors, and for the vectors that they are applied to.
template <class T, class Class>
struct SideScratch {
  using R = Real<T>;
  static constexpr int N = Class::columns;
  static constexpr int z_leading = leading_for_bands<R>(N, band_rows_for<R, Class>);

  struct Reduced {
    alignas(16) T reflectors[reflector_offset<T, Class>(N - 1) + Class::rows];
    alignas(16) R z[z_leading * N];
  };

  /// The finished vectors take the place of both.
  union {
    ClassTile<T, Class> tile;
    Reduced reduced;
  };
  HeadAndGain<T> rest[N];

  COVEY_DEVICE T* reflector(int k) { return reduced.reflectors + reflector_offset<T, Class>(k); }
};

/// One matrix's shared memory, but for what only vectors need.
template <class T, class Class>
struct RegisterSvdScratch {
  static constexpr int warps = Class::threads / warp_size;

  SideScratch<T, Class> side;  ///< The matrix arrives in its tile.
  alignas(16) T row[ShortClass<Class>::rows];
  /// Each warp's share of the matrix times a row's reflector.
  alignas(16) T shares[warps > 1 ? warps* Class::rows : 1];
  alignas(16) std::byte
      bidiagonal[bytes_for<Bidiagonal<Real<T>>>(int{Class::columns}, int{Class::columns})];
};

template <Group G, class T, class Class>
class RegisterBidiagonalisation {
  using R = Real<T>;
  using Short = ShortClass<Class>;
  using Frag = Fragment<T, Class>;
  using Scratch = RegisterSvdScratch<T, Class>;
  static constexpr int N = Class::columns;

 public:
  static constexpr int band_rows = band_rows_for<R, Class>;

  /// `of_rows` is touched only `with_vectors`, and `panel` only to complete them.
  COVEY_DEVICE RegisterBidiagonalisation(Subgroup<G> group, Scratch& scratch,
                                         SideScratch<T, Short>& of_rows, T* panel, int m,
                                         Steps steps, bool with_vectors)
      : group_(group),
        scratch_(scratch),
        of_rows_(of_rows),
        panel_(panel),
        m_(m),
        steps_(steps),
        with_vectors_(with_vectors),
        a_(group.thread_rank()) {}

  COVEY_DEVICE Bidiagonal<R> bidiagonal() const {
    return scratch_at<Bidiagonal<R>>(scratch_.bidiagonal, int{N}, order());
  }

  COVEY_DEVICE RealVectors<R> real_vectors(int count) const {
    constexpr int leading = SideScratch<T, Class>::z_leading;
    return {{scratch_.side.reduced.z, order(), count, leading},
            {of_rows_.reduced.z, order(), count, leading}};
  }

  COVEY_DEVICE Magnitude scale() {
    a_.load(scratch_.side.tile);
    Magnitude peak = 0;
    a_.for_each_column(0, [&](int c) { peak = max(peak, partial_peak<Frag>(a_[c])); });
    peak = group_.reduce(peak, Max{});
    const R factor = Scaling<R>(peak, svd_matrix_exponent).factor();
    a_.for_each_column(0, [&](int c) { scale_rows<Frag>(a_[c], factor); });
    return peak;
  }

  COVEY_DEVICE R bidiagonalise() {
    if (const int j = N + group_.thread_rank(); j < Short::rows) scratch_.row[j] = 0;
    group_.sync();  // The tile has been read before reflectors overwrite it.
    a_.for_each_column(0, [&](int round) {
      const int top = round * Class::column_lanes;
      COVEY_UNROLL_BY(1)
      for (int k = max(top, steps_.begin); k < min(top + Class::column_lanes, steps_.end); ++k) {
        reflect_column(round, k);
        if (k + 1 < steps_.end) reflect_row(round, k);
      }
    });
    return orientation_;
  }

  COVEY_DEVICE Tile<T> long_vectors(int count, int first) const {
    Fragment<T, Class> v(group_.thread_rank());
    const Tile<R> z = real_vectors(first > 0 ? 0 : count).left;
    v.assign([&](int i, int j) {
      return first > 0 ? R(i == steps_.begin + first + j ? 1 : 0) : entry_of(z, i, j);
    });
    T* const tile = first > 0 ? panel_ : scratch_.side.tile;
    restore<0>(scratch_.side, v, tile);
    return {tile + steps_.begin, m_, first > 0 ? min(+N, m_ - first) : count, Frag::leading};
  }

  COVEY_DEVICE Tile<T> short_vectors(int count) const {
    Fragment<T, Short> v(group_.thread_rank());
    const Tile<R> z = real_vectors(count).right;
    v.assign([&](int i, int j) { return entry_of(z, i, j); });
    restore<1>(of_rows_, v, of_rows_.tile);
    return {of_rows_.tile + steps_.begin, order(), count, Fragment<T, Short>::leading};
  }

 private:
  COVEY_DEVICE int order() const { return steps_.end - steps_.begin; }

  /// Takes a row of the size class.
  COVEY_DEVICE R entry_of(Tile<R> z, int i, int j) const {
    const bool exists = i < N && steps_.begin <= i && i < steps_.end && j < z.columns;
    return exists ? z(i - steps_.begin, j) : 0;
  }

  COVEY_DEVICE void note(const Reflector<T>& h, R& beta, HeadAndGain<T>* rest) {
    if (!is_complex<T> && !is_zero(h.sigma)) orientation_ = -orientation_;
    if (group_.thread_rank() > 0) return;
    beta = h.beta;
    if (with_vectors_) *rest = {h.head, conj(h.sigma)};
  }

  /// Columns up to k are no longer needed, so it does no harm to reflect them again.
  COVEY_DEVICE void reflect_column(int round, int k) {
    T* const pivot = scratch_.side.reflector(k);
    if (a_.column(round) == k) a_.write(a_[round], pivot, round * Class::column_lanes, k);
    group_.sync();  // Column k is published, and the last row read, before this step begins.
    note(qr_step(group_, a_, pivot, round, k, every_column).reflector(),
         bidiagonal().d[k - steps_.begin], scratch_.side.rest + k);
  }

  /// Makes the reflector H of row k, and replaces each row y with H^H y.
  COVEY_DEVICE void reflect_row(int round, int k) {
    const int top = round * Class::column_lanes;
    const T* const row = publish_row(round, k);
    group_.sync();  // Row k is published before any lane reads it.
    const Fragment<T, Short> across(group_.thread_rank());
    const ReflectorRows<T, Short> w(across, row, top + 1, k + 1);
    const Reflector<T> h = reflector_for(row[k + 1], w.norm2(group_));
    note(h, bidiagonal().e[k - steps_.begin], of_rows_.rest + k);
    if (with_vectors_ && across.column_lane() == 0)
      across.write(w.rows(), of_rows_.reflector(k), top + 1, k + 1);

    T own[Frag::column_slots];
    typename Frag::Column image{};
    a_.for_each_column(round, [&](int c) {
      const int j = a_.column(c);
      own[c] = c > round + 1 || j > k + 1 ? row[j] : select(j == k + 1, h.head, T{0});
      add_multiple<Frag>(image, a_[c], conj(own[c]), top + 1);
    });
    sum_across(image, top + 1);
    a_.for_each_column(round,
                       [&](int c) { add_multiple<Frag>(a_[c], image, h.sigma * own[c], top + 1); });
  }

  COVEY_DEVICE const T* publish_row(int round, int k) const {
    const int top = round * Class::column_lanes;
    T entries[Frag::column_slots]{};
    bool has_row = false;
    a_.for_each_row(top, [&](int r) {
      if (Frag::first_row(r) >= top + Class::column_lanes) return;
      has_row = has_row || a_.row(r) == k;
      a_.for_each_column(
          round, [&](int c) { entries[c] = select(a_.row(r) == k, a_[c].row[r], entries[c]); });
    });
    if (has_row) a_.for_each_column(round, [&](int c) { scratch_.row[a_.column(c)] = entries[c]; });
    return scratch_.row;
  }

  /// Sums a column over the teams, from row `top` down.
  COVEY_DEVICE void sum_across(typename Frag::Column& x, int top) const {
    COVEY_UNROLL
    for (int apart = Class::row_lanes; apart < min(Class::lanes, warp_size); apart *= 2) {
      a_.for_each_row(
          top, [&](int r) { x.row[r] = Plus{}(x.row[r], group_.warp().swap(x.row[r], apart)); });
    }
    if constexpr (Scratch::warps > 1) {
      if (group_.warp().thread_rank() < Class::row_lanes)
        a_.write(x, scratch_.shares + group_.thread_rank() / warp_size * Class::rows, top);
      group_.sync();  // Every warp has posted its share before any reads them.
      x = a_.read(scratch_.shares, top);
      unrolled<Scratch::warps>(1, [&](int warp) {
        const auto share = a_.read(scratch_.shares + warp * Class::rows, top);
        a_.for_each_row(top, [&](int r) { x.row[r] = x.row[r] + share.row[r]; });
      });
    }
  }

  /// Multiplies `v` by a side's reflectors, of which number k has its head in row k + `Below`.
  template <int Below, class Own>
  COVEY_DEVICE void restore(SideScratch<T, Own>& side, Fragment<T, Own>& v, T* tile) const {
    apply_q<Below>(group_, [&](int k) { return side.reflector(k); }, side.rest, steps_, v);
    group_.sync();  // The reflectors and real vectors have been read before they are overwritten.
    v.store(tile);
  }

  Subgroup<G> group_;
  Scratch& scratch_;
  SideScratch<T, Short>& of_rows_;
  T* panel_;
  int m_;
  Steps steps_;
  bool with_vectors_;
  R orientation_ = 1;
  Frag a_;
};

}  // namespace covey::kernels
