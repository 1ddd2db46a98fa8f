// Householder QR of a thin matrix, as in LAPACK's geqr2, by a team whose lanes hold whole rows.
//
// No column has to be published, so the matrix needs no tile, and a step is one round of sums over
// the team. A size class has exactly the matrix's columns.
//
// More rows than the team can hold come a panel at a time, and some slots then carry the R so far.
// Each column stays at its own scale, which follows the largest entry that it has had.
#pragma once

#include "covey/view.h"
#include "kernels/math/reflector.h"
#include "kernels/primitives/gpu/column_scaling.h"
#include "kernels/runtime/cuda/thin_rows.h"
#include "kernels/runtime/cuda/thin_team.h"
#include "kernels/runtime/cuda/thin_transfer.h"

namespace covey::kernels {

/// There is room for one column after the matrix's own. As a *rider* it is scaled and reflected
/// with them.
template <Group G, class T, class Class, bool HasRider = false>
class ThinMatrix : public ThinRows<Class> {
  using R = Real<T>;
  using Rows = ThinRows<Class>;
  using Rows::head_lanes;
  static constexpr int N = Class::columns;
  static constexpr int all_columns = HasRider ? N + 1 : N;

 public:
  using Rows::head_slots;
  using Rows::slots;
  using Rows::steps;

  using Rows::is_below;
  using Rows::is_row;

  /// It starts as zeros.
  COVEY_DEVICE explicit ThinMatrix(ThinTeam<G, T, Class>& team)
      : Rows{team.lane(), team.width()}, team_(team) {}

  COVEY_DEVICE T& operator()(int slot, int j) { return entries_[j][slot]; }
  COVEY_DEVICE Magnitude peak(int j) const { return peaks_[j]; }
  COVEY_DEVICE Scaling<R> scaling(int j) const { return column_scaling<R>(peaks_[j]); }

  // Of the step whose row this lane has in a head slot.
  COVEY_DEVICE T& tau(int slot) { return taus_[slot]; }
  COVEY_DEVICE R diagonal(int slot) const { return diagonals_[slot]; }

  /// Broadcasts from the lane that holds R's row i. `values` has one for each head slot.
  template <class V>
  COVEY_DEVICE V of_row(int i, const V* values) {
    V value = values[i / head_lanes];
    team_.broadcast(i % head_lanes, [&](auto visit) { visit(value); });
    return value;
  }
  COVEY_DEVICE T entry_of_r(int i, int j) { return of_row(i, entries_[j]); }

  /// Puts `root` times the identity in R's rows.
  COVEY_DEVICE void start_with_ridge(R root) {
    unrolled<steps>(0, [&](int j) {
      peaks_[j] = magnitude(root);
      entries_[j][j / head_lanes] = is_row(j / head_lanes, j) ? root * scaling(j).factor() : 0;
    });
  }

  /// Puts a panel of the team's matrix in the rows from `top` on. Other rows stay as they are.
  COVEY_DEVICE void load(const ThinTransfer<const T, Class>& input, const View<const T>& panel,
                         int top, T* shared) {
    input.template for_each_entry<slots>(
        team_, panel, top, shared,
        [&](int slot, int j, const T& entry) { entries_[j][slot] = entry; });
  }

  COVEY_DEVICE void load_rider(const View<const T>& panel, int top) {
    this->template for_each_entry<slots, 1>(
        panel, top, [&](int slot, int, const T& entry) { entries_[N][slot] = entry; });
  }

  /// Scales the new rows, and rescales those for which `is_carried(slot)`. Returns the factor by
  /// which the last column's scale has changed.
  template <class IsCarried>
  COVEY_DEVICE R scale(IsCarried is_carried) {
    Magnitude peaks[all_columns];
    unrolled<all_columns>(0, [&](int j) {
      peaks[j] = peaks_[j];
      unrolled<slots>(0, [&](int slot) {
        peaks[j] = max(peaks[j], is_carried(slot) ? 0 : magnitude(entries_[j][slot]));
      });
    });
    team_.reduce(Max{},
                 [&](auto visit) { unrolled<all_columns>(0, [&](int j) { visit(peaks[j]); }); });
    R change = 1;
    unrolled<all_columns>(0, [&](int j) {
      const Scaling<R> now = column_scaling<R>(peaks[j]);
      // What the new scale takes out of the range is far below the rounding errors.
      change = power_of_two<R>(clamp_exponent<R>(now.shift() - scaling(j).shift()));
      peaks_[j] = peaks[j];
      unrolled<slots>(0, [&](int slot) {
        entries_[j][slot] = entries_[j][slot] * (is_carried(slot) ? change : now.factor());
      });
    });
    return change;
  }

