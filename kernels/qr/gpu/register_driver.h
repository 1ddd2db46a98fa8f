// Householder QR of a matrix in registers, as in LAPACK's geqrf and geqp3: scale the columns,
// triangularise, and scale R back. Both forms leave the fragments in LAPACK's format.
#pragma once

#include <cstdint>

#include "covey/status.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/qr_in_registers.h"
#include "kernels/qr/gpu/pivoting.h"

namespace covey::kernels {

/// Puts this thread's column of a finished round in LAPACK's format, with R at the caller's
/// scale. Returns the magnitude of its largest entry of R. The reflector's tail is left unfinished
/// unless it is `wanted`. For `above`, see `qr_step`.
template <class T, class Class>
COVEY_DEVICE Magnitude finish_column(Fragment<T, Class>& a, int round, const Reflector<T>& h,
                                     Real<T> unscale, bool wanted, int above = 0) {
  const int top = above + round * Class::column_lanes;
  const int diagonal_row = above + a.column(round);
  const T diagonal = h.beta * unscale;
  const auto surely_below = [&](int r) { return a.first_row(r) >= top + Class::column_lanes; };
  Magnitude largest = magnitude(diagonal);
  a.for_each_row(0, [&](int r) {
    T& entry = a[round].row[r];
    if (surely_below(r)) return;
    if (a.last_row(r) < top || a.row(r) < diagonal_row) {
      entry = entry * unscale;
      largest = max(largest, magnitude(entry));
    } else {
      entry = a.row(r) > diagonal_row ? entry * h.tail_scale : diagonal;
    }
  });
  if (!wanted) return largest;
  a.for_each_row(0, [&](int r) {
    if (surely_below(r)) a[round].row[r] = a[round].row[r] * h.tail_scale;
  });
  return largest;
}

/// Takes the `steps` on scaled columns, and returns the magnitude of this thread's largest entry of
/// R. Each reflector passes through its own column of `tile`, so one barrier per step is enough.
/// For `r_alone`, the tile need have only two columns, which take turns. For `above`, see
/// `qr_step`.
template <Group G, class T, class Class>
COVEY_DEVICE Magnitude triangularise(G group, Fragment<T, Class>& a, Steps steps, T* tile, T* tau,
                                     const Scaling<Real<T>>* scalings, bool r_alone,
                                     int above = 0) {
  Magnitude largest = 0;
  a.for_each_column(0, [&](int round) {
    const int top = round * Class::column_lanes;
    PivotColumn<T> own{};
    COVEY_UNROLL_BY(1)
    for (int k = max(top, steps.begin); k < min(top + Class::column_lanes, steps.end); ++k) {
      T* const pivot = a.column_in(tile, r_alone ? k & 1 : k);
      if (a.column(round) == k) a.write(a[round], pivot, above + top);
      group.sync();  // Column k is published before any lane reads it.
      const PivotColumn<T> column = qr_step(group, a, pivot, round, k, k + 1, above);
      if (a.column(round) == k) own = column;
    }
    const Reflector<T> h = own.reflector();
    largest = max(largest, finish_column(a, round, h, scalings[round].inverse(), !r_alone, above));
    if (a.row_lane() == 0) tau[a.column(round)] = h.tau;
  });
  return largest;
}

template <Group G, class T, class Class>
COVEY_DEVICE Status householder_qr(G group, Fragment<T, Class>& a, Steps steps, T* tile, T* tau,
                                   bool r_alone = false) {
  Scaling<Real<T>> scalings[Fragment<T, Class>::column_slots];
  Evidence<Real<T>> evidence{.largest_input = scale_columns(group, a, scalings)};
  evidence.largest_output = triangularise(group, a, steps, tile, tau, scalings, r_alone);
  return evidence.status(group, a.lanes());
}

/// What is kept of the column that pivoting has put in a place.
template <class T>
struct PlacedColumn {
  PivotColumn<T> pivot;
  Scaling<Real<T>> scaling;
  std::int32_t source;
};

/// The place of the column with the largest norm from row k down, among the places from k on.
template <Group G, class T, class Class>
COVEY_DEVICE auto choose_pivot(G group, const Fragment<T, Class>& a, const int* places,
                               const Scaling<Real<T>>* scalings, int k) {
  using Candidate = PivotCandidate<Real<T>>;
  Real<T> norms2[Fragment<T, Class>::column_slots]{};
  a.for_each_row(0, [&](int r) {
    if (a.first_row(r) >= Class::columns || a.row(r) >= k)
      a.for_each_column(0, [&](int c) { norms2[c] = add_abs2(norms2[c], a[c].row[r]); });
  });
  a.reduce_columns(group, 0, Plus{}, norms2);
  Candidate best = Candidate::zero(k);
  a.for_each_column(0, [&](int c) {
    if (places[c] >= k) best = max(best, Candidate::of(places[c], norms2[c], scalings[c]));
  });
  if (Class::lanes > warp_size && a.lanes() > warp_size)
    return reduce(group, a.lanes(), best, Max{});
  COVEY_UNROLL
  for (int apart = 1; apart < min(Class::column_lanes, warp_size); apart *= 2)
    best = max(best, group.warp().swap(best, apart * a.width()));
  return best;
}

/// No column moves between registers. Each is published in its new place in the tile when it is
/// chosen, and the fragments are loaded again at the end, in that order.
template <Group G, class T, class Class>
COVEY_DEVICE Status pivoted_qr(G group, Fragment<T, Class>& a, int steps, T* tile, T* tau,
                               PlacedColumn<T>* placed) {
  constexpr int slots = Fragment<T, Class>::column_slots;
  Scaling<Real<T>> scalings[slots];
  Evidence<Real<T>> evidence{.largest_input = scale_columns(group, a, scalings)};
  int places[slots];
  a.for_each_column(0, [&](int c) { places[c] = a.column(c); });
  const auto publish = [&](int c) {
    a.write(a[c], a.column_in(tile, places[c]));
    if (a.row_lane() > 0) return;
    placed[places[c]].scaling = scalings[c];
    placed[places[c]].source = a.column(c);
  };

  group.sync();  // The fragments are loaded before other threads publish columns over them.
  COVEY_UNROLL_BY(1)
  for (int k = 0; k < steps; ++k) {
    const auto best = choose_pivot(group, a, places, scalings, k);
    a.for_each_column(0, [&](int c) {
      const int before = places[c];
      if (before == k) places[c] = best.column;
      if (before == best.column) places[c] = k;
      if (places[c] == k) publish(c);
    });
    group.sync();  // The chosen column is published before any lane reads it.
    ReflectorRows<T, Class> v(a, a.column_in(tile, k), 0, k, Class::columns);
    PivotColumn<T> pivot{a.column_in(tile, k)[k], v.norm2(group)};
    if (best.fraction == 0) pivot = {};
    if (a.row_lane() == 0 && a.column_lane() == 0) placed[k].pivot = pivot;
    const Reflector<T> h = pivot.reflector();
    v.set_head(a, h.head);
    v.apply(group, h.sigma, a, 0, every_column);
  }
  a.for_each_column(0, [&](int c) {
    if (places[c] >= steps) publish(c);
  });
  group.sync();  // Every column is in its place before other threads load it.

  a.load(tile);
  a.for_each_column(0, [&](int c) {
    const PlacedColumn<T>& own = placed[a.column(c)];
    const Reflector<T> h = (a.column(c) < steps ? own.pivot : PivotColumn<T>{}).reflector();
    evidence.largest_output =
        max(evidence.largest_output, finish_column(a, c, h, own.scaling.inverse(), true));
    if (a.row_lane() == 0) tau[a.column(c)] = h.tau;
  });
  return evidence.status(group, a.lanes());
}

/// Makes a flagged matrix's factors NaN.
template <class T, class Class>
COVEY_DEVICE void spoil_factors(Fragment<T, Class>& a, T* tau) {
  a.assign([](int, int) { return not_a_number<T>(); });
  if (a.row_lane() == 0) a.for_each_column(0, [&](int c) { tau[a.column(c)] = not_a_number<T>(); });
}

}  // namespace covey::kernels
