// The SVD of a real 2 x 2 matrix in each lane, by formula. That takes two thirds of the time of a
// reflector and a sweep.
//
// A is a multiple p of a rotation plus a multiple q of a reflection, where p and q are complex
// numbers. The singular values are |p| +- |q|. U rotates by the mean of their two angles, and V by
// half of their difference.
#pragma once

#include "kernels/runtime/cpu/matrix.h"
#include "kernels/svd/cpu/bidiagonal_qr.h"

namespace covey::kernels::cpu {

/// Returns |z|, and replaces z with z / |z|, or with 1 where it is too small to square.
template <class V>
V split_off_modulus(Complex<V>& z) {
  const auto is_negligible = abs2(z) < Format<V>::least_square;
  const Root<V> modulus = root(max(abs2(z), V{Format<V>::least_square}));
  z = select(is_negligible, Complex<V>{1}, z * modulus.inverse);
  return select(is_negligible, V{0}, modulus.value);
}

/// Leaves in `results` what its `scale` and `diagonalise` would, and returns the former's exponent.
template <class V, int Span>
V solve_two_by_two(Matrix<V, Span> x, const BidiagonalQr<V, Span>& results) {
  using C = Complex<V>;
  const V shift = shift_for(x.largest(), bidiagonal_exponent);
  const auto entry = [&](int i, int j) { return x.get(i, j) * power_of_two(shift); };
  C p = C{entry(0, 0) + entry(1, 1), entry(1, 0) - entry(0, 1)} * V{0.5};
  C q = C{entry(0, 0) - entry(1, 1), entry(1, 0) + entry(0, 1)} * V{0.5};
  const V larger = split_off_modulus(p) + split_off_modulus(q);
  results.d[0] = larger;
  // The determinant has no cancellation for a triangular matrix, where |p| - |q| would.
  results.d[1] = (entry(0, 0) * entry(1, 1) - entry(0, 1) * entry(1, 0)) /
                 max(larger, V{Format<V>::least_normal});
  if (results.left.rows == 0) return shift;

  const C both = p * q;
  C halfway = select(both.re < 0, C{both.im, 1 - both.re}, C{1 + both.re, both.im});
  split_off_modulus(halfway);
  const auto put = [](Matrix<V, Span> to, C rotation) {
    if (Span > 1) to.clear();
    to.set(0, 0, rotation.re);
    to.set(1, 0, rotation.im);
    to.set(0, 1, -rotation.im);
    to.set(1, 1, rotation.re);
  };
  put(results.left, halfway);
  put(results.right, conj(p) * halfway);
  return shift;
}

}  // namespace covey::kernels::cpu
