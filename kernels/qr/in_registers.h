// Householder QR of a matrix that a grid of lanes holds in registers.
//
// The steps k that fall in one slot of columns make a phase. Phases are unrolled, and each
// leaves out the registers that earlier ones have finished. The steps within a phase are a
// real loop, which keeps even 128 x 128 within the instruction cache.
//
// A matrix smaller than its size class sits as far down the diagonal as it can. The steps that it
// then skips are the first and dearest ones.
#pragma once

#include <cstdint>

#include "covey/status.h"
#include "covey/view.h"
#include "kernels/group/fragment.h"
#include "kernels/group/group.h"
#include "kernels/householder/in_registers.h"
#include "kernels/math/reflector.h"
#include "kernels/math/scaling.h"
#include "kernels/qr/outcome.h"

namespace covey::kernels {

/// The part of a size class's diagonal that a matrix covers.
struct Steps {
  int begin;
  int end;

  /// For a matrix that needs room for `all_columns`.
  template <class Shape, class T>
  COVEY_DEVICE static Steps of(const View<T>& a, std::int64_t all_columns) {
    const int skip =
        min(Shape::rows - static_cast<int>(a.rows), Shape::columns - static_cast<int>(all_columns));
    return {skip, skip + static_cast<int>(min(a.rows, a.columns))};
  }
};

/// Scales a team's column, and returns the magnitude that it had. `size` is that of this thread's
/// entries of it that lie elsewhere.
template <class Part, Group G>
COVEY_DEVICE Magnitude scale_column(G group, typename Part::Column& x, Magnitude size = 0) {
  Part::for_each_row(0, [&](int r) { size = max(size, magnitude(x.row[r])); });
  size = group.warp().reduce(Part::row_lanes, size, Max{});
  const auto factor = column_scaling<decltype(real(x.row[0]))>(size).factor();
  Part::for_each_row(0, [&](int r) { x.row[r] = x.row[r] * factor; });
  return size;
}

/// Scales each column of `a`, notes how in `scalings`, and returns the largest entry's magnitude.
/// `elsewhere(slot)` is that of this thread's entries of the column that `a` does not hold.
template <Group G, class T, class Shape, class Elsewhere>
COVEY_DEVICE Magnitude scale_columns(G group, Fragment<T, Shape>& a, Scaling<Real<T>>* scalings,
                                     Elsewhere elsewhere) {
  Magnitude largest = 0;
  a.for_each_column(0, [&](int c) {
    const Magnitude size = scale_column<Fragment<T, Shape>>(group, a[c], elsewhere(c));
    scalings[c] = column_scaling<Real<T>>(size);
    largest = max(largest, size);
  });
  return largest;
}

/// Puts this thread's column of a finished phase in LAPACK's format, with R at the caller's
/// scale. Returns the magnitude of its largest entry of R.
template <class T, class Shape>
COVEY_DEVICE Magnitude finish_column(Fragment<T, Shape>& a, int phase, const Reflector<T>& h,
                                     Real<T> unscale) {
  const int top = phase * Shape::column_lanes;
  const T diagonal = h.beta * unscale;
  Magnitude largest = magnitude(diagonal);
  a.for_each_row(0, [&](int r) {
    T& entry = a[phase].row[r];
    const bool surely_above = a.last_row(r) < top;
    const bool surely_below = a.first_row(r) >= top + Shape::column_lanes;
    if (surely_above || (!surely_below && a.row(r) < a.column(phase))) {
      entry = entry * unscale;
      largest = max(largest, magnitude(entry));
    } else {
      entry = surely_below || a.row(r) > a.column(phase) ? entry * h.tail_scale : diagonal;
    }
  });
  return largest;
}

/// All that decides a reflector. It takes fewer registers and instructions to keep this.
template <class T>
struct PivotColumn {
  T alpha;
  Real<T> tail2;

  COVEY_DEVICE Reflector<T> reflector() const { return reflector_for(alpha, tail2); }
};

/// Makes reflector k from the published `pivot`, and applies it to the columns from `first_column`
/// on.
template <Group G, class T, class Shape>
COVEY_DEVICE PivotColumn<T> qr_step(G group, Fragment<T, Shape>& a, const T* pivot, int phase,
                                    int k, int first_column) {
  ReflectorRows<T, Shape> v(a, pivot, phase * Shape::column_lanes, k);
  const PivotColumn<T> column{pivot[k], v.norm2(group)};
  const Reflector<T> h = column.reflector();
  v.set_head(a, h.head);
  v.apply(group, h.gain, a, phase, first_column);
  return column;
}

/// Leaves `a` in LAPACK's format, with the reflectors' coefficients in `tau`. Each passes through
/// its own column of `tile`, so one barrier per step is enough.
template <Group G, class T, class Shape>
COVEY_DEVICE Status householder_qr(G group, Fragment<T, Shape>& a, Steps steps, T* tile, T* tau) {
  using Part = Fragment<T, Shape>;
  Scaling<Real<T>> scalings[Part::column_slots];
  Extremes<Real<T>> extremes{
      .of_input = scale_columns(group, a, scalings, [](int) { return Magnitude{0}; })};

  a.for_each_column(0, [&](int phase) {
    const int top = phase * Shape::column_lanes;
    PivotColumn<T> own{};
    COVEY_UNROLL_BY(1)
    for (int k = max(top, steps.begin); k < min(top + Shape::column_lanes, steps.end); ++k) {
      T* const pivot = tile + k * Part::leading;
      if (a.column(phase) == k) a.write(a[phase], pivot, top);
      group.sync();  // Column k is published before any lane reads it.
      const PivotColumn<T> column = qr_step(group, a, pivot, phase, k, k + 1);
      if (a.column(phase) == k) own = column;
    }
    const Reflector<T> h = own.reflector();
    extremes.of_output =
        max(extremes.of_output, finish_column(a, phase, h, scalings[phase].inverse()));
    if (a.row_lane() == 0) tau[a.column(phase)] = h.tau;
  });

  const Status status = extremes.status(group, Shape::lanes);
  if (status != Status::ok) {
    a.assign([](int, int) { return not_a_number<T>(); });
    if (a.row_lane() == 0)
      a.for_each_column(0, [&](int c) { tau[a.column(c)] = not_a_number<T>(); });
  }
  return status;
}

/// Sets `q` to the leading columns of the product of the reflectors in `tile`. Going backwards,
/// reflector k meets only the corner from row and column k on. Nothing is written to shared
/// memory, so there is no barrier.
template <Group G, class T, class Shape>
COVEY_DEVICE void form_q(G group, const T* tile, const T* tau, Steps steps, bool positive_diagonal,
                         Fragment<T, Shape>& q) {
  using Part = Fragment<T, Shape>;
  q.assign([&](int i, int j) {
    if (i != j) return Real<T>{0};
    return positive_diagonal && j < steps.end ? sign_of(tile[j * (Part::leading + 1)]) : 1;
  });
  COVEY_UNROLL
  for (int phase = Part::column_slots - 1; phase >= 0; --phase) {
    const int top = phase * Shape::column_lanes;
    COVEY_UNROLL_BY(1)
    for (int k = min(top + Shape::column_lanes, steps.end) - 1; k >= max(top, steps.begin); --k) {
      ReflectorRows<T, Shape> v(q, tile + k * Part::leading, top, k);
      v.set_head(q, 1);
      v.apply(group, -tau[k], q, phase, k);
    }
  }
}

}  // namespace covey::kernels
