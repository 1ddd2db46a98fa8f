// Exact scaling by powers of two, which keeps squares clear of overflow and underflow.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>

#include "kernels/math/portable.h"
#include "kernels/math/scalar.h"

namespace covey::kernels {

template <class R>
struct Format;

template <>
struct Format<float> {
  static constexpr float epsilon = 0x1p-23F;
  static constexpr float least_normal = 0x1p-126F;
  static constexpr float greatest = std::numeric_limits<float>::max();
  static constexpr float infinity = std::numeric_limits<float>::infinity();
  static constexpr int digits = std::numeric_limits<float>::digits;
  static constexpr int bias = 127;
  static constexpr int exponent_shift = 23;  // Within the leading 32 bits.
  /// Sums of many squares of numbers up to 2^headroom, and their reciprocals, are normal.
  static constexpr int headroom = 40;
  /// A sum of squares below this may have lost digits to underflow.
  static constexpr float least_square = 0x1p-100F;
};

template <>
struct Format<double> {
  static constexpr double epsilon = 0x1p-52;
  static constexpr double least_normal = 0x1p-1022;
  static constexpr double greatest = std::numeric_limits<double>::max();
  static constexpr double infinity = std::numeric_limits<double>::infinity();
  static constexpr int digits = std::numeric_limits<double>::digits;
  static constexpr int bias = 1023;
  static constexpr int exponent_shift = 20;
  static constexpr int headroom = 400;
  static constexpr double least_square = 0x1p-960;
};

/// The leading 32 bits of a number, without its sign. Magnitudes order as the numbers do, with
/// Inf and NaN on top, so that one integer maximum finds the scale and any bad entry.
using Magnitude = std::uint32_t;

COVEY_DEVICE std::uint32_t leading_bits(float x) { return bit_cast<std::uint32_t>(x); }
COVEY_DEVICE std::uint32_t leading_bits(double x) { return bit_cast<std::uint64_t>(x) >> 32; }

template <class T>
COVEY_DEVICE Magnitude magnitude(T x) {
  constexpr Magnitude all_but_sign = 0x7fffffff;
  if constexpr (is_complex<T>) {
    return max(magnitude(x.re), magnitude(x.im));
  } else {
    return leading_bits(x) & all_but_sign;
  }
}

template <class R>
COVEY_DEVICE int exponent(Magnitude peak) {
  return static_cast<int>(peak >> Format<R>::exponent_shift) - Format<R>::bias;
}

template <class R>
COVEY_DEVICE bool is_finite(Magnitude peak) {
  return exponent<R>(peak) <= Format<R>::bias;
}

template <class R>
COVEY_DEVICE R from_leading_bits(std::uint32_t leading) {
  if constexpr (sizeof(R) == sizeof(Magnitude)) {
    return bit_cast<R>(leading);
  } else {
    return bit_cast<R>(std::uint64_t{leading} << 32);
  }
}

template <class R>
COVEY_DEVICE R power_of_two(int e) {
  return from_leading_bits<R>(static_cast<Magnitude>(e + Format<R>::bias)
                              << Format<R>::exponent_shift);
}

/// For any e, also where 2^e itself is out of range.
template <class T>
COVEY_DEVICE T times_power_of_two(T x, int e) {
  return from_parts<T>(std::ldexp(real(x), e), std::ldexp(imag(x), e));
}

/// The nearest exponent to e for which 2^e and 2^-e are both normal. E is int, or a vector of
/// lanes.
template <class R, class E>
COVEY_DEVICE E clamp_exponent(E e) {
  return min(max(e, E(1 - Format<R>::bias)), E(Format<R>::bias - 1));
}

/// Multiplies by 2^e also where that is out of range, up to three times as far as the exponents go.
/// For several numbers that is quicker than `times_power_of_two`.
template <class R>
class AnyPowerOfTwo {
 public:
  template <class E>
  COVEY_DEVICE explicit AnyPowerOfTwo(E e)
      : longest_(take_step(e)), middle_(take_step(e)), shortest_(take_step(e)) {}

  /// The longest step comes last, so that only that one can round.
  template <class T>
  COVEY_DEVICE T times(T x) const {
    return x * shortest_ * middle_ * longest_;
  }

 private:
  template <class E>
  COVEY_DEVICE static R take_step(E& rest) {
    const E step = clamp_exponent<R>(rest);
    rest = rest - step;
    return power_of_two<R>(step);
  }

  R longest_;
  R middle_;
  R shortest_;
};

/// On the CPU, exponents are kept in the real type.
template <class V>
AnyPowerOfTwo(V) -> AnyPowerOfTwo<V>;

/// QR scales each column's largest entry to 2^this, which leaves most of the range to its small
/// ones.
template <class R>
inline constexpr int column_exponent = Format<R>::headroom;

/// The factor 2^shift that brings numbers of a given magnitude to 2^target, or as near as a normal
/// factor can.
template <class R>
class Scaling {
 public:
  Scaling() = default;
  COVEY_DEVICE explicit Scaling(Magnitude peak, int target = 0)
      : shift_(clamp_exponent<R>(target - exponent<R>(peak))) {}

  COVEY_DEVICE int shift() const { return shift_; }
  COVEY_DEVICE R factor() const { return power_of_two<R>(shift_); }
  COVEY_DEVICE R inverse() const { return power_of_two<R>(-shift_); }

 private:
  int shift_;
};

/// The power of two that brings x near 1.
template <class T>
  requires std::floating_point<Real<T>>
COVEY_DEVICE Real<T> unit_factor(T x) {
  return Scaling<Real<T>>(magnitude(x)).factor();
}

}  // namespace covey::kernels
