// Exact scaling by powers of two, lane by lane. Exponents are kept as floating-point numbers, since
// the older instruction sets have little arithmetic for integers.
#pragma once

#include <concepts>
#include <limits>

#include "kernels/runtime/cpu/lanes.h"

namespace covey::kernels::cpu {

template <class V>
struct Bits {
  using Entry = typename V::Entry;
  using Batch = decltype(V::all);
  using Integer = xsimd::as_unsigned_integer_t<Entry>;

  static constexpr int of_fraction = std::numeric_limits<Entry>::digits - 1;
  /// Added to this, a small whole number stands in the lowest bits.
  static constexpr Entry aligner = Integer{1} << of_fraction;
  static constexpr Entry infinity = std::numeric_limits<Entry>::infinity();

  static auto of(Batch x) { return simd::bitwise_cast<Integer>(x); }
  static Batch up(Batch x) { return simd::bitwise_cast<Entry>(of(x) << of_fraction); }
  static Batch down(Batch x) { return simd::bitwise_cast<Entry>(of(x) >> of_fraction); }
};

/// The power of two at or below the larger part of x: 0 for a subnormal, and Inf for NaN too. One
/// maximum of these finds the scale and any bad entry.
template <class S>
Real<S> magnitude_of(S x) {
  if constexpr (is_complex<S>) {
    return max(magnitude_of(x.re), magnitude_of(x.im));
  } else {
    return x.all & S(Bits<S>::infinity).all;
  }
}

template <class V>
auto is_beyond_range(V peak) {
  return peak == Bits<V>::infinity;
}

template <class V>
V exponent_of(V peak) {
  return V(Bits<V>::down(peak.all) | V(Bits<V>::aligner).all) -
         (Bits<V>::aligner + Format<V>::bias);
}

template <class V>
V power_of_two(V e) {
  return Bits<V>::up((e + (Bits<V>::aligner + Format<V>::bias)).all);
}

/// The exponent that brings numbers of this magnitude to 2^target, or as near as a normal factor
/// can.
template <class V>
V shift_for(V peak, int target = 0) {
  return clamp_exponent<V>(target - exponent_of(peak));
}

template <class S>
  requires(!std::floating_point<Real<S>>)
Real<S> unit_factor(S x) {
  return power_of_two(shift_for(magnitude_of(x)));
}

}  // namespace covey::kernels::cpu