  /// Leaves R in the head slots and, if asked, LAPACK's reflectors below that. No tail's
  /// squared norm counts as less than `least_tail2`.
  COVEY_DEVICE void triangularise(bool keeps_reflectors, R least_tail2 = 0) {
    unrolled<steps>(0, [&](int k) {
      const int own = k / head_lanes;
      T above[all_columns]{};
      unrolled<all_columns>(k, [&](int j) { above[j] = entries_[j][own]; });
      team_.broadcast(k % head_lanes, [&](auto visit) {
        unrolled<all_columns>(k, [&](int j) { visit(above[j]); });
      });
      R tail2 = 0;
      T weights[N + 1]{};
      for_each_of_reflector(k, k + 1, T{0}, [&](int slot, T of_tail) {
        tail2 = add_abs2(tail2, of_tail);
        add_dots(slot, of_tail, k + 1, all_columns, weights);
      });
      team_.reduce(Plus{}, [&](auto visit) {
        visit(tail2);
        unrolled<all_columns>(k + 1, [&](int j) { visit(weights[j]); });
      });

      const Reflector<T> h = reflector_for(above[k], max(tail2, least_tail2));
      unrolled<all_columns>(k + 1, [&](int j) {
        weights[j] = h.sigma * add_product(weights[j], conj(h.head), above[j]);
      });
      add_multiples(k, h.head, k + 1, all_columns, weights);
      if (is_row(own, k)) {
        entries_[k][own] = diagonals_[own] = h.beta;
        taus_[own] = h.tau;
      }
      if (!keeps_reflectors) return;
      unrolled<slots>(0, [&](int slot) {
        T& entry = entries_[k][slot];
        entry = select(is_below(slot, k), entry * h.tail_scale, entry);
      });
    });
  }

  /// Multiplies the column after the matrix's own by Q.
  COVEY_DEVICE void multiply_spare_by_q() {
    unrolled<steps>(0, [&](int done) {
      const int k = steps - 1 - done;
      reflect(k, of_row(k, taus_), N, N + 1);
    });
  }

  /// Overwrites the reflectors with Q's leading columns, as in LAPACK's org2r.
  COVEY_DEVICE void form_q(bool positive_diagonal) {
    unrolled<steps>(0, [&](int done) {
      const int k = steps - 1 - done;
      const T tau = of_row(k, taus_);
      const R sign = positive_diagonal ? sign_of(of_row(k, diagonals_)) : 1;
      reflect(k, tau, k + 1, steps);
      unrolled<slots>(0, [&](int slot) {
        const T at_or_above = is_row(slot, k) ? (T{1} - tau) * sign : T{0};
        entries_[k][slot] =
            select(is_below(slot, k), entries_[k][slot] * (tau * -sign), at_or_above);
      });
    });
  }

  /// Moves R, and the rider's rows beside it, to the slots from `first` on, and zeroes the rest.
  COVEY_DEVICE void carry(int first) {
    unrolled<all_columns>(0, [&](int j) {
      T kept[head_slots];
      unrolled<head_slots>(0, [&](int slot) {
        kept[slot] = select(is_below(slot, min(j, N - 1)), T{0}, entries_[j][slot]);
      });
      unrolled<slots>(0, [&](int slot) { entries_[j][slot] = 0; });
      unrolled<head_slots>(0, [&](int slot) { entries_[j][first + slot] = kept[slot]; });
    });
  }

 private:
  template <class Visit>
  COVEY_DEVICE static void for_columns(int begin, int end, Visit visit) {
    unrolled<N + 1>(begin, [&](int j) {
      if (j < end) visit(j);
    });
  }

  /// Multiplies the columns from `begin` to `end` by reflector k, which has been kept.
  COVEY_DEVICE void reflect(int k, T tau, int begin, int end) {
    T weights[N + 1]{};
    for_each_of_reflector(k, k, T{1},
                          [&](int slot, T of_v) { add_dots(slot, of_v, begin, end, weights); });
    if (begin < end)
      team_.reduce(Plus{},
                   [&](auto visit) { for_columns(begin, end, [&](int j) { visit(weights[j]); }); });
    for_columns(begin, end, [&](int j) { weights[j] = -tau * weights[j]; });
    add_multiples(k, T{1}, begin, end, weights);
  }

  /// Calls `visit(slot, entry)` for the vector that has `head` in row k, and column k below that.
  /// Slots in which no lane has a row from `top` down are skipped.
  template <class Visit>
  COVEY_DEVICE void for_each_of_reflector(int k, int top, T head, Visit visit) const {
    unrolled<slots>(Class::is_elastic ? 0 : top / head_lanes, [&](int slot) {
      visit(slot,
            select(is_below(slot, k), entries_[k][slot], select(is_row(slot, k), head, T{0})));
    });
  }

  COVEY_DEVICE void add_dots(int slot, T of_v, int begin, int end, T* dots) const {
    for_columns(begin, end,
                [&](int j) { dots[j] = add_product(dots[j], conj(of_v), entries_[j][slot]); });
  }

  COVEY_DEVICE void add_multiples(int k, T head, int begin, int end, const T* weights) {
    for_each_of_reflector(k, k, head, [&](int slot, T of_v) {
      for_columns(begin, end, [&](int j) {
        entries_[j][slot] = add_product(entries_[j][slot], of_v, weights[j]);
      });
    });
  }

  ThinTeam<G, T, Class>& team_;
  T entries_[N + 1][slots]{};
  Magnitude peaks_[all_columns]{};
  R diagonals_[head_slots]{};
  T taus_[head_slots]{};
};

}  // namespace covey::kernels
