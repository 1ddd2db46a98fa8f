// Hermitian inputs on which eigensolvers are known to go wrong.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "covey/eigh.h"
#include "tests/support/fixtures.h"
#include "tests/support/qr_calls.h"

namespace covey::testing {

/// Gives the entries on and below the diagonal.
using Entry = std::function<Wide(int, int)>;

/// Constant, with dead sensors, and graded.
template <class T>
std::vector<Entry> hard_patterns(int n) {
  const Batch<T> x = noise<T>(1, n, n);
  return {
      [](int, int) { return 0; },
      [](int, int) { return 1; },
      [](int i, int j) { return i == j ? -3 : 0; },
      [=](int i, int j) { return i % 3 == 1 || j % 3 == 1 ? 0 : Wide(x(0, i, j)); },
      [=](int i, int j) { return Wide(x(0, i, j)) * std::pow(0.1, i + j); },
      [=](int i, int j) { return Wide(x(0, i, j)) * std::pow(0.1, 2 * n - 2 - i - j); },
  };
}

/// Low rank, clusters, and eigenvalues that span the precision twice.
template <class T>
std::vector<Entry> hard_eigenvalues(int n) {
  // A real matrix takes a reflection for its basis.
  Batch<Wide> basis = factor(reference, noise<Wide>(1, n, n)).q;
  if (!is_complex<T>)
    basis.assign([&](auto, auto i, auto k) { return Wide((i == k ? 1 : 0) - 2.0 / n); });
  const auto with_spectrum = [&](auto value) -> Entry {
    return [=](int i, int j) {
      Wide sum = 0;
      for (int k = 0; k < n; ++k)
        sum += static_cast<double>(value(k)) * basis(0, i, k) * std::conj(basis(0, j, k));
      return sum;
    };
  };
  return {
      with_spectrum([](int k) { return k < 2 ? 1 + k : 0; }),
      with_spectrum([](int k) { return k % 2 == 0 ? 1 : -1; }),
      with_spectrum([](int k) { return 1 + k * eps<T>; }),
      with_spectrum([](int k) { return k % 3 + k * 30 * eps<T>; }),
      with_spectrum([=](int k) { return std::pow(eps<T>, 2.0 * k / n); }),
  };
}

/// The first is Wilkinson's.
template <class T>
std::vector<Entry> hard_tridiagonals(int n) {
  const auto tridiagonal = [](auto diagonal, auto off) -> Entry {
    return [=](int i, int j) { return i == j ? Wide(diagonal(i)) : Wide(i == j + 1 ? off(j) : 0); };
  };
  return {
      tridiagonal([=](int i) { return std::abs(i - n / 2); }, [](int) { return 1; }),
      // Equal blocks, glued weakly, have equal poles that do not deflate.
      tridiagonal([](int i) { return std::abs(i % 4 - 1.5); },
                  [](int j) { return j % 4 == 3 ? std::sqrt(eps<T>) : 1; }),
      // Wilkinson's, glued, have vectors that are spread over distant rows.
      tridiagonal([](int i) { return std::abs(i % 21 - 10); },
                  [](int j) { return j % 21 == 20 ? 8 * eps<T> : 1; }),
      tridiagonal([](int) { return 1; }, [](int) { return 20 * eps<T>; }),
      tridiagonal([](int) { return 0; }, [](int j) { return j % 2 == 0 ? 1 : Limits<T>::min(); }),
      tridiagonal([](int) { return 0; },
                  [](int j) { return j % 3 == 2 ? 1 : std::pow(Limits<T>::min(), 0.66); }),
  };
}

/// One matrix of each kind.
template <class T>
Batch<T> hard_spectra(int n) {
  std::vector<Entry> kinds;
  for (const auto& family : {hard_patterns<T>(n), hard_eigenvalues<T>(n), hard_tridiagonals<T>(n)})
    kinds.insert(kinds.end(), family.begin(), family.end());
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
