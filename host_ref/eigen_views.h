// Moves one matrix between a view and Eigen, and scales it exactly.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>

#include "covey/view.h"

namespace covey::host_ref {

using detail::is_complex;

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;

template <class T>
Matrix<T> read(View<const T> view, std::int64_t matrix) {
  return Matrix<T>::NullaryExpr(view.rows, view.columns,
                                [&](Eigen::Index i, Eigen::Index j) { return view(matrix, i, j); });
}

/// The matrix that a lower triangle stands for.
template <class T>
Matrix<T> read_hermitian(View<const T> lower, std::int64_t matrix) {
  return Matrix<T>::NullaryExpr(lower.rows, lower.rows, [&](Eigen::Index i, Eigen::Index j) {
    if (i == j) return T(std::real(lower(matrix, i, i)));
    return i > j ? lower(matrix, i, j) : Eigen::numext::conj(lower(matrix, j, i));
  });
}

/// Writes the leading corner of `values` that `view` has room for.
template <class T, class Values>
void write(View<T> view, std::int64_t matrix, const Values& values) {
  for (std::int64_t j = 0; j < view.columns; ++j) {
    for (std::int64_t i = 0; i < view.rows; ++i) view(matrix, i, j) = values(i, j);
  }
}

template <class T>
void fill(View<T> view, std::int64_t matrix, std::type_identity_t<T> value) {
  write(view, matrix, [&](std::int64_t, std::int64_t) { return value; });
}

template <class T>
T not_a_number() {
  return T(1) * std::numeric_limits<Real<T>>::quiet_NaN();
}

/// The e for which the largest real or imaginary part lies in [2^(e-1), 2^e); 0 if there is none.
template <class Derived>
int exponent(const Eigen::MatrixBase<Derived>& a) {
  int e = 0;
  if (a.size() > 0) {
    std::frexp(std::max(a.real().cwiseAbs().maxCoeff(), a.imag().cwiseAbs().maxCoeff()), &e);
  }
  return e;
}

template <class T>
T times_power_of_two(T x, int e) {
  if constexpr (is_complex<T>) {
    return {std::ldexp(x.real(), e), std::ldexp(x.imag(), e)};
  } else {
    return std::ldexp(x, e);
  }
}

/// Multiplies a matrix, or a block of one, by 2^e, also where 2^e itself would overflow.
template <class Block>
void scale(Block&& a, int e) {  // NOLINT(cppcoreguidelines-missing-std-forward): a is a handle.
  a = a.unaryExpr([e](auto x) { return times_power_of_two(x, e); });
}

}  // namespace covey::host_ref
