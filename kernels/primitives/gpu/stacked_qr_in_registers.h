// The stacked QR, with a panel of dense rows in registers.
//
// The first column is never updated, so it stays in the tile, and the fragments hold those after
// it. That leaves room for one right-hand side, or for more beside a narrower matrix. Such *riders*
// are factored as further columns. The last column always takes the last place, so that a narrow
// matrix skips the first rounds, which are the costliest.
#pragma once

#include "covey/detail/call.h"
#include "kernels/primitives/gpu/product.h"
#include "kernels/primitives/gpu/stacked_factors.h"
#include "kernels/runtime/cuda/fragment.h"
#include "kernels/runtime/cuda/subgroup.h"

namespace covey::kernels {

template <Group G, class T, class Class>
class RegisterFolder {
  using R = Real<T>;
  using Frag = Fragment<T, Class>;
  /// Other right-hand sides meet the reflectors two slots at a time.
  using Pair =
      Fragment<T, SizeClass<Class::rows, 2 * Class::column_lanes, Class::row_lanes,
                            Class::column_lanes, Class::registers, Class::least_row_lanes>>;
  // A lane's rows of one column that a whole subgroup holds, or one of its warps. Only a wide
  // matrix is unfolded so, and its transpose has at most `max_columns` rows.
  static constexpr int slots_in_subgroup = ceil_div(Frag::row_slots, Class::column_lanes);
  static constexpr int slots_in_one_warp =
      ceil_div(min<int>(Class::rows, detail::max_columns), warp_size);

 public:
  static constexpr int most_columns = Class::columns;

  COVEY_DEVICE RegisterFolder(Subgroup<G> group, const StackedFactors<T>& f, int width)
      : group_(group), f_(f), width_(width) {}

  /// Folds the panel's first `rows` into the top. The caller has a barrier before, and needs one
  /// after. `once_loaded()` may start to fetch the next panel.
  template <class OnceLoaded>
  COVEY_DEVICE void fold(int rows, int riders, TopState state, OnceLoaded once_loaded) const {
    const int skip = Class::columns + 1 - f_.n - riders;
    Frag a(group_.thread_rank(), width_);
    const auto column_of = [&](int c) { return a.column(c) + 1 - skip; };
    load_and_scale(a, rows, state, column_of);
    once_loaded();

    T* tops[Frag::column_slots];
    a.for_each_column(0, [&](int c) { tops[c] = f_.column(max(column_of(c), 0)); });
    group_.sync();  // The top and the first column are scaled before other threads read them.
    a.for_each_column(0, [&](int round) {
      const int first = round * Class::column_lanes - skip;
      const int end = min(first + Class::column_lanes, f_.n);
      COVEY_UNROLL_BY(1)
      for (int k = max(first, 0); k < end && state != TopState::diagonal; ++k)
        step<true>(a, tops, round, k, column_of(round));
      COVEY_UNROLL_BY(1)
      for (int k = max(first, 0); k < end && state == TopState::diagonal; ++k)
        step<false>(a, tops, round, k, column_of(round));
    });
    // With no riders, the last reflector has no column to meet, and so no round.
    if (riders == 0) step<true>(a, tops, Frag::column_slots, f_.n - 1, 0);
    if (riders > 0)
      add_residuals(a, [&](int c) { return column_of(c) >= f_.n ? column_of(c) : -1; });
  }

  /// Folds `count` right-hand sides, which are not riders, with the last panel's reflectors. The
  /// caller has a barrier before, and needs one after.
  COVEY_DEVICE void fold_right_hand_sides(int rows, int count, TopState state) const {
    COVEY_UNROLL_BY(1)
    for (int first = 0; first < count; first += 2 * Class::column_lanes) {
      Pair b(group_.thread_rank(), width_);
      const auto column_of = [&](int c) {
        return first + b.column(c) < count ? f_.n + first + b.column(c) : -1;
      };
      Magnitude peaks[2];
      Magnitude old_peaks[2];
      load(b, rows, column_of);
      b.for_each_column(0, [&](int c) {
        old_peaks[c] = leads(b, column_of(c)) ? f_.peaks[column_of(c)] : 0;
        peaks[c] = max(old_peaks[c], partial_peak<Pair>(b[c]));
      });
      b.reduce_columns(group_, 0, Max{}, peaks);
      b.for_each_column(0, [&](int c) {
        scale_rows<Pair>(b[c], column_scaling<R>(peaks[c]).factor());
        f_.rescale({0, 1, leads(b, column_of(c))}, max(column_of(c), 0), old_peaks[c], peaks[c],
                   state);
      });
      state == TopState::diagonal ? reflect<true, true>(b, column_of) : reflect<true>(b, column_of);
      add_residuals(b, column_of);
    }
  }

