// Norms and roots for the eigensolver, for a number or for a vector of lanes.
#pragma once

#include <concepts>

#include "kernels/math/roots.h"
#include "kernels/math/scalar.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// The iteration runs on a matrix whose largest entry is near 2^headroom. There an entry below
/// this counts as zero, so that a product of any two others is normal.
template <class R>
inline constexpr auto negligible = [] {
  if constexpr (Format<R>::digits == Format<float>::digits) {
    return 0x1p-48F;
  } else {
    return 0x1p-470;
  }
}();

// These two match the functions of `kernels/runtime/cpu/scaling.h`.

template <class T>
  requires std::floating_point<Real<T>>
COVEY_DEVICE Real<T> magnitude_of(T x) {
  return from_leading_bits<Real<T>>(magnitude(x) & magnitude(Format<Real<T>>::infinity));
}

template <std::floating_point R>
COVEY_DEVICE int exponent_of(R peak) {
  return exponent<R>(leading_bits(peak));
}

/// |re| + |im|, as LAPACK's cabs1.
template <class T>
COVEY_DEVICE Real<T> abs1(T x) {
  if constexpr (is_complex<T>) {
    return abs(x.re) + abs(x.im);
  } else {
    return abs(x);
  }
}

/// Turns -0 into +0. A zero's sign depends on the steps that other lanes take.
template <class T>
COVEY_DEVICE T unsigned_zeros(T x) {
  return x + T{};
}

/// `root`, extended to an x that is subnormal, zero or negative. There the root is zero, and its
/// inverse is large but finite.
template <class R>
COVEY_DEVICE Root<R> root_or_zero(R x) {
  const R least(Format<R>::least_normal);
  const Root<R> clamped = root(max(x, least));
  return {select(x < least, R{0}, clamped.value), clamped.inverse};
}

/// |z|, also where its square is out of range.
template <class R>
COVEY_DEVICE R modulus(Complex<R> z) {
  const auto e = clamp_exponent<R>(exponent_of(magnitude_of(z)));
  return root_or_zero(abs2(z * power_of_two<R>(-e))).value * power_of_two<R>(e);
}

/// One of the two square roots.
template <class R>
COVEY_DEVICE Complex<R> complex_root(Complex<R> z) {
  const Root<R> larger = root_or_zero((modulus(z) + abs(z.re)) * R(0.5));
  const R smaller = z.im * larger.inverse * R(0.5);
  return select(z.re < 0, Complex<R>{smaller, larger.value}, Complex<R>{larger.value, smaller});
}

/// sum + a * b, for a real a too.
template <class T, class R>
COVEY_DEVICE Complex<R> add_multiple(Complex<R> sum, T a, Complex<R> b) {
  if constexpr (is_complex<T>) {
    return add_product(sum, a, b);
  } else {
    return sum + b * a;
  }
}

}  // namespace covey::kernels
