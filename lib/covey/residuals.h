// How far results are from exact, for regression tests. Views must be of host memory.
//
// Each measure is a ratio to the rounding error that a sound algorithm may make, so one limit
// serves every size and type: LAPACK's own tests ask for less than 30. Test `ratio < limit`,
// which NaN fails. The arithmetic is scaled and in double precision, and does not overflow.
#pragma once

#include <cstdint>
#include <type_traits>

#include "covey/eigh.h"
#include "covey/view.h"

namespace covey {

/// The largest ratio in a batch, or its first NaN, and the matrix that has it.
struct Worst {
  double ratio = 0;
  std::int64_t matrix = 0;
};

namespace detail {

template <Scalar T>
struct Residuals {
  static Worst qr(View<const T> a, View<const T> q, View<const T> r);
  static Worst orthogonality(View<const T> q);
  static Worst eigenpair(View<const T> a, View<const T> eigenvalues, View<const T> eigenvectors);
  static Worst eigh(View<const T> a, View<const Real<T>> eigenvalues, View<const T> eigenvectors,
                    Triangle triangle);
};

}  // namespace detail

/// |a - Qr|_1 / (|a|_1 m eps / 2) for the worst column a of A, so that no small column hides
/// behind a large one.
template <class T>
Worst qr_residual(View<T> a, detail::Input<T> q, detail::Input<T> r) {
  return detail::Residuals<std::remove_const_t<T>>::qr(a, q, r);
}

/// |I - Q^H Q|_1 / (m eps / 2).
template <class T>
Worst orthogonality_loss(View<T> q) {
  return detail::Residuals<std::remove_const_t<T>>::orthogonality(q);
}

/// |Av - lambda v|_2 / (|A|_F |v|_2 sqrt(n) eps), for one pair per matrix. Power iteration stops
/// by default when this reaches 16.
template <class T>
Worst eigenpair_residual(View<T> a, detail::Input<T> eigenvalues, detail::Input<T> eigenvectors) {
  return detail::Residuals<std::remove_const_t<T>>::eigenpair(a, eigenvalues, eigenvectors);
}

/// |AV - VW|_1 / (|A|_1 n eps), for any selection of a Hermitian matrix's pairs. Test the vectors
/// with `orthogonality_loss` too.
template <class T>
Worst eigh_residual(View<T> a, detail::Input<Real<T>> eigenvalues, detail::Input<T> eigenvectors,
                    Triangle triangle = Triangle::lower) {
  return detail::Residuals<std::remove_const_t<T>>::eigh(a, eigenvalues, eigenvectors, triangle);
}

}  // namespace covey
