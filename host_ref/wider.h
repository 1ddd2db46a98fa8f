// A scalar type with room for the products of any two T's. Eigen's plain algorithms then need no
// scaling, and their results, once rounded, are as good as T can hold.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "host_ref/eigen_views.h"

namespace covey::host_ref {

template <class T>
using WiderReal = std::conditional_t<std::is_same_v<Real<T>, float>, double, long double>;
template <class T>
using Wider = std::conditional_t<is_complex<T>, std::complex<WiderReal<T>>, WiderReal<T>>;

template <class T>
Matrix<Wider<T>> read_wider(View<const T> view, std::int64_t matrix) {
  return read(view, matrix).template cast<Wider<T>>();
}

template <class T, class Derived>
Matrix<T> rounded(const Eigen::MatrixBase<Derived>& a) {
  return a.template cast<T>();
}

/// `top` over `bottom`.
template <class W>
Matrix<W> stacked(const Matrix<W>& top, const Matrix<W>& bottom) {
  Matrix<W> both(top.rows() + bottom.rows(), top.cols());
  both.topRows(top.rows()) = top;
  both.bottomRows(bottom.rows()) = bottom;
  return both;
}

}  // namespace covey::host_ref
