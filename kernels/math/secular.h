// The roots of the secular equation 1 + sum_k weight_k / (value_k - x) = 0, which are the
// eigenvalues of a diagonal matrix plus one of rank one.
#pragma once

#include <cmath>
#include <concepts>

#include "kernels/math/portable.h"
#include "kernels/math/roots.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// An eigenvalue of a block of a tridiagonal matrix, and the ends of its eigenvector, which are all
/// that the next merge needs of it.
template <class R>
struct Eigenpair {
  R value;
  R first;
  R last;
};

template <class R>
struct alignas(2 * sizeof(R)) Pole {
  R value;
  R weight;
};

/// A root, kept as an offset from the nearest pole. Its distance to every pole is then accurate
/// to the last digit, on which the orthogonality of the eigenvectors depends.
template <class R>
struct alignas(2 * sizeof(R)) SecularRoot {
  R origin;
  R offset;

  COVEY_DEVICE R distance_to(R pole) const { return (pole - origin) - offset; }
};

/// The secular function at one point, without the term of the pole at the origin.
template <class R>
struct SecularRest {
  R value = 1;
  R bound = 1;  ///< The sum of the terms' magnitudes, which bounds the rounding error.
  R slope = Format<R>::least_square;
  R half_curvature = 0;

  COVEY_DEVICE void add(Pole<R> pole, SecularRoot<R> x) {
    const R inverse = quick_reciprocal(x.distance_to(pole.value));
    const R term = pole.weight * inverse;
    value += term;
    bound += abs(term);
    slope += term * inverse;
    half_curvature += term * inverse * inverse;
  }

  /// One step of the root finder. The rest is modelled by a hyperbola with its value, slope and
  /// curvature at `offset`, and the origin's term is kept exactly. The model's root is the next
  /// offset. Convergence is then cubic, however small the origin's `weight`.
  COVEY_DEVICE R better_offset(R weight, R offset) const {
    const R bend = half_curvature * quick_reciprocal(slope);
    const R at_origin = 1 + bend * offset;
    // Of a x^2 + b x = c, the root on the side of `offset`, in a form that does not cancel.
    const R a = slope - value * bend;
    const R b = value * at_origin - slope * offset + weight * bend;
    const R c = weight * at_origin;
    const R sum = b + copysign(root(b * b + 4 * a * c).value, b);
    const auto nearer = (b > 0) == (offset > 0);
    return select(nearer, 2 * c, -sum) * reciprocal(select(nearer, sum, 2 * a));
  }
};

/// Three or four steps are the rule. The bound leaves room for bisecting through every digit.
inline constexpr int most_secular_steps = 200;

/// After a step this small, a cubic method's error is below the rounding error.
template <class R>
inline constexpr R last_secular_step = std::same_as<R, float> ? 0x1p-8F : 0x1p-18F;

/// On rare poles the steps bounce between the bracket's ends, so later ones take turns with
/// bisection.
COVEY_DEVICE bool must_bisect(int step) { return step >= 6 && step % 2 == 0; }

/// Each half of a merge's z is a unit vector, so the weights add up to 2 rho, and the last root is
/// nearer its pole than this.
template <class R>
COVEY_DEVICE R secular_reach(R rho) {
  return R(2.125) * rho;
}

/// Whether a merge moves an eigenpair of one half by no more than a rounding error.
template <class R>
COVEY_DEVICE bool deflates(R value, R z, R rho) {
  return !(rho > Format<R>::least_square &&
           rho * std::abs(z) > Format<R>::epsilon * max(std::abs(value), rho));
}

/// Poles are kept this far apart, which is more than a unit of the last place.
template <class R>
COVEY_DEVICE R pole_spacing(R pole, R rho) {
  return R(1.25) * Format<R>::epsilon * max(std::abs(pole), rho);
}

/// Finds the root above pole `k` of `count`, and returns whether it converged. The poles rise
/// strictly, and `reach`, a number near 1, is an upper bound on the sum of their weights.
/// `kernels/eigh/cpu/secular.h` is the same with masks in place of branches.
template <class R>
COVEY_DEVICE bool secular_root(const Pole<R>* poles, int count, int k, R reach, SecularRoot<R>& x) {
  const bool is_last = k == count - 1;
  const int pair = is_last ? k - 1 : k;  // This pole and the next are summed outside the loop.
  Pole<R> near = poles[k];
  Pole<R> far = count == 1 ? Pole<R>{near.value, 0} : poles[is_last ? k - 1 : k + 1];
  x = {near.value, is_last ? reach : (far.value - near.value) / 2};
  R low = 0;
  R high = x.offset;

  COVEY_UNROLL_BY(1)
  for (int step = 0; step < most_secular_steps; ++step) {
    SecularRest<R> rest;
    COVEY_UNROLL_BY(2)
    for (int i = 0; i < count - 2; ++i) rest.add(poles[i < pair ? i : i + 2], x);

    // The sign at the midpoint says which pole is the nearer.
    if (step == 0 && !is_last && rest.value * x.offset + far.weight < near.weight) {
      const Pole<R> lower = near;
      near = far;
      far = lower;
      x = {near.value, -x.offset};
      low = x.offset;
      high = 0;
    }
    rest.add(far, x);

    const R own = near.weight * quick_reciprocal(x.offset);
    const R next = rest.better_offset(near.weight, x.offset);
    if (std::abs(next - x.offset) <= last_secular_step<R> * std::abs(x.offset)) {
      x.offset = next;
      return true;
    }
    if (std::abs(rest.value - own) <= 2 * Format<R>::epsilon * rest.bound) return true;
    (rest.value < own ? low : high) = x.offset;
    const bool trusted = low < next && next < high && !must_bisect(step);
    x.offset = trusted ? next : (low + high) / 2;
  }
  return false;
}

}  // namespace covey::kernels
