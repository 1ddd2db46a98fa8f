// Facts about a matrix, found in long double and by other methods than any back end's. They show
// whether a flag was deserved, and whether a small eigenvalue has its digits.
#pragma once

#include <Eigen/Core>
#include <complex>
#include <cstdint>

#include "tests/support/fixtures.h"

namespace covey::testing {

using Long = long double;
using Exact = Eigen::Matrix<std::complex<Long>, Eigen::Dynamic, Eigen::Dynamic>;
using Sizes = Eigen::Matrix<Long, Eigen::Dynamic, 1>;

template <class T>
Exact exact(const Batch<T>& batch, std::int64_t b) {
  return Exact::NullaryExpr(batch.rows(), batch.columns(), [&](Eigen::Index i, Eigen::Index j) {
    return std::complex<Long>(std::real(batch(b, i, j)), std::imag(batch(b, i, j)));
  });
}

/// A close lower bound on 1 / (the least singular value) once the columns have unit length, and so
/// on that matrix's condition number.
Long least_condition(Exact a);

/// How many eigenvalues of Av = lambda Bv lie below `bound`, by Sylvester's law of inertia.
/// Elimination does not feel the sizes of the rows, so this is right for graded matrices too.
int eigenvalues_below(const Exact& a, const Exact& b, Long bound);

/// By elimination with partial pivoting.
std::complex<Long> determinant_of(Exact a);

/// The largest magnitude of an eigenvalue, as the limit of |A^k|^(1/k).
Long spectral_radius(Exact a);

}  // namespace covey::testing
