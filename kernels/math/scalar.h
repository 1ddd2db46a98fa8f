// Real and complex arithmetic under one set of names. The real type is float or double, or on the
// CPU a vector of those, with a lane for each matrix.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "covey/detail/scalar_types.h"
#include "kernels/math/portable.h"

namespace covey::kernels {

using detail::is_complex;
using detail::Real;
using std::abs;
using std::copysign;

/// Laid out like std::complex, but moved in one access and several times quicker to compile.
template <class R>
struct alignas(2 * sizeof(R)) Complex {
  using value_type = R;

  Complex() = default;
  COVEY_HOST_DEVICE constexpr Complex(R real, R imaginary = 0) : re(real), im(imaginary) {}

  COVEY_DEVICE friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
  COVEY_DEVICE friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  COVEY_DEVICE friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  COVEY_DEVICE friend Complex operator-(Complex a, R b) { return {a.re - b, a.im}; }
  COVEY_DEVICE friend Complex operator*(Complex a, R b) { return {a.re * b, a.im * b}; }
  COVEY_DEVICE friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }

  R re;
  R im;
};

/// The kernels' own type for a public scalar type.
template <class T>
using Native = std::conditional_t<is_complex<T>, Complex<Real<T>>, T>;

template <class T>
COVEY_DEVICE Real<T> real(T x) {
  if constexpr (is_complex<T>) {
    return x.re;
  } else {
    return x;
  }
}

template <class T>
COVEY_DEVICE Real<T> imag([[maybe_unused]] T x) {
  if constexpr (is_complex<T>) {
    return x.im;
  } else {
    return 0;
  }
}

/// For a real T, `im` is ignored, and the compiler drops the work that computed it.
template <class T>
COVEY_DEVICE T from_parts(Real<T> re, [[maybe_unused]] Real<T> im) {
  if constexpr (is_complex<T>) {
    return {re, im};
  } else {
    return re;
  }
}

template <class T>
COVEY_DEVICE T conj(T x) {
  return from_parts<T>(real(x), -imag(x));
}

template <class T>
COVEY_DEVICE auto is_zero(T x) {
  if constexpr (is_complex<T>) {
    return x.re == 0 && x.im == 0;
  } else {
    return x == 0;
  }
}

/// `?:`, in a form that a vector of lanes can have too.
template <class R>
  requires std::is_arithmetic_v<R>
COVEY_DEVICE R select(bool holds, R x, R otherwise) {
  return holds ? x : otherwise;
}

template <class Mask, class R>
COVEY_DEVICE Complex<R> select(Mask holds, Complex<R> x, Complex<R> otherwise) {
  return {select(holds, x.re, otherwise.re), select(holds, x.im, otherwise.im)};
}

/// sum + a * b, in an order that makes every product a fused multiply-add.
template <class T>
COVEY_DEVICE T add_product(T sum, T a, T b) {
  if constexpr (is_complex<T>) {
    return {(sum.re + a.re * b.re) - a.im * b.im, (sum.im + a.re * b.im) + a.im * b.re};
  } else {
    return sum + a * b;
  }
}

/// x * factor + small, rounded once.
template <class T>
COVEY_DEVICE T fused_product(T x, Real<T> factor, T small) {
  return from_parts<T>(std::fma(real(x), factor, real(small)),
                       std::fma(imag(x), factor, imag(small)));
}

/// sum + |x|^2.
template <class T>
COVEY_DEVICE Real<T> add_abs2(Real<T> sum, T x) {
  sum += real(x) * real(x);
  if constexpr (is_complex<T>) sum += x.im * x.im;
  return sum;
}

template <class T>
COVEY_DEVICE Real<T> abs2(T x) {
  return add_abs2(Real<T>{0}, x);
}

template <class T>
COVEY_DEVICE T not_a_number() {
  const auto nan = static_cast<Real<T>>(bit_cast<float>(std::uint32_t{0x7fc00000}));
  return from_parts<T>(nan, nan);
}

}  // namespace covey::kernels
