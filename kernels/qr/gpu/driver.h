// Householder QR, as in LAPACK's geqrf: scale the columns, triangularise, scale R back, and give
// the status. It stands here for a tile, and for fragments in registers.
#pragma once

#include "covey/status.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/qr_in_memory.h"
#include "kernels/primitives/gpu/qr_in_registers.h"
#include "kernels/qr/gpu/pivoting.h"
#include "kernels/runtime/cuda/transfer.h"
#include "lib/operations/qr.h"

namespace covey::kernels {

/// Returns R to the caller's scale, and the largest magnitude that this thread saw in it.
template <Group G, class T>
COVEY_DEVICE Magnitude unscale_r(G group, int width, Tile<T> a, const Scaling<Real<T>>* scalings) {
  Magnitude largest = 0;
  for_each_column(group, width, a.rows, a.columns, [&](int j, RowRange range) {
    range.end = min(range.end, j + 1);
    const Real<T> factor = scalings[j].inverse();
    range.set_rows(0, a.column(j), [&](int i) {
      const T entry = a(i, j) * factor;
      largest = max(largest, magnitude(entry));
      return entry;
    });
  });
  return largest;
}

/// Overwrites `a` and `tau` with LAPACK's format. `scalings` is scratch, one per column, and
/// `buffer` may be empty. The caller has a barrier before, and needs one after.
template <Group G, class T>
COVEY_DEVICE Status householder_qr(G group, int width, Tile<T> a, T* tau,
                                   Scaling<Real<T>>* scalings, Pivots<Real<T>> pivots,
                                   Tile<T> buffer) {
  Evidence<Real<T>> evidence{.largest_input = scale_columns(group, width, a, scalings)};
  if (pivots.order != nullptr) {
    triangularise_with_pivoting(group, width, a, tau, scalings, pivots);
  } else {
    triangularise(group, width, a, tau, buffer);
  }
  group.sync();  // The last reflector has been applied before other teams unscale those columns.
  evidence.largest_output = unscale_r(group, width, a, scalings);

  const Status status = evidence.status(group, group.size());
  if (status != Status::ok) {
    assign(group, width, a, [](int, int) { return not_a_number<T>(); });
    for (int k = group.thread_rank(); k < min(a.rows, a.columns); k += group.size())
      tau[k] = not_a_number<T>();
  }
  return status;
}

/// Puts this thread's column of a finished round in LAPACK's format, with R at the caller's
/// scale. Returns the magnitude of its largest entry of R.
template <class T, class Class>
COVEY_DEVICE Magnitude finish_column(Fragment<T, Class>& a, int round, const Reflector<T>& h,
                                     Real<T> unscale) {
  const int top = round * Class::column_lanes;
  const T diagonal = h.beta * unscale;
  Magnitude largest = magnitude(diagonal);
  a.for_each_row(0, [&](int r) {
    T& entry = a[round].row[r];
    const bool surely_above = a.last_row(r) < top;
    const bool surely_below = a.first_row(r) >= top + Class::column_lanes;
    if (surely_above || (!surely_below && a.row(r) < a.column(round))) {
      entry = entry * unscale;
      largest = max(largest, magnitude(entry));
    } else {
      entry = surely_below || a.row(r) > a.column(round) ? entry * h.tail_scale : diagonal;
    }
  });
  return largest;
}

/// Leaves `a` in LAPACK's format, with the reflectors' coefficients in `tau`. Each reflector passes
/// through its own column of `tile`, so one barrier per step is enough.
template <Group G, class T, class Class>
COVEY_DEVICE Status householder_qr(G group, Fragment<T, Class>& a, Steps steps, T* tile, T* tau) {
  using Frag = Fragment<T, Class>;
  Scaling<Real<T>> scalings[Frag::column_slots];
  Evidence<Real<T>> evidence{
      .largest_input = scale_columns(group, a, scalings, [](int) { return Magnitude{0}; })};

  a.for_each_column(0, [&](int round) {
    const int top = round * Class::column_lanes;
    PivotColumn<T> own{};
    COVEY_UNROLL_BY(1)
    for (int k = max(top, steps.begin); k < min(top + Class::column_lanes, steps.end); ++k) {
      T* const pivot = tile + k * Frag::leading;
      if (a.column(round) == k) a.write(a[round], pivot, top);
      group.sync();  // Column k is published before any lane reads it.
      const PivotColumn<T> column = qr_step(group, a, pivot, round, k, k + 1);
      if (a.column(round) == k) own = column;
    }
    const Reflector<T> h = own.reflector();
    evidence.largest_output =
        max(evidence.largest_output, finish_column(a, round, h, scalings[round].inverse()));
    if (a.row_lane() == 0) tau[a.column(round)] = h.tau;
  });

  const Status status = evidence.status(group, Class::lanes);
  if (status != Status::ok) {
    a.assign([](int, int) { return not_a_number<T>(); });
    if (a.row_lane() == 0)
      a.for_each_column(0, [&](int c) { tau[a.column(c)] = not_a_number<T>(); });
  }
  return status;
}

/// Stores tiles that are in LAPACK's format: whole, or with zeros in place of the reflectors.
template <Group G, class T, int Matrices, int Abreast>
COVEY_DEVICE void store_r(G group, Tiles<T, Matrices, Abreast> factors, View<T> r,
                          const detail::QrProblem<T>& problem) {
  // x - x is 0, except in a flagged matrix, where it is NaN as it should be.
  const auto zero = [](T x) { return x - x; };  // NOLINT(misc-redundant-expression)
  if (problem.in_place) {
    store(group, factors, r);
  } else if (problem.positive_diagonal) {
    for_each_entry(group, r, factors, [&](T& global, const T& local, int i, int j) {
      global = i <= j ? local * sign_of((&local)[(i - j) * factors.leading]) : zero(local);
    });
  } else {
    for_each_entry(group, r, factors, [&](T& global, const T& local, int i, int j) {
      global = i <= j ? local : zero(local);
    });
  }
}

}  // namespace covey::kernels
