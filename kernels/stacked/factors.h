// QR of a triangle stacked on dense rows: [top; rows] = Q [R; 0].
//
// Reflector k has its head in row k of the triangle and its tail in all the dense rows, so the
// triangle's zeros cost nothing. With sqrt(ridge) I on top, even of zero, this serves the Gram
// solve and all but plain least squares. With an earlier R on top it is an update, at n^2 per row.
#pragma once

#include "kernels/group/group.h"
#include "kernels/group/tile.h"
#include "kernels/math/scaling.h"
#include "kernels/math/stacked_reflector.h"

namespace covey::kernels {

/// Everything is at the scale of `scalings`, column by column.
template <class T>
struct StackedFactors {
  using R = Real<T>;

  /// For a column's reflector and its scaling, in entries of T.
  static constexpr int per_column = sizeof(StackedReflector<T>) / sizeof(T) + 1;

  /// What it needs besides the tile, in entries of T.
  COVEY_HOST_DEVICE static constexpr int entries(int columns) {
    return columns * (columns + 1) / 2 + per_column * columns;
  }

  /// `memory` has room for `capacity` columns.
  COVEY_DEVICE StackedFactors(Tile<T> dense, T* memory, int capacity)
      : tails(dense),
        scalings(reinterpret_cast<Scaling<R>*>(memory)),
        reflectors(reinterpret_cast<StackedReflector<T>*>(memory + capacity)),
        triangle(memory + per_column * capacity) {}

  /// The top, which R replaces above the diagonal. R's own diagonal is kept apart, so that one
  /// thread can write it while others still read the top's.
  COVEY_DEVICE T& operator()(int i, int j) const { return triangle[j * (j + 1) / 2 + i]; }
  COVEY_DEVICE R diagonal(int k) const { return reflectors[k].beta; }

  /// Applies reflector k, or its adjoint, to a column whose entry in the top's row k is `above`.
  /// Only the lane that owns row k passes that. Returns the new one.
  template <Group G>
  COVEY_DEVICE T reflect(G group, Team team, int k, bool adjoint, T above, T* column) const {
    const StackedReflector<T> h = reflectors[k];
    const T* const tail = tails.column(k);
    T dot = 0;
    team.for_each_own(0, tails.rows,
                      [&](int i) { dot = add_product(dot, conj(tail[i]), column[i]); });
    dot = team_sum(group, team.width, dot);
    above = group.warp().broadcast(team.width, above, k & (team.width - 1));
    const T weight = h.weight(above, dot, adjoint);
    team.for_each_own(0, tails.rows,
                      [&](int i) { column[i] = add_product(column[i], tail[i], weight); });
    return adjoint ? h.new_above(above, dot) : add_product(above, h.head, weight);
  }

  Tile<T> tails;
  Scaling<R>* scalings;
  StackedReflector<T>* reflectors;
  T* triangle;
};

// A top is prepared a column at a time by a team, which calls `measure` and then `scale`.

/// A multiple of the identity.
template <class T>
struct DiagonalTop {
  static constexpr bool is_dense = false;
  Real<T> entry;

  COVEY_DEVICE Magnitude measure(const StackedFactors<T>& /*f*/, Team /*team*/, int /*j*/) const {
    return magnitude(entry);
  }
  COVEY_DEVICE void scale(const StackedFactors<T>& f, Team team, int j, Real<T> factor) const {
    if (team.owns(j)) f(j, j) = entry * factor;
  }
};

/// The triangle that is already in place, times `weight + weight_error`.
template <class T>
struct TriangularTop {
  static constexpr bool is_dense = true;
  Real<T> weight;
  Real<T> weight_error;

  COVEY_DEVICE Magnitude measure(const StackedFactors<T>& f, Team team, int j) const {
    Magnitude size = 0;
    team.for_each_own(0, j + 1, [&](int i) {
      f(i, j) = fused_product(f(i, j), weight, f(i, j) * weight_error);
      size = max(size, magnitude(f(i, j)));
    });
    return size;
  }
  COVEY_DEVICE void scale(const StackedFactors<T>& f, Team team, int j, Real<T> factor) const {
    team.for_each_own(0, j + 1, [&](int i) { f(i, j) = f(i, j) * factor; });
  }
};

}  // namespace covey::kernels
