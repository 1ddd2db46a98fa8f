// Householder reduction to real tridiagonal form of a matrix that a grid of lanes holds in
// registers, in phases as QR has them.
//
// A matrix smaller than its size class sits in the bottom right corner. The steps that it then
// skips are the first and dearest ones.
#pragma once

#include "kernels/eigh/divide_and_conquer.h"
#include "kernels/eigh/hermitian.h"
#include "kernels/group/crew.h"
#include "kernels/group/fragment.h"
#include "kernels/group/tile.h"
#include "kernels/householder/in_registers.h"
#include "kernels/math/reflector.h"

namespace covey::kernels {

/// One matrix's shared memory, in entries of T. The matrix and at last its eigenvectors pass
/// through a tile at the start. In between, the reflectors and the real vectors lie there.
template <class T, class Shape>
struct RegisterEighLayout {
  using R = Real<T>;
  using Part = Fragment<T, Shape>;
  static constexpr int order = Shape::rows;

  /// A column of reflectors starts with the packet that holds its diagonal entry. Returns where
  /// its row 0 would be.
  COVEY_HOST_DEVICE static constexpr int reflector(int k) {
    const int packets = k / Part::packet;
    return k * order - Part::packet * packets * (k + 1) +
           Part::packet * Part::packet * (packets * (packets + 1) / 2);
  }
  static constexpr int reals_per_entry = sizeof(T) / sizeof(R);
  static constexpr int alignment = 16 / sizeof(T);

  static constexpr int panel_rows = min<int>(min(order / 2, order & -order), 128 / sizeof(R));
  static constexpr int z_leading = eigenvector_leading<R>(order, panel_rows);
  static constexpr int z = round_up(reflector(order - 1) + order, alignment);
  static constexpr int heads = max(z + z_leading * order / reals_per_entry, Part::leading* order);
  static constexpr int gains = heads + order;
  static constexpr int tridiagonal = gains + order;
  static constexpr int size = tridiagonal + Tridiagonal<R>::reals_per_row * order / reals_per_entry;
};

template <Group G, class T, class Shape>
class RegisterReduction {
  using R = Real<T>;
  using Part = Fragment<T, Shape>;
  using Layout = RegisterEighLayout<T, Shape>;

 public:
  static constexpr int panel_rows = Layout::panel_rows;
  static constexpr bool is_small = Shape::lanes < warp_size;

  COVEY_DEVICE RegisterReduction(Crew<G> crew, T* memory, int n)
      : crew_(crew), memory_(memory), n_(n), skip_(Shape::rows - n), a_(crew.rank()) {}

  COVEY_DEVICE Tile<T> matrix() const {
    return {memory_ + skip_ * (Part::leading + 1), n_, n_, Part::leading};
  }

  COVEY_DEVICE Tile<R> real_vectors(int count) const {
    return {reinterpret_cast<R*>(memory_ + Layout::z), n_, count, Layout::z_leading};
  }

  COVEY_DEVICE Tridiagonal<R> tridiagonal() const {
    return {reinterpret_cast<R*>(memory_ + Layout::tridiagonal), Shape::rows, n_};
  }

  COVEY_DEVICE Magnitude scale() {
    a_.load(memory_);
    if (skip_ > 0) a_.update([&](T held, int i, int j) { return min(i, j) < skip_ ? T{0} : held; });
    Magnitude size = 0;
    a_.update([&](T held, int i, int j) {
      const T entry = hermitian_entry(held, i, j);
      size = max(size, magnitude(entry));
      return entry;
    });
    size = crew_.combined(size, Max{});
    a_.update([&](T entry, int, int) { return entry * Scaling<R>(size).factor(); });
    return size;
  }

