// The QR of a tall matrix whose rows stream through one block's registers, and the product with its
// Q, as in LAPACK's latsqr and lamtsqr.
//
// The fragments hold the R so far on top, and a panel of new rows below. A panel's reflectors then
// have tails only in its own rows, so the array that is to take the product can keep them
// meanwhile.
#pragma once

#include "kernels/primitives/gpu/qr_in_registers.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/runtime/cuda/transfer.h"
#include "kernels/svd/truncation.h"

namespace covey::kernels {

template <class Class>
COVEY_HOST_DEVICE int streamed_panels(int m, int n) {
  return max(ceil_div(m - n, Class::rows - Class::columns), 1);
}

/// The views are of one matrix. Its first n rows go with the first panel, on top.
template <Group G, class T, class Class>
class StreamedQr {
  using R = Real<T>;
  using Frag = Fragment<T, Class>;
  static constexpr int N = Class::columns;
  static constexpr int panel_rows = Class::rows - N;

 public:
  /// `rests` has room for N with each panel.
  COVEY_DEVICE StreamedQr(G block, T* tile, HeadAndGain<T>* rests, int m, int n)
      : block_(block),
        tile_(tile),
        rests_(rests),
        skip_(N - n),
        panels_(streamed_panels<Class>(m, n)) {}

  /// Returns the magnitude of `a`, and writes R to `r`, scaled as that would be for an SVD. `r` may
  /// lie in the tile. `tails` may be empty. The caller needs a barrier after.
  COVEY_DEVICE Magnitude triangularise(const View<const T>& a, const View<T>& tails,
                                       Tile<T> r) const {
    Frag x(block_.thread_rank());
    x.assign([](int, int) { return T{0}; });
    Magnitude peak = 0;
    COVEY_UNROLL_BY(1)
    for (int panel = 0; panel < panels_; ++panel) {
      fetch_panel(a, panel);
      peak = take_rows(x, panel, peak);
      reflect(x, rests_ + panel * N);
      if (tails.rows > 0) store_panel(x, tails, panel);
      x.update([](T entry, int i, int j) { return select(i <= j, entry, T{0}); });
    }
    block_.sync();  // The tile has been read before R overwrites it.
    x.update([&](T entry, int i, int j) {
      if (i < r.rows) r(i, j) = entry;
      return entry;
    });
    return peak;
  }

  /// Overwrites the `tails` with Q `c` 2^shift, or with conj(Q) in Q's place, and returns the
  /// magnitude of this thread's entries. `c` is n x n, and may lie in the tile. The caller has a
  /// barrier before, and needs one after.
  COVEY_DEVICE Magnitude multiply(Tile<T> c, bool conjugates, int shift,
                                  const View<T>& tails) const {
    const auto flip = [&](T entry) { return select(conjugates, conj(entry), entry); };
    Frag x(block_.thread_rank());
    x.assign([&](int i, int j) {
      return i < N && i >= skip_ && j >= skip_ ? flip(c(i - skip_, j - skip_)) : T{0};
    });
    const AnyPowerOfTwo<R> power(shift);
    Magnitude largest = 0;
    COVEY_UNROLL_BY(1)
    for (int panel = panels_ - 1; panel >= 0; --panel) {
      fetch_panel(tails, panel);
      const HeadAndGain<T>* const rests = rests_ + panel * N;
      apply_q<0>(block_, [&](int k) { return x.column_in(tile_, k); }, rests, Steps{skip_, N}, x);
      x.update([&](T entry, int i, int) {
        if (i < N && panel > 0) return entry;
        largest = max(largest, magnitude(power.times(entry)));
        return flip(power.times(entry));
      });
      store_panel(x, tails, panel);
      x.update([](T entry, int i, int) { return select(i < N, entry, T{0}); });
    }
    return largest;
  }

 private:
  template <class U>
  COVEY_DEVICE View<U> rows_in(const View<U>& view, int panel) const {
    const int n = N - skip_;
    return panel == 0 ? rows_of(view, 0, n + panel_rows)
                      : rows_of(view, n + panel * panel_rows, panel_rows);
  }
  COVEY_DEVICE Tiles<T> place_of(int panel) const {
    return {tile_ + skip_ * Frag::leading + (panel == 0 ? skip_ : N), Frag::leading};
  }

