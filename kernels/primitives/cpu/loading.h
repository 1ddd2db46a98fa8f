// Diagonal loading: a share of the mean magnitude of a matrix's diagonal, added to that diagonal.
#pragma once

#include "kernels/runtime/cpu/pack.h"
#include "lib/call/loading.h"

namespace covey::kernels::cpu {

/// Inf for one that is negative.
template <class V, int Span>
V loading_of(Pack<V, Span> pack, const detail::Loading<typename V::Entry>& loading) {
  if (loading.of_each.rows == 0) return loading.of_all;
  const V own = pack.read(loading.of_each);
  return select(own < 0, V{Format<V>::infinity}, own);
}

/// What is added. It is held as a number and an exponent, since it may be beyond the type's range.
template <class V>
struct DiagonalLoad {
  static DiagonalLoad of(V loading, int n, const auto& diagonal) {
    V peak = 0;
    for (int i = 0; i < n; ++i) peak = max(peak, magnitude_of(diagonal(i)));
    const V unit = exponent_of(peak) + 2;
    const AnyPowerOfTwo<V> to_unit(-unit);
    V sum = 0;
    for (int i = 0; i < n; ++i) {
      const auto scaled = to_unit.times(diagonal(i));
      sum += is_complex<decltype(scaled)> ? sqrt(abs2(scaled)) : abs(real(scaled));
    }
    return {loading * (sum / n), unit};
  }

  /// The exponent of a diagonal entry once it is loaded, given its `own`.
  V loaded_exponent(V own) const {
    return select(number == 0, own, max(own, exponent_of(magnitude_of(number)) + unit));
  }

  /// The exponent by which to divide the row and column of a Hermitian matrix's diagonal entry.
  V row_exponent(V diagonal) const {
    const V loaded = loaded_exponent(exponent_of(magnitude_of(diagonal)));
    return clamp_exponent<V>(V{simd::trunc((loaded * 0.5).all)});
  }

  V times_power_of_two(V e) const { return AnyPowerOfTwo(unit + e).times(number); }

  V number = 0;
  V unit = 0;
};

}  // namespace covey::kernels::cpu
