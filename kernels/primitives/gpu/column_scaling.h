// Scales each column of a matrix by its own power of two, in a tile or in registers.
#pragma once

#include "kernels/math/scaling.h"
#include "kernels/runtime/cuda/fragment.h"
#include "kernels/runtime/cuda/team.h"

namespace covey::kernels {

template <class R>
COVEY_DEVICE Scaling<R> column_scaling(Magnitude peak) {
  return Scaling<R>(peak, column_exponent<R>);
}

/// Scales a team's column, and returns the magnitude that it had. `peak` is the magnitude of any
/// entries of the column that this thread holds elsewhere.
template <Group G, class T>
COVEY_DEVICE Magnitude scale_column(G group, RowRange range, T* x, Magnitude peak = 0) {
  range.for_each_row(0, [&](int i) { peak = max(peak, magnitude(x[i])); });
  peak = group.warp().reduce(range.width, peak, Max{});
  const Real<T> factor = column_scaling<Real<T>>(peak).factor();
  range.set_rows(0, x, [&](int i) { return x[i] * factor; });
  return peak;
}

/// Scales each column of `a`, notes how in `scalings`, and returns the largest magnitude seen.
template <Group G, class T>
COVEY_DEVICE Magnitude scale_columns(G group, int width, Tile<T> a, Scaling<Real<T>>* scalings) {
  Magnitude largest = 0;
  for_each_column(group, width, a.rows, a.columns, [&](int j, RowRange range) {
    const Magnitude peak = scale_column(group, range, a.column(j));
    if (range.leads()) scalings[j] = column_scaling<Real<T>>(peak);
    largest = max(largest, peak);
  });
  return largest;
}

/// The largest magnitude in one lane's rows of a column in registers.
template <class Frag>
COVEY_DEVICE Magnitude partial_peak(const typename Frag::Column& x) {
  Magnitude peak = 0;
  Frag::for_each_row(0, [&](int r) { peak = max(peak, magnitude(x.row[r])); });
  return peak;
}

template <class Frag>
COVEY_DEVICE void scale_rows(typename Frag::Column& x, Real<typename Frag::Entry> factor) {
  Frag::for_each_row(0, [&](int r) { x.row[r] = x.row[r] * factor; });
}

/// Scales each column of `a`, notes how in `scalings`, and returns the largest entry's magnitude.
template <Group G, class T, class Class>
COVEY_DEVICE Magnitude scale_columns(G group, Fragment<T, Class>& a, Scaling<Real<T>>* scalings) {
  using Frag = Fragment<T, Class>;
  Magnitude peaks[Frag::column_slots];
  a.for_each_column(0, [&](int c) { peaks[c] = partial_peak<Frag>(a[c]); });
  a.reduce_columns(group, 0, Max{}, peaks);
  Magnitude largest = 0;
  a.for_each_column(0, [&](int c) {
    scalings[c] = column_scaling<Real<T>>(peaks[c]);
    scale_rows<Frag>(a[c], scalings[c].factor());
    largest = max(largest, peaks[c]);
  });
  return largest;
}

/// Undoes `scale_columns`, and returns the magnitude of this thread's largest entry.
template <class T, class Class>
COVEY_DEVICE Magnitude unscale_columns(Fragment<T, Class>& a, const Scaling<Real<T>>* scalings) {
  using Frag = Fragment<T, Class>;
  Magnitude largest = 0;
  a.for_each_column(0, [&](int c) {
    scale_rows<Frag>(a[c], scalings[c].inverse());
    largest = max(largest, partial_peak<Frag>(a[c]));
  });
  return largest;
}

}  // namespace covey::kernels