  COVEY_DEVICE void tridiagonalise() {
    const Tridiagonal<R> t = tridiagonal();
    T* const image = reinterpret_cast<T*>(t.scratch);
    crew_.sync();  // The tile has been read before reflectors overwrite it.
    a_.for_each_column(0, [&](int phase) {
      const int top = phase * Shape::column_lanes;
      COVEY_UNROLL_BY(1)
      for (int k = max(top, skip_); k < top + Shape::column_lanes; ++k) {
        T* const pivot = memory_ + Layout::reflector(k);
        if (a_.column(phase) == k) a_.write(a_[phase], pivot, top, k);
        crew_.sync();  // Column k is published, and the last image read, before this step begins.
        if (crew_.rank() == 0) t.d[k - skip_] = real(pivot[k]);
        if (k == Shape::rows - 1) break;

        ReflectorRows<T, Shape> w(a_, pivot, top + 1, k + 1);
        const Reflector<T> h = reflector_for(pivot[k + 1], w.norm2(crew_));
        w.set_head(a_, h.head);
        if (crew_.rank() == 0) {
          t.e[k - skip_] = h.beta;
          memory_[Layout::heads + k] = h.head;
          memory_[Layout::gains + k] = h.gain;
        }
        reflect_both_sides(w, h, pivot, image, phase, k);
      }
    });
  }

  /// A few vectors fit in one slot of columns, and are spared the work on the others.
  COVEY_DEVICE Tile<T> back_transform(int count) const {
    using Narrow = Tiling<Shape::rows, Shape::column_lanes, Shape::row_lanes, Shape::column_lanes,
                          Shape::registers>;
    if (Part::column_slots > 1 && count <= Narrow::columns) {
      apply_reflectors<Narrow>(real_vectors(count));
    } else {
      apply_reflectors<Shape>(real_vectors(count));
    }
    return {memory_ + skip_, n_, count, Part::leading};
  }

 private:
  /// A = H^H A H = A + w (p + gamma w)^H + p w^H, for the image p = conj(gain) A w and
  /// gamma = gain w^H p. A is Hermitian, so its columns give p with sums along a team.
  COVEY_DEVICE void reflect_both_sides(const ReflectorRows<T, Shape>& w, const Reflector<T>& h,
                                       const T* pivot, T* image, int phase, int k) {
    T p_across[Part::column_slots]{};
    a_.for_each_column(phase, [&](int c) { p_across[c] = conj(h.gain * w.dot(crew_, a_[c])); });
    if (a_.row_lane() == 0)
      a_.for_each_column(phase, [&](int c) { image[a_.column(c)] = p_across[c]; });
    crew_.sync();  // The image is whole before the teams read their rows of it.

    const ReflectorRows<T, Shape> p(a_, image, w.top(), k);
    const R gamma = real(h.gain * w.dot(crew_, p.rows()));
    a_.for_each_column(phase, [&](int c) {
      const int j = a_.column(c);
      if (c == phase && j <= k) return;
      const T w_across = c <= phase + 1 && j == k + 1 ? h.head : pivot[j];
      w.add_to(a_[c], conj(p_across[c] + w_across * gamma));
      p.add_to(a_[c], conj(w_across));
    });
  }

  template <class Wanted>
  COVEY_DEVICE void apply_reflectors(Tile<R> z) const {
    Fragment<T, Wanted> v(crew_.rank());
    v.assign([&](int i, int j) { return i >= skip_ && j < z.columns ? z(i - skip_, j) : R{0}; });
    COVEY_UNROLL
    for (int top = Shape::rows - Shape::column_lanes; top >= 0; top -= Shape::column_lanes) {
      COVEY_UNROLL_BY(1)
      for (int k = min(top + Shape::column_lanes, Shape::rows - 1) - 1; k >= max(top, skip_); --k) {
        ReflectorRows<T, Wanted> w(v, memory_ + Layout::reflector(k), top + 1, k + 1);
        w.set_head(v, memory_[Layout::heads + k]);
        w.apply(crew_, conj(memory_[Layout::gains + k]), v, 0, every_column);
      }
    }
    crew_.sync();  // The reflectors and real vectors have been read before they are overwritten.
    v.store(memory_);
  }

  Crew<G> crew_;
  T* memory_;
  int n_;
  int skip_;
  Part a_;
};

}  // namespace covey::kernels
