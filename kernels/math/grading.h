// Graded matrices, and what every back end does with them.
//
// A matrix is graded if it is D C D, for a well-conditioned positive definite C and a diagonal D
// whose entries lie far apart: a covariance of sensors with unequal gains. Its entries fix even its
// least eigenvalues to nearly full precision, but a reduction to tridiagonal form has errors of eps
// times the largest. So such a matrix is factored as G G^H by Cholesky, and the columns of G are
// rotated until they are orthogonal (one-sided Jacobi, as in LAPACK's gesvj). They are then the
// eigenvectors, and their squared norms the eigenvalues. Each step's errors go with each row's own
// size.
#pragma once

#include <cmath>

#include "kernels/math/roots.h"
#include "kernels/math/scalar.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// A diagonal is wide if it has no negative entry, and its largest is more than 2^this times its
/// least. Zeros are dead sensors, and do not count. Short of that, and with a condition of 10 for
/// C, the tridiagonal form leaves relative errors below 1e-3 in single precision and 1e-8 in
/// double.
template <class R>
inline constexpr int wide_diagonal_exponent = Format<R>::epsilon > 1e-10 ? 6 : 17;

/// Takes 1 / sqrt(pivot), from the Cholesky factor of the matrix with a unit diagonal. With a
/// lesser pivot the entries do not fix the least eigenvalue either, and the tridiagonal form is as
/// good.
template <class R>
COVEY_DEVICE auto is_firm_pivot(R inverse_root) {
  return inverse_root * inverse_root < 1 / (64 * Format<R>::epsilon);
}

/// The D of a diagonal entry. A dead sensor's is the least that can be divided by.
template <class R>
COVEY_DEVICE R gain_of(R diagonal) {
  using std::sqrt;
  return sqrt(max(diagonal, R{Format<R>::least_normal * Format<R>::epsilon}));
}

/// A generalized problem's A is scaled to 2^pencil_exponent. That is as high as a definite B's
/// inverse allows, and leaves most of the range to a graded matrix's small entries.
template <class R>
inline constexpr int pencil_exponent = Format<R>::bias - Format<R>::digits - 12;

/// Two to ten sweeps are the rule.
inline constexpr int most_jacobi_sweeps = 40;

/// A column of G is kept as a scale and entries of at most about 1, so that columns from both ends
/// of the type's range can meet.
template <class R>
struct ScaledNorm {
  R scale;
  R norm2;  ///< Of the entries.
};

/// The rotation that makes two columns x and y orthogonal.
template <class T>
class JacobiRotation {
  using R = Real<T>;

 public:
  /// Whether the cosine of the columns' angle is more than the rounding error of a sum of `rows`.
  COVEY_DEVICE static auto is_needed(R x_norm2, R y_norm2, T dot, int rows) {
    const float tolerance = 2 + std::sqrt(static_cast<float>(rows)) / 4;
    return abs2(dot) > abs2(R{tolerance * Format<R>::epsilon}) * x_norm2 * y_norm2;
  }

  /// `dot` is x^H y, of the entries. Where it is not `wanted`, the rotation changes nothing.
  template <class Mask>
  COVEY_DEVICE JacobiRotation(ScaledNorm<R> x, ScaledNorm<R> y, T dot, Mask wanted) {
    const R x_length = x.scale * root(x.norm2).value;
    const R y_length = y.scale * root(y.norm2).value;
    const R unit = reciprocal(max(x_length, y_length));
    const R x_share = abs2(x_length * unit);
    const R y_share = abs2(y_length * unit);
    const T of_x = dot * (x_share * reciprocal(x.norm2));
    const T of_y = conj(dot) * (y_share * reciprocal(y.norm2));
    const R coupling2 = real(of_x * of_y);
    const R spread = (y_share - x_share) * R{0.5};
    // The lesser of the two angles, in a form that does not cancel.
    const R gain = reciprocal(spread + copysign(root(spread * spread + coupling2).value, spread));
    const R tangent2 = coupling2 * gain * gain;
    const Root<R> secant = root(1 + tangent2);
    cosine_less_one_ =
        select(wanted, -tangent2 * secant.inverse * reciprocal(1 + secant.value), R{0});
    into_x_ = select(wanted, of_y * (-gain * secant.inverse), T{});
    into_y_ = select(wanted, of_x * (gain * secant.inverse), T{});
  }

  /// The change is summed first. A cosine that rounds to 1 would lengthen the columns every time.
  COVEY_DEVICE void apply(T& x, T& y) const {
    const T old_x = x;
    x = x + add_product(x * cosine_less_one_, into_x_, y);
    y = y + add_product(y * cosine_less_one_, into_y_, old_x);
  }

 private:
  R cosine_less_one_;
  T into_x_;
  T into_y_;
};

}  // namespace covey::kernels
