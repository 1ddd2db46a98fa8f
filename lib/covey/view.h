// Views: where a batch lies in the caller's memory.
#pragma once

#include <cstdint>
#include <type_traits>

#include "covey/detail/scalar_types.h"

namespace covey {

/// The type of a scalar's real part, which norms and Hermitian eigenvalues have.
using detail::Real;

/// A batch of matrices that somebody else owns. Strides count elements and may be negative.
/// An input's `batch_stride` may be 0, which shares one matrix across the batch.
template <class T>
struct View {
  T* data = nullptr;
  std::int64_t batch = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t batch_stride = 0;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;

  COVEY_HOST_DEVICE T& operator()(std::int64_t matrix, std::int64_t row = 0,
                                  std::int64_t column = 0) const {
    return data[matrix * batch_stride + row * row_stride + column * column_stride];
  }

  /// The `count` matrices from number `first` on.
  COVEY_HOST_DEVICE View slice(std::int64_t first, std::int64_t count) const {
    return {
        data + first * batch_stride, count, rows, columns, batch_stride, row_stride, column_stride};
  }

  /// The same memory with rows and columns exchanged. Nothing is conjugated.
  COVEY_HOST_DEVICE View transposed() const {
    return {data, batch, columns, rows, batch_stride, column_stride, row_stride};
  }

  template <std::same_as<const T> Constant>
  COVEY_HOST_DEVICE operator View<Constant>() const {
    return {data, batch, rows, columns, batch_stride, row_stride, column_stride};
  }
};

/// Matrices with any strides. Here and below, `data` may point to `float2`, `cuComplex`,
/// `cuda::std::complex` or their double forms, and the view is then one of `std::complex`.
template <class T>
View<detail::Element<T>> strided(T* data, std::int64_t batch, std::int64_t rows,
                                 std::int64_t columns, std::int64_t batch_stride,
                                 std::int64_t row_stride, std::int64_t column_stride) {
  auto* elements = reinterpret_cast<detail::Element<T>*>(data);
  return {elements, batch, rows, columns, batch_stride, row_stride, column_stride};
}

/// Matrices back to back, each stored row after row, as in C and NumPy.
template <class T>
auto row_major(T* data, std::int64_t batch, std::int64_t rows, std::int64_t columns) {
  return strided(data, batch, rows, columns, rows * columns, columns, 1);
}

/// Matrices back to back, each stored column after column, as in LAPACK and Eigen.
template <class T>
auto column_major(T* data, std::int64_t batch, std::int64_t rows, std::int64_t columns) {
  return strided(data, batch, rows, columns, rows * columns, 1, rows);
}

/// One vector per matrix, back to back. A vector is a matrix of one column.
template <class T>
auto vectors(T* data, std::int64_t batch, std::int64_t length) {
  return column_major(data, batch, length, 1);
}

/// One value per matrix, such as its status.
template <class T>
auto scalars(T* data, std::int64_t batch) {
  return vectors(data, batch, 1);
}

namespace detail {

/// A parameter that is only read. It takes no part in deduction, so either constness will do.
template <class T>
using Input = std::type_identity_t<View<const T>>;

}  // namespace detail
}  // namespace covey
