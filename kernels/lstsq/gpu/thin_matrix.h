// Householder QR of a thin matrix, of which each lane holds whole rows.
//
// No column has to be published, so the matrix comes straight from the caller's memory. The size
// class only bounds the columns and each lane's rows. Uniform branches skip those that a call
// lacks, so a matrix costs what its own shape does. The class's columns are called *places*, and a
// narrow matrix takes the last ones.
//
// More rows than a team can hold come a panel at a time. The first slot then carries the R so far.
#pragma once

#include <cstdint>

#include "covey/view.h"
#include "kernels/math/reflector.h"
#include "kernels/primitives/gpu/column_scaling.h"
#include "kernels/runtime/cuda/launch.h"

namespace covey::kernels {

/// How one call's rows are dealt to a team: row i of a panel goes to lane i mod `width`.
template <class Class>
struct ThinGrid {
  static constexpr int most_slots = Class::rows / Class::row_lanes;
  /// R's rows lie in these.
  static constexpr int head_slots = 2;
  /// Slots are skipped so many at a time.
  static constexpr int slot_step = most_slots > 12 ? most_slots / 8 : 1;

  ThinGrid(int team, std::int64_t rows, bool carries_anyway)
      : width(team), carries(carries_anyway || rows > most_slots * width) {
    const int carried = carries ? 1 : 0;
    const int all_slots = ceil_div(static_cast<int>(rows), width);
    panels = max(ceil_div(all_slots, most_slots - carried), 1);
    slots = min(round_up(max(ceil_div(all_slots, panels) + carried, head_slots), slot_step),
                most_slots);
    panel_rows = (slots - carried) * width;
  }

  /// Whether the head slots, or the one that is carried, have a row for each of R's.
  bool holds_triangle(std::int64_t n) const { return n <= (carries ? 1 : head_slots) * width; }
  int lanes() const { return width; }
  /// A panel's reflectors and sums cost about as much as three slots.
  double passes() const { return panels * (slots + 3) / 8.0; }

  int width;
  bool carries;
  int panels;
  int slots;
  int panel_rows;
};

template <Group G, class T, class Class>
class ThinMatrix {
  using R = Real<T>;
  using Grid = ThinGrid<Class>;

 public:
  static constexpr int N = Class::columns;
  static constexpr int head_slots = Grid::head_slots;

  /// The matrix has n columns, and `riders` more that only meet its reflectors.
  COVEY_DEVICE ThinMatrix(G block, const Grid& grid, int n, int riders)
      : block_(block),
        grid_(grid),
        lane_(block.thread_rank() & (grid.width - 1)),
        n_(n),
        skip_(N - n - riders) {
    unrolled<N>(0, [&](int j) { entries_[j][0] = 0; });
  }

  COVEY_DEVICE int lane() const { return lane_; }
  COVEY_DEVICE int row(int slot) const { return slot * grid_.width + lane_; }
  COVEY_DEVICE T* column(int place) { return entries_[place]; }
  COVEY_DEVICE Magnitude peak(int place) const { return peaks_[place]; }
  COVEY_DEVICE Scaling<R> scaling(int place) const { return column_scaling<R>(peaks_[place]); }
  COVEY_DEVICE bool is_carried(int slot) const { return slot == 0 && grid_.carries; }

  /// For this lane's row of R in a head slot.
  COVEY_DEVICE R diagonal(int slot) const { return diagonals_[slot]; }
  /// Of reflector i.
  COVEY_DEVICE T tau(int i) const { return of_row(i, taus_); }

  template <class Visit>
  COVEY_DEVICE void for_each_slot(Visit visit) const {
    COVEY_UNROLL
    for (int slot = 0; slot < Grid::most_slots; ++slot) {
      if (slot >= head_slots && slot % Grid::slot_step == 0 && slot >= grid_.slots) break;
      visit(slot);
    }
  }

  /// Calls `visit(place, column)` for the matrix's own columns, which are also R's rows.
  template <bool Backwards = false, class Visit>
  COVEY_DEVICE void for_each_step(Visit visit) const {
    unrolled<N>(0, [&](int turn) {
      const int place = Backwards ? N - 1 - turn : turn;
      if (place >= skip_ && (place < N - 1 || place < skip_ + n_)) visit(place, place - skip_);
    });
  }

  /// What the lane that has row i holds for it, among `values` for the head slots.
  template <class V>
  COVEY_DEVICE V of_row(int i, const V* values) const {
    return block_.warp().broadcast(grid_.width, i < grid_.width ? values[0] : values[1],
                                   i & (grid_.width - 1));
  }

  /// Combines `values[begin]` and those after it, up to `end`, over the team.
  template <class V, int Count, class Combine>
  COVEY_DEVICE void reduce(V (&values)[Count], int begin, int end, Combine combine) const {
    COVEY_UNROLL_BY(1)
    for (int distance = 1; begin < end && distance < grid_.width; distance *= 2) {
      unrolled<Count>(begin, [&](int j) {
        if (j < end) values[j] = combine(values[j], block_.warp().swap(values[j], distance));
      });
    }
  }

