#include "tests/support/oracles.h"

#include <Eigen/Core>
#include <cmath>
#include <limits>

namespace covey::testing {

Long least_condition(Exact a) {
  // Gram-Schmidt, twice over, leaves A times `inverse` orthonormal.
  const Eigen::Index n = a.cols();
  Exact inverse = Exact::Identity(n, n);
  for (Eigen::Index j = 0; j < n; ++j) {
    if (a.col(j).norm() == 0) return std::numeric_limits<Long>::infinity();
    a.col(j).normalize();
    for (Eigen::Index step = 0; step < 2 * j; ++step) {
      const std::complex<Long> overlap = a.col(step % j).dot(a.col(j));
      a.col(j) -= overlap * a.col(step % j);
      inverse.col(j) -= overlap * inverse.col(step % j);
    }
    const Long left = a.col(j).norm();
    if (left < 1e-17L) return 1e17L;
    a.col(j) /= left;
    inverse.col(j) /= left;
  }
  Eigen::Index longest = 0;
  inverse.colwise().norm().maxCoeff(&longest);
  Exact x = Exact::Identity(n, n).col(longest);
  for (int step = 0; step < 8; ++step)
    x = inverse.adjoint().lazyProduct(Exact(inverse.lazyProduct(x))).normalized().eval();
  return inverse.lazyProduct(x).norm();
}

int eigenvalues_below(const Exact& a, const Exact& b, Long bound) {
  Exact rest = a - bound * b;
  int negative = 0;
  for (Eigen::Index k = 0, n = a.rows(); k < n; ++k) {
    const Long pivot = rest(k, k).real();
    negative += pivot < 0 ? 1 : 0;
    for (Eigen::Index j = k + 1; j < n; ++j)
      rest.col(j).tail(n - j) -= rest.col(k).tail(n - j) * (conj(rest(j, k)) / pivot);
  }
  return negative;
}

std::complex<Long> determinant_of(Exact a) {
  std::complex<Long> product = 1;
  for (Eigen::Index k = 0; k < a.rows() && product != Long{0}; ++k) {
    Eigen::Index below = 0;
    a.col(k).tail(a.rows() - k).cwiseAbs2().maxCoeff(&below);
    a.row(k).swap(a.row(k + below));
    product *= below > 0 ? -a(k, k) : a(k, k);
    for (Eigen::Index i = k + 1; i < a.rows(); ++i) a.row(i) -= a(i, k) / a(k, k) * a.row(k);
  }
  return product;
}

Long spectral_radius(Exact a) {
  Long logarithm = 0;
  for (int squarings = 0; squarings < 32; ++squarings) {
    const Long norm = a.norm();
    if (norm == 0) return 0;
    logarithm += std::ldexp(std::log(norm), -squarings);
    a /= norm;
    a = a.lazyProduct(a).eval();
  }
  return std::exp(logarithm);
}

}  // namespace covey::testing
