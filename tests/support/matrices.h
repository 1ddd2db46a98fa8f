// Test inputs, and the arithmetic that tests do on them, in double precision.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <random>

#include "covey/detail/scalar_types.h"
#include "tests/support/batch.h"

namespace covey::testing {

using detail::is_complex;
using Wide = std::complex<double>;

template <class T>
using Limits = std::numeric_limits<Real<T>>;
template <class T>
inline constexpr double eps = Limits<T>::epsilon();

/// A real T drops the imaginary part.
template <class T>
T narrow(Wide x) {
  if constexpr (is_complex<T>) {
    return T(x);
  } else {
    return static_cast<T>(x.real());
  }
}

/// Real and imaginary parts are uniform in [-1, 1). The shape seeds them.
template <class T>
Batch<T> noise(std::int64_t count, std::int64_t rows, std::int64_t columns) {
  std::mt19937_64 random((count * 8191 + rows) * 8191 + columns);
  std::uniform_real_distribution<double> part(-1, 1);
  return Batch<T>(count, rows, columns).assign([&](auto...) {
    return narrow<T>({part(random), part(random)});
  });
}

/// Noise with a diagonal so heavy that the factors, and their signs, are insensitive to rounding.
template <class T>
Batch<T> well_conditioned(std::int64_t count, std::int64_t rows, std::int64_t columns) {
  Batch<T> a = noise<T>(count, rows, columns);
  const auto weight = static_cast<Real<T>>(4 * std::sqrt(std::max(rows, columns)));
  return a.assign([&](auto b, auto i, auto j) {
    return i == j ? a(b, i, j) + std::copysign(weight, std::real(a(b, i, j))) : a(b, i, j);
  });
}

/// `dominant` u u^H plus noise that keeps every other eigenvalue below a third of that one.
template <class T>
Batch<T> with_clear_gap(std::int64_t count, std::int64_t n, Wide dominant = 1) {
  Batch<T> a = noise<T>(count, n, n + 1);
  Batch<T> result(count, n, n);
  for (std::int64_t b = 0; b < count; ++b) {
    double length2 = 0;
    for (std::int64_t i = 0; i < n; ++i) length2 += std::norm(Wide(a(b, i, n)));
    for (std::int64_t j = 0; j < n; ++j) {
      for (std::int64_t i = 0; i < n; ++i) {
        const Wide projector = Wide(a(b, i, n)) * std::conj(Wide(a(b, j, n))) / length2;
        result(b, i, j) =
            narrow<T>(dominant * projector + Wide(a(b, i, j)) / (8.0 * static_cast<double>(n)));
      }
    }
  }
  return result;
}

template <class T>
Batch<T> hermitian_part(const Batch<T>& a) {
  return Batch<T>(a).assign([&](auto b, auto i, auto j) {
    return narrow<T>((Wide(a(b, i, j)) + std::conj(Wide(a(b, j, i)))) / 2.0);
  });
}

template <class T>
Batch<T> identity(std::int64_t count, std::int64_t rows, std::int64_t columns) {
  return Batch<T>(count, rows, columns).assign([](auto, auto i, auto j) {
    return T(i == j ? 1 : 0);
  });
}

template <class T>
Batch<T> adjoint(const Batch<T>& a) {
  return Batch<T>(a.count(), a.columns(), a.rows()).assign([&](auto b, auto i, auto j) {
    return narrow<T>(std::conj(Wide(a(b, j, i))));
  });
}

template <class T>
Batch<T> product(const Batch<T>& x, const Batch<T>& y) {
  return Batch<T>(x.count(), x.rows(), y.columns()).assign([&](auto b, auto i, auto j) {
    Wide sum = 0;
    for (std::int64_t k = 0; k < x.columns(); ++k) sum += Wide(x(b, i, k)) * Wide(y(b, k, j));
    return narrow<T>(sum);
  });
}

/// The first `rows` rows, with zeros below the diagonal.
template <class T>
Batch<T> upper_triangle(const Batch<T>& a, std::int64_t rows) {
  return Batch<T>(a.count(), rows, a.columns()).assign([&](auto b, auto i, auto j) {
    return i <= j ? a(b, i, j) : T(0);
  });
}

/// The reduced Q that LAPACK's format stands for, by its definition.
template <class T>
Batch<T> product_of_reflectors(const Batch<T>& packed, const Batch<T>& tau) {
  const std::int64_t m = packed.rows();
  Batch<Wide> q = identity<Wide>(packed.count(), m, tau.rows());
  for (std::int64_t b = 0; b < packed.count(); ++b) {
    for (std::int64_t k = tau.rows() - 1; k >= 0; --k) {
      const auto v = [&](std::int64_t i) { return i == k ? Wide(1) : Wide(packed(b, i, k)); };
      for (std::int64_t j = k; j < q.columns(); ++j) {
        Wide dot = 0;
        for (std::int64_t i = k; i < m; ++i) dot += std::conj(v(i)) * q(b, i, j);
        for (std::int64_t i = k; i < m; ++i) q(b, i, j) -= Wide(tau(b, k)) * dot * v(i);
      }
    }
  }
  return Batch<T>(q.count(), m, q.columns()).assign([&](auto... at) {
    return narrow<T>(q(at...));
  });
}

/// The largest difference, in units of eps times the largest expected entry. NaN stays NaN.
template <class T>
double difference(const Batch<T>& found, const Batch<T>& expected) {
  double error = 0;
  double size = Limits<T>::min();
  expected.for_each([&](auto... at) {
    const double own = std::abs(Wide(found(at...)) - Wide(expected(at...)));
    if (std::isnan(own) || own > error) error = own;
    size = std::max(size, std::abs(Wide(expected(at...))));
  });
  return error / size / eps<T>;
}

/// In each column, the first entry within 10 dB of the largest is real and positive. One that is
/// within rounding of that level may count or not.
template <class T>
bool have_standard_phase(const Batch<T>& vectors) {
  return Batch<T>(vectors.count(), 1, vectors.columns()).all([&](auto b, auto, auto j) {
    double largest = 0;
    for (std::int64_t i = 0; i < vectors.rows(); ++i)
      largest = std::max(largest, std::abs(Wide(vectors(b, i, j))));
    for (std::int64_t i = 0; i < vectors.rows(); ++i) {
      const Wide x = vectors(b, i, j);
      const double over_level = std::abs(x) / largest * std::sqrt(10) - 1;
      if (over_level > -8 * eps<T> && x.imag() == 0 && x.real() > 0) return true;
      if (over_level > 8 * eps<T>) return false;
    }
    return false;
  });
}

template <class T>
bool all_nan(const Batch<T>& a) {
  return a.all([&](auto... at) {
    return std::isnan(std::real(a(at...))) && (!is_complex<T> || std::isnan(std::imag(a(at...))));
  });
}

}  // namespace covey::testing
