// The condition number, by which the benchmark judges a matrix that least squares has flagged.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>

#include "fixtures/matrices.h"

namespace covey::bench {

using fixtures::Wide;
using WideMatrix = fixtures::Batch<Wide>;

template <class T>
double norm_of(const fixtures::Batch<T>& a) {
  double sum = 0;
  a.for_each([&](auto... at) { sum += std::norm(Wide(a(at...))); });
  return std::sqrt(sum);
}

/// Gives column `j` unit length, and returns the length that it had.
inline double normalize_column(View<Wide> a, std::int64_t j) {
  double sum = 0;
  for (std::int64_t i = 0; i < a.rows; ++i) sum += std::norm(a(0, i, j));
  const double length = std::sqrt(sum);
  for (std::int64_t i = 0; length > 0 && i < a.rows; ++i) a(0, i, j) /= length;
  return length;
}

/// The R of `a` with unit columns, by modified Gram-Schmidt, whose R is as accurate as
/// Householder's.
inline WideMatrix triangle_of_unit_columns(WideMatrix a) {
  const View<Wide> q = a.view();
  WideMatrix r = fixtures::identity<Wide>(1, q.columns, q.columns);
  for (std::int64_t j = 0; j < q.columns; ++j) {
    normalize_column(q, j);
    for (std::int64_t k = 0; k < j; ++k) {
      Wide dot = 0;
      for (std::int64_t i = 0; i < q.rows; ++i) dot += std::conj(q(0, i, k)) * q(0, i, j);
      for (std::int64_t i = 0; i < q.rows; ++i) q(0, i, j) -= dot * q(0, i, k);
      r(0, k, j) = dot;
    }
    r(0, j, j) = normalize_column(q, j);
  }
  return r;
}

inline WideMatrix inverse_of_triangle(const WideMatrix& r) {
  WideMatrix inverse = fixtures::identity<Wide>(1, r.rows(), r.rows());
  const View<const Wide> u = r.view();
  const View<Wide> x = inverse.view();
  for (std::int64_t j = 0; j < u.rows; ++j) {
    for (std::int64_t k = j; k >= 0; --k) {
      x(0, k, j) /= u(0, k, k);
      for (std::int64_t i = 0; i < k; ++i) x(0, i, j) -= u(0, i, k) * x(0, k, j);
    }
  }
  return inverse;
}

/// The 2-norm by power iteration, which approaches it from below.
inline double two_norm(const WideMatrix& a) {
  const WideMatrix a_adjoint = adjoint(a);
  WideMatrix x = fixtures::noise<Wide>(1, a.columns(), 1);
  for (int step = 0; step < 10; ++step) {
    x = product(a_adjoint, product(a, x));
    normalize_column(x.view(), 0);
  }
  return norm_of(product(a, x));
}

/// The 2-norm condition number with unit columns, or a little less. It shares no code with covey's
/// solvers, and so can disagree with them.
template <class T>
double condition_of(const fixtures::Batch<T>& a) {
  const WideMatrix r = triangle_of_unit_columns(WideMatrix(1, a.rows(), a.columns()).assign(a));
  for (std::int64_t k = 0; k < r.rows(); ++k) {
    if (r(0, k, k) == 0.0) return std::numeric_limits<double>::infinity();
  }
  return two_norm(r) * two_norm(inverse_of_triangle(r));
}

}  // namespace covey::bench