  template <class V, class Combine>
  COVEY_DEVICE V reduce(V value, Combine combine) const {
    V values[]{value};
    reduce(values, 0, 1, combine);
    return values[0];
  }

  /// Puts `root` times the identity in the carried slot.
  COVEY_DEVICE void start_with_ridge(R root) {
    for_each_step([&](int place, int j) {
      peaks_[place] = magnitude(root);
      entries_[place][0] = lane_ == j ? root * scaling(place).factor() : 0;
    });
  }

  /// Loads one panel of column j of a view that has one matrix.
  COVEY_DEVICE void load(int place, const View<const T>& from, int j, int panel) {
    const int top = panel * grid_.panel_rows + lane_;
    const T* entry = &from(0, top, j);
    int left = static_cast<int>(from.rows) - top;
    for_each_slot([&](int slot) {
      if (is_carried(slot)) return;
      entries_[place][slot] = left > 0 ? *entry : T{0};
      entry += grid_.width * from.row_stride;
      left -= grid_.width;
    });
  }

  /// Scales each column for the largest entry that it has had so far. Returns the factor by which
  /// that has changed the scale of the last.
  COVEY_DEVICE R scale() {
    Magnitude peaks[N];
    unrolled<N>(0, [&](int j) {
      peaks[j] = peaks_[j];
      if (j < skip_) return;
      for_each_slot([&](int slot) {
        if (!is_carried(slot)) peaks[j] = max(peaks[j], magnitude(entries_[j][slot]));
      });
    });
    reduce(peaks, 0, N, Max{});
    R change = 1;
    unrolled<N>(0, [&](int j) {
      if (j < skip_) return;
      const Scaling<R> now = column_scaling<R>(peaks[j]);
      // What the new scale takes out of the range is far below the rounding errors.
      change = power_of_two<R>(clamp_exponent<R>(now.shift() - scaling(j).shift()));
      peaks_[j] = peaks[j];
      for_each_slot([&](int slot) {
        entries_[j][slot] = entries_[j][slot] * (is_carried(slot) ? change : now.factor());
      });
    });
    return change;
  }

  /// Leaves R in the head slots and, if it `keeps` them, LAPACK's reflectors below that.
  COVEY_DEVICE void triangularise(bool keeps) {
    for_each_step([&](int k, int i) {
      T* const x = entries_[k];
      R tail2 = 0;
      for_each_slot([&](int slot) { tail2 = add_abs2(tail2, vector_entry(k, i, slot, T{0})); });
      // A tail whose squares underflow still counts: it is all of A, next to a far greater ridge.
      const Reflector<T> h =
          reflector_for(of_row(i, x), max(reduce(tail2, Plus{}), Format<R>::least_normal));
      reflect(k, i, h.head, h.sigma, k + 1, N);
      if (keeps) {
        for_each_slot([&](int slot) {
          if (slot >= head_slots || row(slot) > i) x[slot] = x[slot] * h.tail_scale;
        });
      }
      unrolled<head_slots>(0, [&](int slot) {
        if (row(slot) != i) return;
        x[slot] = diagonals_[slot] = h.beta;
        taus_[slot] = h.tau;
      });
    });
  }

  /// Adds `gain` v v^H times the columns at the places from `begin` to `end` to those. v has `head`
  /// in row i, and below that the column at place k.
  COVEY_DEVICE void reflect(int k, int i, T head, T gain, int begin, int end) {
    const auto for_each_entry = [&](auto visit) {
      for_each_slot([&](int slot) {
        const T of_v = vector_entry(k, i, slot, head);
        unrolled<N>(begin, [&](int j) {
          if (j < end) visit(j, of_v, entries_[j][slot]);
        });
      });
    };
    T weights[N]{};
    for_each_entry(
        [&](int j, T of_v, T x) { weights[j] = add_product(weights[j], conj(of_v), x); });
    reduce(weights, begin, end, Plus{});
    unrolled<N>(begin, [&](int j) { weights[j] = gain * weights[j]; });
    for_each_entry([&](int j, T of_v, T& x) { x = add_product(x, of_v, weights[j]); });
  }

  /// Keeps R, and the riders' rows beside it, for the next panel.
  COVEY_DEVICE void carry() {
    unrolled<N>(0, [&](int j) {
      entries_[j][0] = lane_ <= min(j - skip_, n_ - 1) ? entries_[j][0] : T{0};
    });
  }

 private:
  COVEY_DEVICE T vector_entry(int k, int i, int slot, T head) const {
    if (slot >= head_slots || row(slot) > i) return entries_[k][slot];
    return row(slot) == i ? head : T{0};
  }

  G block_;
  const Grid& grid_;
  int lane_;
  int n_;
  int skip_;  ///< The place of the matrix's first column.
  T entries_[N][Grid::most_slots];
  Magnitude peaks_[N]{};
  R diagonals_[head_slots]{};
  T taus_[head_slots]{};
};

}  // namespace covey::kernels
