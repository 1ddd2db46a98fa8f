// One rotation of the one-sided Jacobi method, as in LAPACK's gesvj.
#pragma once

#include <cmath>

#include "kernels/math/roots.h"
#include "kernels/math/scalar.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// A column is kept as a scale and entries of at most about 1, so that columns from both ends
/// of the type's range can be rotated together.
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
    const R x_weight = abs2(x_length * unit);
    const R y_weight = abs2(y_length * unit);
    const T of_x = dot * (x_weight * reciprocal(x.norm2));
    const T of_y = conj(dot) * (y_weight * reciprocal(y.norm2));
    const R coupling2 = real(of_x * of_y);
    const R spread = (y_weight - x_weight) * R{0.5};
    // The lesser of the two angles, in a form that does not cancel.
    const R tangent_per_dot =
        reciprocal(spread + copysign(root(spread * spread + coupling2).value, spread));
    const R tangent2 = coupling2 * tangent_per_dot * tangent_per_dot;
    const Root<R> secant = root(1 + tangent2);
    cosine_less_one_ =
        select(wanted, -tangent2 * secant.inverse * reciprocal(1 + secant.value), R{0});
    into_x_ = select(wanted, of_y * (-tangent_per_dot * secant.inverse), T{});
    into_y_ = select(wanted, of_x * (tangent_per_dot * secant.inverse), T{});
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
