// The rank rule, for every solver and back end. A matrix is rank deficient if, once its columns
// have unit length, its least singular value is below 256 eps.
//
// Exactly dependent columns leave a few eps there, and a matrix whose condition number is below
// 0.002 / eps has 500 eps or more. So an estimate will do, provided that it is never too low. This
// one is LINPACK's (trco): two solves with R, at n^2 operations each.
//
// Cholesky's R has the square roots of A's singular values. Once A has a unit diagonal, it counts
// as singular if its least is below 128 eps. That leaves more room, since scaling both sides alike
// may leave a worse condition than unit columns would.
#pragma once

#include <cstdint>

#include "kernels/math/scalar.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

enum class TriangleOf : std::uint8_t { qr, cholesky };

/// A substitution's partial sum plus 1 or -1, whichever makes it grow. That 1 is the entry of a
/// right-hand side that is chosen as the solve goes.
template <class T>
COVEY_DEVICE T grown(T sum) {
  return from_parts<T>(real(sum) + copysign(Real<T>{1}, real(sum)), imag(sum));
}

/// A `probe` is the triangle R of a matrix's QR, and a vector w, wherever a back end keeps them.
/// Below, `norm2` is the squared norm of column k, and `inverse` is 1 / r_kk.
///
///   product(factor)    the product of `factor(norm2, inverse)` over the columns
///   sum(term)          the sum of `term(w_k, norm2)`, which may change w_k
///   solve_growing()    w = R^-1 e, with each entry of e chosen by `grown`
///   solve_adjoint()    w = R^-H w
///   all(holds)         whether `holds` for every matrix that is solved in lockstep with this one
///
/// A zero on the diagonal, or an overflow, fails both comparisons and counts as deficient.
template <class T, TriangleOf Source = TriangleOf::qr, class Probe>
COVEY_DEVICE auto is_rank_deficient(Probe& probe) {
  using R = Real<T>;
  constexpr auto eps = Format<R>::epsilon;
  constexpr auto most_growth2 = 1 / (Source == TriangleOf::qr ? 256 * eps * 256 * eps : 128 * eps);

  // With unit columns, the least singular value is above |det R| / sqrt(3). That clears most tall
  // or small matrices with no solve.
  const R inverse_det2 =
      probe.product([](R norm2, R inverse) { return norm2 * inverse * inverse; });
  const auto is_clear = inverse_det2 < most_growth2 / 3;
  if (probe.all(is_clear)) return !is_clear;

  // With the columns' norms in D, the triangle of unit columns is U = R D^-1. One step of inverse
  // iteration is z = U^-1 e = D w, and then y = U^-H z = R^-H D z.
  probe.solve_growing();
  const R z2 = probe.sum([](T& w, R norm2) {
    const T unweighted = w;
    w = w * norm2;
    return real(conj(unweighted) * w);
  });
  probe.solve_adjoint();
  const R y2 = probe.sum([](T& y, R /*norm2*/) { return abs2(y); });
  return !(is_clear || y2 < most_growth2 * z2);
}

}  // namespace covey::kernels