  /// Sets the right-hand sides' tops and dense rows to Q [top; 0], for the only panel. The caller
  /// has a barrier before, and needs one after.
  COVEY_DEVICE void unfold_right_hand_sides(int count) const {
    // So few would leave most lanes idle here.
    if (2 * count < Class::column_lanes) {
      for_each_team(group_, min(group_.size(), warp_size), count, [&](int number, Team team) {
        const bool spans_warps = Class::lanes > warp_size && group_.size() > warp_size;
        spans_warps ? unfold_alone<slots_in_one_warp>(team, number)
                    : unfold_alone<slots_in_subgroup>(team, number);
      });
      return;
    }
    COVEY_UNROLL_BY(1)
    for (int first = 0; first < count; first += 2 * Class::column_lanes) {
      Pair b(group_.thread_rank(), width_);
      const auto column_of = [&](int c) {
        return first + b.column(c) < count ? f_.n + first + b.column(c) : -1;
      };
      b.assign([](int, int) { return R{0}; });
      reflect<false>(b, column_of);
      b.for_each_column(0, [&](int c) {
        if (column_of(c) >= 0) b.write(b[c], f_.dense.column(column_of(c)));
      });
    }
  }

 private:
  // Below, `column_of(slot)` is a column of the top and the panel, or negative for padding.

  /// Whether this is the one lane that reads and writes the top of column j.
  template <class Held>
  COVEY_DEVICE static bool leads(const Held& x, int j) {
    return x.row_lane() == 0 && j >= 0;
  }

  template <class Held, class ColumnOf>
  COVEY_DEVICE void load(Held& x, int rows, ColumnOf column_of) const {
    x.for_each_column(0, [&](int c) { x[c] = x.read(f_.dense.column(max(column_of(c), 0))); });
    if (rows < f_.dense.rows)
      x.update([&](T entry, int i, int) { return i < rows ? entry : T{0}; });
  }

  template <class ColumnOf>
  COVEY_DEVICE void load_and_scale(Frag& a, int rows, TopState state, ColumnOf column_of) const {
    load(a, rows, column_of);
    auto first = a.read(f_.dense.column(0));
    if (rows < f_.dense.rows)
      a.for_each_row(0, [&](int r) { first.row[r] = a.row(r) < rows ? first.row[r] : T{0}; });
    const Magnitude old_of_first = f_.peaks[0];
    Magnitude of_first = max(old_of_first, partial_peak<Frag>(first));
    Magnitude old_peaks[Frag::column_slots];
    Magnitude peaks[Frag::column_slots];
    a.for_each_column(0, [&](int c) {
      old_peaks[c] = f_.peaks[max(column_of(c), 0)];
      peaks[c] = max(old_peaks[c], partial_peak<Frag>(a[c]));
    });
    a.reduce_columns(group_, 0, Max{}, peaks, of_first);
    group_.sync();  // The first column and the peaks have been read before they are overwritten.

    scale_rows<Frag>(first, column_scaling<R>(of_first).factor());
    if (a.column_lane() == 0) a.write(first, f_.tail(0));
    f_.rescale({a.row_lane(), a.width(), a.column_lane() == 0}, 0, old_of_first, of_first, state);
    a.for_each_column(0, [&](int c) {
      scale_rows<Frag>(a[c], column_scaling<R>(peaks[c]).factor());
      f_.rescale({a.row_lane(), a.width(), column_of(c) > 0}, max(column_of(c), 0), old_peaks[c],
                 peaks[c], state);
    });
  }

  /// Makes reflector k, and applies it to the slots from `round` on and to row k of the top. A
  /// column up to k is finished with, so it does no harm to reflect its fragment again. `next` is
  /// this thread's column in the first of those slots.
  template <bool ReadsTop>
  COVEY_DEVICE void step(Frag& a, T* const* tops, int round, int k, int next) const {
    const auto has_top = [&](int c) { return c > round || next > k; };
    const T alpha = ReadsTop ? f_(k, k) : T{f_.diagonal(k)};
    T above[Frag::column_slots]{};
    a.for_each_column(round, [&](int c) { above[c] = ReadsTop && has_top(c) ? tops[c][k] : T{0}; });
    group_.sync();  // Column k is published before it is read, and row k read before it is written.

    const auto tail = a.read(f_.tail(k));
    R tail2 = partial_norm2<Frag>(tail);
    T dots[Frag::column_slots];
    a.for_each_column(round, [&](int c) { dots[c] = partial_dot<Frag, true>(tail, a[c]); });
    a.reduce_columns(group_, round, Plus{}, dots, tail2);
    const auto h = ReadsTop ? StackedReflector<T>::of(alpha, tail2)
                            : StackedReflector<T>::of_real(real(alpha), tail2);
    a.for_each_column(round, [&](int c) {
      add_multiple<Frag>(a[c], tail,
                         ReadsTop ? h.weight(above[c], dots[c]) : dots[c] * real(h.sigma));
    });
    if (round < Frag::column_slots && next == k + 1 && next < f_.n)
      a.write(a[round], f_.tail(next));

    if (a.row_lane() > 0) return;
    a.for_each_column(round, [&](int c) {
      if (!has_top(c)) return;
      if (ReadsTop) return f_.template reflect_top<true>(tops[c][k], h, above[c], dots[c]);
      f_.fill_in(tops[c][k], dots[c] * h.inverse_beta);
    });
    if (a.column_lane() > 0) return;
    f_.set_diagonal(k, alpha, h);
    if (f_.keeps_reflectors) f_.reflectors[k] = h;
  }

