// From DLPack arrays to views. The Python layer has given each array three axes.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <complex>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "covey/view.h"

namespace covey::python {

namespace nb = nanobind;

using Input = nb::ndarray<nb::ro, nb::ndim<3>>;
using Output = nb::ndarray<nb::ndim<3>>;

/// A view of const for an input. `Stored` is the element type that the array must have.
template <class T, class Stored = T, class Array>
auto view_of(const Array& array) {
  if (array.dtype() != nb::dtype<Stored>()) throw nb::type_error("an array has the wrong dtype");
  const auto extent = [&](int axis) { return static_cast<std::int64_t>(array.shape(axis)); };
  // CuPy divides a negative byte stride as if it were unsigned. Multiplying back restores the sign.
  const auto stride = [&](int axis) {
    return static_cast<std::int64_t>(array.stride(axis) * sizeof(T)) / std::int64_t{sizeof(T)};
  };
  using Element = std::conditional_t<Array::ReadOnly, const T, T>;
  return strided(static_cast<Element*>(array.data()), extent(0), extent(1), extent(2), stride(0),
                 stride(1), stride(2));
}

/// Python passes an array of no rows for one that is left out.
template <class T>
std::optional<View<T>> if_given(const View<T>& view) {
  return view.rows > 0 ? std::optional(view) : std::nullopt;
}

/// Calls `visit.operator()<T>()` with the scalar type of `array`.
template <class Array, class Visit>
void with_scalar_of(const Array& array, const Visit& visit) {
  const auto attempt = [&]<class T>(T) {
    const bool matches = array.dtype() == nb::dtype<T>();
    if (matches) visit.template operator()<T>();
    return matches;
  };
  if (!attempt(float{}) && !attempt(double{}) && !attempt(std::complex<float>{}) &&
      !attempt(std::complex<double>{})) {
    throw nb::type_error("an array is not float32, float64, complex64 or complex128");
  }
}

}  // namespace covey::python
