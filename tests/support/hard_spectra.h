// Hermitian inputs on which eigensolvers are known to go wrong.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "covey/eigh.h"
#include "tests/support/batch.h"
#include "tests/support/matrices.h"
#include "tests/support/qr_calls.h"

namespace covey::testing {

/// One matrix of each kind.
template <class T>
Batch<T> hard_spectra(int n) {
  using Entry = std::function<Wide(int, int)>;
  const Batch<Wide> basis = factor(reference, noise<Wide>(1, n, n)).q;
  const Batch<T> x = noise<T>(1, n, n);
  const auto with_spectrum = [&](auto value) -> Entry {
    return [&, value](int i, int j) {
      Wide sum = 0;
      for (int k = 0; k < n; ++k) {
        // A real matrix takes a reflection for its basis.
        const auto q = [&](int row) {
          return is_complex<T> ? basis(0, row, k) : Wide((row == k ? 1 : 0) - 2.0 / n);
        };
        sum += static_cast<double>(value(k)) * q(i) * std::conj(q(j));
      }
      return sum;
    };
  };
  const auto tridiagonal = [](auto diagonal, auto off) -> Entry {
    return [=](int i, int j) { return i == j ? Wide(diagonal(i)) : Wide(i == j + 1 ? off(j) : 0); };
  };
  const std::vector<Entry> kinds{
      [](int, int) { return 0; },
      [](int, int) { return 1; },
      [](int i, int j) { return i == j ? -3 : 0; },
      [&](int i, int j) {
        return i % 3 == 1 || j % 3 == 1 ? 0 : Wide(x(0, i, j));
      },  // Dead sensors.
      [&](int i, int j) { return Wide(x(0, i, j)) * std::pow(0.1, i + j); },
      [&](int i, int j) { return Wide(x(0, i, j)) * std::pow(0.1, 2 * n - 2 - i - j); },
      with_spectrum([](int k) { return k < 2 ? 1 + k : 0; }),
      with_spectrum([](int k) { return k % 2 == 0 ? 1 : -1; }),
      with_spectrum([](int k) { return 1 + k * eps<T>; }),
      with_spectrum([](int k) { return k % 3 + k * 30 * eps<T>; }),
      with_spectrum([&](int k) { return std::pow(eps<T>, 2.0 * k / n); }),
      tridiagonal([&](int i) { return std::abs(i - n / 2); },
                  [](int) { return 1; }),  // Wilkinson's.
      // Equal blocks, glued weakly, have equal poles that do not deflate.
      tridiagonal([](int i) { return std::abs(i % 4 - 1.5); },
                  [](int j) { return j % 4 == 3 ? std::sqrt(eps<T>) : 1; }),
      tridiagonal([](int) { return 1; }, [](int) { return 20 * eps<T>; }),
      tridiagonal([](int) { return 0; }, [](int j) { return j % 2 == 0 ? 1 : Limits<T>::min(); }),
      tridiagonal([](int) { return 0; },
                  [](int j) { return j % 3 == 2 ? 1 : std::pow(Limits<T>::min(), 0.66); }),
  };
  return Batch<T>(std::ssize(kinds), n, n).assign([&](auto b, int i, int j) {
    if (i == j) return narrow<T>(kinds[b](i, i).real());
    return narrow<T>(i > j ? kinds[b](i, j) : std::conj(kinds[b](j, i)));
  });
}

/// With eigenvalues between about 1/2 and 3/2.
template <class T>
Batch<T> positive_definite(std::int64_t count, int n) {
  const Batch<T> x = hermitian_part(Batch<T>(count, n, n).assign(noise<T>(count, n, n + 1)));
  return Batch(x).assign([&](auto b, auto i, auto j) {
    return x(b, i, j) / static_cast<Real<T>>(4 * std::sqrt(n)) + T(i == j ? 1 : 0);
  });
}

/// NaN wherever a solver that reads `triangle` must not look.
template <class T>
Batch<T> only(Triangle triangle, const Batch<T>& a) {
  constexpr double nan = Limits<T>::quiet_NaN();
  return Batch(a).assign([&](auto b, auto i, auto j) {
    if (i == j) return narrow<T>({std::real(a(b, i, j)), nan});
    return (i > j) == (triangle == Triangle::lower) ? a(b, i, j) : narrow<T>({nan, nan});
  });
}

}  // namespace covey::testing