  /// Multiplies right-hand sides, top and all, by the panel's Q or its adjoint.
  template <bool Adjoint, bool TopIsZero = false, class ColumnOf>
  COVEY_DEVICE void reflect(Pair& b, ColumnOf column_of) const {
    T* const tops[2]{f_.column(max(column_of(0), 0)), f_.column(max(column_of(1), 0))};
    COVEY_UNROLL_BY(1)
    for (int done = 0; done < f_.n; ++done) {
      const int k = Adjoint ? done : f_.n - 1 - done;
      const StackedReflector<T> h = f_.reflectors[k];
      const auto tail = b.read(f_.dense.column(k));
      T above[2]{};
      T dots[2];
      if (!TopIsZero) {
        b.for_each_column(0, [&](int c) {
          above[c] =
              group_.warp().broadcast(b.width(), leads(b, column_of(c)) ? tops[c][k] : T{0}, 0);
        });
      }
      b.for_each_column(0, [&](int c) { dots[c] = partial_dot<Pair, true>(tail, b[c]); });
      b.reduce_columns(group_, 0, Plus{}, dots);
      if (TopIsZero) {
        b.for_each_column(0, [&](int c) {
          add_multiple<Pair>(b[c], tail, dots[c] * real(h.sigma));
          if (leads(b, column_of(c))) f_.fill_in(tops[c][k], dots[c] * h.inverse_beta);
        });
        continue;
      }
      b.for_each_column(0, [&](int c) {
        add_multiple<Pair>(b[c], tail, h.weight(above[c], dots[c], Adjoint));
        if (leads(b, column_of(c)))
          f_.template reflect_top<Adjoint>(tops[c][k], h, above[c], dots[c]);
      });
    }
  }

  /// A team of up to a warp holds one right-hand side. The top's share joins the sum over the rows,
  /// which spares a broadcast.
  template <int Slots>
  COVEY_DEVICE void unfold_alone(Team team, int number) const {
    const auto for_each_slot = [&](auto visit) {
      unrolled<Slots>(0, [&](int slot) {
        if (const int i = slot * team.width + team.lane; i < f_.dense.rows) visit(slot, i);
      });
    };
    T* const top = f_.column(f_.n + number);
    T x[Slots]{};
    T tail[Slots]{};
    COVEY_UNROLL_BY(1)
    for (int k = f_.n - 1; k >= 0; --k) {
      const StackedReflector<T>& h = f_.reflectors[k];
      for_each_slot([&](int slot, int i) { tail[slot] = f_.dense(i, k); });
      const T above = team.owns(k) ? top[k] : T{0};
      T dot = conj(h.head) * above;
      unrolled<Slots>(0, [&](int slot) { dot = add_product(dot, conj(tail[slot]), x[slot]); });
      const T weight = conj(h.sigma) * team_sum(group_, team.width, dot);
      unrolled<Slots>(0, [&](int slot) { x[slot] = add_product(x[slot], tail[slot], weight); });
      if (team.owns(k)) top[k] = add_product(above, h.head, weight);
    }
    if (team.has_column)
      for_each_slot([&](int slot, int i) { f_.dense(i, f_.n + number) = x[slot]; });
  }

  template <class Held, class ColumnOf>
  COVEY_DEVICE void add_residuals(const Held& x, ColumnOf column_of) const {
    R norms2[Held::column_slots];
    x.for_each_column(0, [&](int c) { norms2[c] = partial_norm2<Held>(x[c]); });
    x.reduce_columns(group_, 0, Plus{}, norms2);
    x.for_each_column(0, [&](int c) {
      if (leads(x, column_of(c))) f_.add_residual(column_of(c), norms2[c]);
    });
  }

  Subgroup<G> group_;
  const StackedFactors<T>& f_;
  int width_;
};

}  // namespace covey::kernels
