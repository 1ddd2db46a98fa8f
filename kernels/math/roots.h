// Square roots and reciprocals of normal numbers, to within about one rounding.
//
// The GPU's correctly rounded forms branch to handle zero, subnormals and infinity, and sit on
// the critical path of every step. The algorithms scale their data, so they can do without.
#pragma once

#include <cmath>
#include <concepts>

#include "kernels/math/portable.h"
#include "kernels/math/scalar.h"

namespace covey::kernels {
namespace estimate {

// The special function unit gives 22 bits of a float and 20 of a double.
#ifdef __CUDA_ARCH__
COVEY_DEVICE float reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
COVEY_DEVICE double reciprocal(double x) {
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}
COVEY_DEVICE float inverse_root(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
COVEY_DEVICE double inverse_root(double x) {
  asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}
#else
template <std::floating_point R>
COVEY_DEVICE R reciprocal(R x) {
  return 1 / x;
}
template <std::floating_point R>
COVEY_DEVICE R inverse_root(R x) {
  return 1 / std::sqrt(x);
}
#endif

}  // namespace estimate

template <std::floating_point R>
COVEY_DEVICE R reciprocal(R x) {
  const R guess = estimate::reciprocal(x);
  R error = 1 - x * guess;
  // One Newton step doubles the bits; with the second-order term it triples them.
  if constexpr (std::same_as<R, double>) error += error * error;
  return guess + guess * error;
}

/// For a number whose square is normal.
template <class R>
COVEY_DEVICE Complex<R> reciprocal(Complex<R> x) {
  return conj(x) * reciprocal(abs2(x));
}

/// For inner loops: a float's estimate is already within one unit of the last place.
template <std::floating_point R>
COVEY_DEVICE R quick_reciprocal(R x) {
  return std::same_as<R, float> ? estimate::reciprocal(x) : reciprocal(x);
}

/// x / y for numbers up to a few thousand, in a fifth of the instructions of an integer division.
COVEY_DEVICE int small_quotient(int x, int y) {
  return static_cast<int>((static_cast<float>(x) + 0.5F) *
                          estimate::reciprocal(static_cast<float>(y)));
}

template <class R>
struct Root {
  R value;
  R inverse;
};

template <std::floating_point R>
COVEY_DEVICE Root<R> root(R x) {
  const R inverse = estimate::inverse_root(x);
  const R value = x * inverse;
  const R error = 1 - value * inverse;
  const R step = error * (std::same_as<R, double> ? R(0.5) + R(0.375) * error : R(0.5));
  return {value + value * step, inverse + inverse * step};
}

}  // namespace covey::kernels
