// QR of a triangle stacked on dense rows: [top; rows] = Q [R; 0].
//
// Reflector k has its head in row k of the triangle and its tail in all the dense rows, so the
// triangle's zeros cost nothing, as in LAPACK's tpqrt. With sqrt(ridge) I on top, where the ridge
// may be zero, this serves least squares and the Gram solve. With an earlier R on top it is an
// update, at n^2 operations per row.
#pragma once

#include "kernels/math/scaling.h"
#include "kernels/math/stacked_reflector.h"
#include "kernels/primitives/gpu/product.h"

namespace covey::kernels {

/// Everything is at the scale of `scalings`, column by column.
template <class T>
struct StackedFactors {
  using R = Real<T>;

  /// `dense` holds the dense rows. The arrays have room for `capacity` columns.
  COVEY_HOST_DEVICE constexpr StackedFactors(Arena& arena, Tile<T> dense, int capacity)
      : tails(dense),
        reflectors(arena.take<StackedReflector<T>>(capacity)),
        triangle(arena.take<T>(capacity * (capacity + 1) / 2)),
        scalings(arena.take<Scaling<R>>(capacity)) {}

  /// The top, which R replaces above the diagonal. R's own diagonal is kept apart, so that one
  /// thread can write it while others still read the top's.
  COVEY_DEVICE T& operator()(int i, int j) const { return triangle[j * (j + 1) / 2 + i]; }
  COVEY_DEVICE R diagonal(int k) const { return reflectors[k].beta; }

  /// Applies reflector k, or its adjoint, to a column whose entry in the top's row k is `above`.
  /// Only the lane that owns row k need pass `above`. Returns its new value.
  template <Group G>
  COVEY_DEVICE T reflect(G group, Team team, int k, bool adjoint, T above, T* column) const {
    const StackedReflector<T> h = reflectors[k];
    const T* const tail = tails.column(k);
    const T dot = dot_product<2>(
        group, team.range(tails.rows), 0, [&](int i) { return conj(tail[i]); }, column);
    above = group.warp().broadcast(team.width, above, k & (team.width - 1));
    const T weight = h.weight(above, dot, adjoint);
    team.for_each_own(0, tails.rows,
                      [&](int i) { column[i] = add_product(column[i], tail[i], weight); });
    return adjoint ? h.new_above(above, dot) : add_product(above, h.head, weight);
  }

  Tile<T> tails;
  StackedReflector<T>* reflectors;
  T* triangle;  ///< Packed by columns.
  Scaling<R>* scalings;
};

// A top is prepared a column at a time by a team, which calls `measure` and then `scale`.

/// A top that is a multiple of the identity.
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

/// A top that is the triangle already in place, times `weight + weight_error`.
template <class T>
struct TriangularTop {
  static constexpr bool is_dense = true;
  Real<T> weight;
  Real<T> weight_error;

  COVEY_DEVICE Magnitude measure(const StackedFactors<T>& f, Team team, int j) const {
    Magnitude peak = 0;
    team.for_each_own(0, j + 1, [&](int i) {
      f(i, j) = fused_product(f(i, j), weight, f(i, j) * weight_error);
      peak = max(peak, magnitude(f(i, j)));
    });
    return peak;
  }
  COVEY_DEVICE void scale(const StackedFactors<T>& f, Team team, int j, Real<T> factor) const {
    team.for_each_own(0, j + 1, [&](int i) { f(i, j) = f(i, j) * factor; });
  }
};

}  // namespace covey::kernels
