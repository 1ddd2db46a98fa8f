// The general eigensolver as a function of a batch, and what its results must satisfy.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <vector>

#include "covey/covey.h"
#include "tests/support/fixtures.h"
#include "tests/support/oracles.h"
#include "tests/support/suite.h"
#include "tests/support/target.h"

namespace covey::testing {

/// LAPACK's threshold for its test ratios.
inline constexpr double eig_limit = 30;

template <class T>
using ComplexOf = std::complex<Real<T>>;

template <class T>
struct Eigensystem {
  Batch<ComplexOf<T>> values;
  Batch<ComplexOf<T>> vectors;
  Batch<Status> status;

  Eigensystem select(const std::vector<std::int64_t>& numbers) const {
    return {values.select(numbers), vectors.select(numbers), status.select(numbers)};
  }

  friend bool identical(const Eigensystem& a, const Eigensystem& b) {
    return identical(a.values, b.values) && identical(a.vectors, b.vectors) &&
           identical(a.status, b.status);
  }
};

enum class Wanted : std::uint8_t { vectors, values };

template <class T>
Eigensystem<T> eigensystem(const Target& on, const Batch<T>& a, Wanted wanted = Wanted::vectors,
                           Layout layout = Layout::column_major) {
  Eigensystem<T> out{{a.count(), a.rows(), 1, layout},
                     {a.count(), a.rows(), wanted == Wanted::vectors ? a.rows() : 0, layout},
                     {a.count(), 1, 1, layout}};
  const auto call = [&](auto given, auto values, auto vectors, auto status) {
    wanted == Wanted::vectors ? eig(on, given, values, vectors, status)
                              : eigvals(on, given, values, status);
  };
  with_views(on, call, a, out.values, out.vectors, out.status);
  return out;
}

template <class C>
bool have_falling_moduli(const Batch<C>& values) {
  return values.all([&](auto b, auto i, auto) {
    return i == 0 || std::abs(Sum(values(b, i))) <= std::abs(Sum(values(b, i - 1))) *
                                                        (1 + 4 * eps<C>)+2 *
                                                        Limits<C>::denorm_min();
  });
}

/// What a real matrix promises: each value and its vector are real, or one of an exact pair.
template <class T>
bool are_real_or_paired(const Eigensystem<T>& found) {
  const std::int64_t n = found.values.rows();
  return found.values.all([&](auto b, auto j, auto) {
    const auto value = found.values(b, j);
    const std::int64_t partner = j + (value.imag() > 0) - (value.imag() < 0);
    if (partner < 0 || partner == n || found.values(b, partner) != std::conj(value)) return false;
    for (std::int64_t i = 0; i < found.vectors.columns(); ++i) {
      if (found.vectors(b, i, partner) != std::conj(found.vectors(b, i, j))) return false;
    }
    return true;
  });
}

/// The worst |Av - lambda v|, |v| - 1 and trace, each over its rounding errors.
template <class T>
double eig_residual(const Batch<T>& a, const Eigensystem<T>& found) {
  double worst = 0;
  const auto see = [&](Long ratio) {
    if (std::isnan(ratio) || ratio > worst) worst = static_cast<double>(ratio);
  };
  const Long unit = static_cast<Long>(a.rows()) * eps<T>;
  for (std::int64_t b = 0; b < a.count() && a.rows() > 0; ++b) {
    const Exact matrix = exact(a, b);
    const Exact values = exact(found.values, b);
    const Exact vectors = exact(found.vectors, b);
    const Long size = matrix.norm() + Limits<T>::min();
    see(std::abs(matrix.trace() - values.sum()) / (unit * size));
    for (Eigen::Index j = 0; j < vectors.cols(); ++j) {
      see((matrix.lazyProduct(vectors.col(j)) - vectors.col(j) * values(j)).norm() / (unit * size));
      see(std::abs(vectors.col(j).norm() - 1) / unit);
    }
  }
  return worst;
}

template <class T>
void check_eigensystem(const Batch<T>& a, const Eigensystem<T>& found) {
  CHECK(found.status.all_are(Status::ok));
  CHECK(have_falling_moduli(found.values));
  CHECK(have_standard_phase(found.vectors));
  CHECK(eig_residual(a, found) < eig_limit);
  if (!is_complex<T>) CHECK(are_real_or_paired(found));
}

/// The farthest that a value of either batch is from its matrix's values in the other, over eps
/// times the largest.
template <class C, class Other>
double distance_as_sets(const Batch<C>& found, const Batch<Other>& expected) {
  double worst = 0;
  for (std::int64_t b = 0; b < found.count(); ++b) {
    const Exact one = exact(found, b);
    const Exact other = exact(expected, b);
    if (!one.allFinite() || !other.allFinite()) return Limits<double>::quiet_NaN();
    const Long unit = (other.cwiseAbs().maxCoeff() + Limits<C>::min()) * eps<C>;
    for (Eigen::Index i = 0; i < one.rows(); ++i) {
      const Long apart = std::max((other.array() - one(i)).abs().minCoeff(),
                                  (one.array() - other(i)).abs().minCoeff());
      worst = std::max(worst, static_cast<double>(apart / unit));
    }
  }
  return worst;
}

}  // namespace covey::testing
