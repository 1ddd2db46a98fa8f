// Covariances whose sensors have unequal gains.
#pragma once

#include <cmath>
#include <cstdint>
#include <random>

#include "tests/support/fixtures.h"

namespace covey::testing {

/// Hermitian, with a condition number of just under 10: a strong source in noise, and some more.
template <class T>
Batch<T> correlated(std::int64_t count, int n) {
  const Batch<Wide> x = Batch<Wide>(count, n, 2).assign(noise<T>(count, n, 2));
  Batch<Wide> sum = identity<Wide>(count, n, n);
  for (std::int64_t b = 0; b < count; ++b) {
    for (const int k : {0, 1}) {
      double length2 = 0;
      for (int i = 0; i < n; ++i) length2 += std::norm(x(b, i, k));
      for (int j = 0; j < n; ++j) {
        for (int i = 0; i < n; ++i)
          sum(b, i, j) += x(b, i, k) * std::conj(x(b, j, k)) * (k == 0 ? 7 : 1.9) / length2;
      }
    }
  }
  return hermitian_part(
      Batch<T>(count, n, n).assign([&](auto... at) { return narrow<T>(sum(at...)); }));
}

/// D C D, for gains from 2^-spread to 2^spread in no order. One sensor has each of the two.
template <class T>
Batch<T> with_gains(const Batch<T>& c, double spread) {
  std::mt19937_64 random(c.rows());
  std::uniform_real_distribution<double> exponent(-spread, spread);
  const auto gains = Batch<double>(c.count(), c.rows(), 1).assign([&](auto b, auto i, auto) {
    const std::int64_t place = (i + b) % c.rows();
    const double extreme = place == 0 ? spread : -spread;
    return std::exp2(place < 2 ? extreme : exponent(random));
  });
  return Batch(c).assign([&](auto b, auto i, auto j) {
    return narrow<T>(Wide(c(b, i, j)) * (gains(b, i) * gains(b, j)));
  });
}

}  // namespace covey::testing