  /// The rest of the tile becomes zeros.
  COVEY_DEVICE void fetch_panel(const View<const T>& from, int panel) const {
    block_.sync();  // The tile has been read before the next panel overwrites it.
    const View<const T> rows = rows_in(from, panel);
    const int top = panel == 0 ? skip_ : N;
    const int bottom = top + static_cast<int>(rows.rows);
    start_fetch<Space::shared>(block_, rows, place_of(panel));
    for_each_column(block_, warp_size, Class::rows, N, [&](int j, RowRange all) {
      T* const column = tile_ + j * Frag::leading;
      const auto clear = [&](int begin, int end) {
        RowRange{all.lane, warp_size, end}.template for_each_row<1>(begin,
                                                                    [&](int i) { column[i] = 0; });
      };
      clear(0, j < skip_ ? bottom : top);
      clear(bottom, Class::rows);
    });
    block_.await_fetches();
    block_.sync();  // Every thread's entries have arrived before the fragments are read.
  }

  COVEY_DEVICE void store_panel(const Frag& x, const View<T>& to, int panel) const {
    block_.sync();  // The reflectors have been read before the fragments overwrite them.
    x.store(tile_);
    block_.sync();  // The panel is whole before other threads store it.
    store(block_, place_of(panel), rows_in(to, panel));
  }

  /// Puts the tile's rows under R, and scales both for the magnitude so far, which it returns.
  COVEY_DEVICE Magnitude take_rows(Frag& x, int panel, Magnitude before) const {
    Magnitude peak = before;
    const auto is_new = [&](int r) { return panel == 0 || x.row(r) >= N; };
    x.for_each_column(0, [&](int c) {
      const auto fetched = x.read(x.column_in(tile_, x.column(c)));
      peak = max(peak, partial_peak<Frag>(fetched));
      x.for_each_row(0,
                     [&](int r) { x[c].row[r] = select(is_new(r), fetched.row[r], x[c].row[r]); });
    });
    peak = Subgroup<G>(block_, Class::lanes).reduce(peak, Max{});
    const Scaling<R> scaling(peak, svd_matrix_exponent);
    // An R that this underflows is far below the new rows' rounding errors.
    const R of_r =
        times_power_of_two(R{1}, scaling.shift() - Scaling<R>(before, svd_matrix_exponent).shift());
    x.for_each_column(0, [&](int c) {
      x.for_each_row(
          0, [&](int r) { x[c].row[r] = x[c].row[r] * (is_new(r) ? scaling.factor() : of_r); });
    });
    return peak;
  }

  /// Leaves R on and above the diagonal, and the tails below it.
  COVEY_DEVICE void reflect(Frag& x, HeadAndGain<T>* rests) const {
    x.for_each_column(0, [&](int round) {
      const int top = round * Class::column_lanes;
      R diagonal = 0;
      COVEY_UNROLL_BY(1)
      for (int k = max(top, skip_); k < top + Class::column_lanes; ++k) {
        // A column of the tile is read and written by its own team alone until it is published.
        T* const pivot = x.column_in(tile_, k);
        if (x.column(round) == k) x.write(x[round], pivot, top);
        block_.sync();  // Column k is published before any lane reads it.
        const Reflector<T> h = qr_step(block_, x, pivot, round, k, k + 1).reflector();
        if (x.column(round) == k) diagonal = h.beta;
        if (block_.thread_rank() == 0) rests[k] = {h.head, conj(h.sigma)};
      }
      x.for_each_row(top, [&](int r) {
        if (Frag::first_row(r) < N)
          x[round].row[r] = select(x.row(r) == x.column(round), T(diagonal), x[round].row[r]);
      });
    });
  }

  G block_;
  T* tile_;
  HeadAndGain<T>* rests_;
  int skip_;
  int panels_;
};

}  // namespace covey::kernels
