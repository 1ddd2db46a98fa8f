// Two SIMD vectors as one of twice the lanes. Where each step waits for the last one's root or
// quotient, the second vector fills the wait, and both share one loop's counters and branches.
#pragma once

#include <cstdint>
#include <xsimd/xsimd.hpp>

namespace covey::kernels::cpu::simd {

template <class Half>
struct TwinMask {
  explicit TwinMask(bool each) : low(each), high(each) {}
  TwinMask(Half first, Half second) : low(first), high(second) {}

  friend TwinMask operator!(TwinMask a) { return {!a.low, !a.high}; }
  friend TwinMask operator&&(TwinMask a, TwinMask b) { return {a.low && b.low, a.high && b.high}; }
  friend TwinMask operator||(TwinMask a, TwinMask b) { return {a.low || b.low, a.high || b.high}; }
  friend TwinMask operator^(TwinMask a, TwinMask b) { return {a.low ^ b.low, a.high ^ b.high}; }

  std::uint64_t mask() const { return low.mask() | high.mask() << Half::size; }

  Half low;
  Half high;
};

/// As much of an `xsimd::batch` as the solvers use.
template <class Half>
struct Twin {
  using value_type = typename Half::value_type;
  using batch_bool_type = TwinMask<typename Half::batch_bool_type>;
  static constexpr int size = 2 * Half::size;

  Twin() = default;
  explicit Twin(value_type each) : low(each), high(each) {}
  Twin(Half first, Half second) : low(first), high(second) {}

#ifndef __clang__
  // By halves, or g++ 12 also stores each copy on the stack.
  Twin(const Twin& a) : low(a.low.data), high(a.high.data) {}
  Twin& operator=(const Twin& a) {
    low.data = a.low.data;
    high.data = a.high.data;
    return *this;
  }
#endif

  static Twin load_unaligned(const value_type* from) {
    return {Half::load_unaligned(from), Half::load_unaligned(from + Half::size)};
  }
  void store_unaligned(value_type* to) const {
    low.store_unaligned(to);
    high.store_unaligned(to + Half::size);
  }

  friend Twin operator-(Twin a) { return {-a.low, -a.high}; }
  friend Twin operator+(Twin a, Twin b) { return {a.low + b.low, a.high + b.high}; }
  friend Twin operator-(Twin a, Twin b) { return {a.low - b.low, a.high - b.high}; }
  friend Twin operator*(Twin a, Twin b) { return {a.low * b.low, a.high * b.high}; }
  friend Twin operator/(Twin a, Twin b) { return {a.low / b.low, a.high / b.high}; }
  friend Twin operator&(Twin a, Twin b) { return {a.low & b.low, a.high & b.high}; }
  friend Twin operator|(Twin a, Twin b) { return {a.low | b.low, a.high | b.high}; }
  friend Twin operator<<(Twin a, int bits) { return {a.low << bits, a.high << bits}; }
  friend Twin operator>>(Twin a, int bits) { return {a.low >> bits, a.high >> bits}; }

  friend batch_bool_type operator==(Twin a, Twin b) { return {a.low == b.low, a.high == b.high}; }
  friend batch_bool_type operator!=(Twin a, Twin b) { return !(a == b); }
  friend batch_bool_type operator<(Twin a, Twin b) { return {a.low < b.low, a.high < b.high}; }
  friend batch_bool_type operator<=(Twin a, Twin b) { return {a.low <= b.low, a.high <= b.high}; }
  friend batch_bool_type operator>(Twin a, Twin b) { return b < a; }
  friend batch_bool_type operator>=(Twin a, Twin b) { return b <= a; }

  Half low;
  Half high;
};

// This namespace has each of these for a vector and for a twin.
using xsimd::abs, xsimd::any, xsimd::bitwise_cast, xsimd::copysign, xsimd::log, xsimd::max,
    xsimd::min, xsimd::select, xsimd::sqrt, xsimd::trunc;

template <class Half>
bool any(TwinMask<Half> a) {
  return any(a.low || a.high);
}

template <class Half>
Twin<Half> select(typename Twin<Half>::batch_bool_type holds, Twin<Half> x, Twin<Half> otherwise) {
  return {select(holds.low, x.low, otherwise.low), select(holds.high, x.high, otherwise.high)};
}

template <class To, class Half>
auto bitwise_cast(Twin<Half> a) {
  return Twin{bitwise_cast<To>(a.low), bitwise_cast<To>(a.high)};
}

template <class Half>
Twin<Half> abs(Twin<Half> a) {
  return {abs(a.low), abs(a.high)};
}

template <class Half>
Twin<Half> sqrt(Twin<Half> a) {
  return {sqrt(a.low), sqrt(a.high)};
}

template <class Half>
Twin<Half> log(Twin<Half> a) {
  return {log(a.low), log(a.high)};
}

template <class Half>
Twin<Half> trunc(Twin<Half> a) {
  return {trunc(a.low), trunc(a.high)};
}

template <class Half>
Twin<Half> min(Twin<Half> a, Twin<Half> b) {
  return {min(a.low, b.low), min(a.high, b.high)};
}

template <class Half>
Twin<Half> max(Twin<Half> a, Twin<Half> b) {
  return {max(a.low, b.low), max(a.high, b.high)};
}

template <class Half>
Twin<Half> copysign(Twin<Half> a, Twin<Half> sign) {
  return {copysign(a.low, sign.low), copysign(a.high, sign.high)};
}

}  // namespace covey::kernels::cpu::simd
