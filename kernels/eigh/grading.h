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

#include "kernels/math/jacobi_rotation.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// A diagonal is wide if it has no negative entry, and its largest is more than 2^this times its
/// least. Zeros are dead sensors, and do not count. Short of that, and with a condition of 10 for
/// C, the tridiagonal form leaves relative errors below 1e-3 in single precision and 1e-8 in
/// double.
template <class R>
inline constexpr int wide_diagonal_exponent = Format<R>::epsilon > 1e-10 ? 6 : 17;

/// Whether a Cholesky pivot of C, given as 1 / sqrt(pivot), is above 64 eps. If not, the entries do
/// not determine the least eigenvalue, and the tridiagonal form is as good as Jacobi's method.
template <class R>
COVEY_DEVICE auto is_firm_pivot(R inverse_root) {
  return inverse_root * inverse_root < 1 / (64 * Format<R>::epsilon);
}

/// The entry of D for a diagonal entry of A. A dead sensor gets the least gain that can be divided
/// by.
template <class R>
COVEY_DEVICE R gain_of(R diagonal) {
  using std::sqrt;
  return sqrt(max(diagonal, R{Format<R>::least_normal * Format<R>::epsilon}));
}

/// A generalized problem's A is scaled to 2^pencil_exponent. That is as high as a definite B's
/// inverse allows, and leaves most of the range to a graded matrix's small entries.
template <class R>
inline constexpr int pencil_exponent = Format<R>::bias - Format<R>::digits - 12;

/// Takes the trace of B's inverse, once B has a unit diagonal. Cholesky's pivots alone would pass
/// many a singular B. A pivot that is not positive makes the trace NaN.
template <class R>
COVEY_DEVICE auto is_safely_definite(R inverse_trace) {
  return 4 * Format<R>::epsilon * inverse_trace < 1;
}

/// Two to ten sweeps are the rule.
inline constexpr int most_jacobi_sweeps = 40;

}  // namespace covey::kernels
