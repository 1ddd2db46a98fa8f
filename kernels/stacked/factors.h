// QR of a triangle stacked on dense rows: [top; rows] = Q [R; 0].
//
// Reflector k has its head in row k of the triangle and its tail in all the dense rows, so the
// triangle's zeros cost nothing. With sqrt(ridge) I on top, even of zero, this factors every
// least-squares problem. With an earlier R on top it is an update, at n^2 per row.
#pragma once

#include "kernels/group/group.h"
#include "kernels/group/tile.h"
#include "kernels/math/reflector.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// Everything is at the scale of `scalings`, column by column.
template <class T>
struct StackedFactors {
  using R = Real<T>;

  /// What it needs besides the tile, in entries of T.
  COVEY_HOST_DEVICE static constexpr int entries(int columns) {
    return columns * (columns + 1) / 2 + 4 * columns;
  }

  /// `memory` has room for `capacity` columns.
  COVEY_DEVICE StackedFactors(Tile<T> dense, T* memory, int capacity)
      : tails(dense),
        heads(memory),
        gains(memory + capacity),
        diagonal(reinterpret_cast<R*>(memory + 2 * capacity)),
        scalings(reinterpret_cast<Scaling<R>*>(memory + 3 * capacity)),
        triangle(memory + 4 * capacity) {}

  /// The top, which R replaces above the diagonal. R's own diagonal is kept apart, so that one
  /// thread can write it while others still read the top's.
  COVEY_DEVICE T& operator()(int i, int j) const { return triangle[j * (j + 1) / 2 + i]; }

  /// Makes reflector k, given the squared norm of its tail.
  COVEY_DEVICE Reflector<T> reflector(int k, R tail2) const {
    // A tail whose squares underflow still counts: it is all of A, next to a far greater ridge.
    return reflector_for((*this)(k, k), max(tail2, Format<R>::least_normal));
  }

  COVEY_DEVICE void keep(int k, const Reflector<T>& h) const {
    heads[k] = h.head;
    gains[k] = h.gain;
    diagonal[k] = h.beta;
  }

  /// Applies I + gain w w^H for reflector k to a column, whose entry in the top's row k is
  /// `above`. Only the lane that owns row k passes that, and gets back the new one.
  template <Group G>
  COVEY_DEVICE T reflect(G group, Team team, int k, T gain, T above, T* column) const {
    const T* const tail = tails.column(k);
    T dot = conj(heads[k]) * above;
    team.for_each_own(0, tails.rows,
                      [&](int i) { dot = add_product(dot, conj(tail[i]), column[i]); });
    const T weight = gain * team_sum(group, team.width, dot);
    team.for_each_own(0, tails.rows,
                      [&](int i) { column[i] = add_product(column[i], tail[i], weight); });
    return add_product(above, heads[k], weight);
  }

  Tile<T> tails;
  T* heads;
  T* gains;
  R* diagonal;
  Scaling<R>* scalings;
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
