// The functions of covey/svd.h, as functions of a batch, and the judge of an SVD.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <ostream>
#include <span>
#include <type_traits>
#include <vector>

#include "covey/covey.h"
#include "tests/support/oracles.h"
#include "tests/support/solver_calls.h"

namespace covey::testing {

enum class ViaSvd : std::uint8_t { svdvals, svd, full_svd, pinv, polar, rotation, lstsq };

/// `rconds` or `ridges` with no rows stand for none.
template <class T>
struct SvdCall {
  ViaSvd function = ViaSvd::svd;
  std::optional<std::int64_t> largest{};
  std::optional<double> rcond{};
  Batch<Real<T>> rconds{0, 0, 0};
  double ridge = 0;
  Batch<Real<T>> ridges{0, 0, 0};
  Layout layout = Layout::column_major;

  friend std::ostream& operator<<(std::ostream& out, const SvdCall& asked) {
    return out << "function " << static_cast<int>(asked.function);
  }
};

/// Those that take this shape.
template <class T>
std::vector<SvdCall<T>> every_svd_call(std::int64_t m, std::int64_t n) {
  using enum ViaSvd;
  std::vector<SvdCall<T>> all{{svdvals}, {svd}, {pinv}, {lstsq}};
  if (m != n) all.push_back({full_svd});
  if (m >= n) all.push_back({polar});
  if (m == n && !is_complex<T>) all.push_back({rotation});
  return all;
}

/// What a function does not write is empty.
template <class T>
struct Decomposed {
  Batch<T> left;        ///< U, the pseudo-inverse, or x.
  Batch<Real<T>> real;  ///< The singular values, or the residual norms.
  Batch<T> right;       ///< Vh, or H.
  Batch<std::int32_t> ranks;
  Batch<Status> status;

  Decomposed select(const std::vector<std::int64_t>& some) const {
    return {left.select(some), real.select(some), right.select(some), ranks.select(some),
            status.select(some)};
  }
  bool is_spoilt() const {
    return all_nan(left) && all_nan(real) && all_nan(right) && ranks.all_are(0);
  }

  friend bool identical(const Decomposed& a, const Decomposed& b) {
    return identical(a.left, b.left) && identical(a.real, b.real) && identical(a.right, b.right) &&
           identical(a.ranks, b.ranks) && identical(a.status, b.status);
  }
};

template <class T>
Decomposed<T> room_for(const SvdCall<T>& asked, const Batch<T>& a, std::int64_t sides) {
  const std::int64_t m = a.rows();
  const std::int64_t n = a.columns();
  const std::int64_t k = asked.largest.value_or(std::min(m, n));
  const auto of = [&](std::int64_t left_rows, std::int64_t left_columns, std::int64_t reals,
                      std::int64_t right_rows) {
    return Decomposed<T>{{a.count(), left_rows, left_columns, asked.layout},
                         {a.count(), reals, 1, asked.layout},
                         {a.count(), right_rows, n, asked.layout},
                         {a.count(), asked.function == ViaSvd::lstsq ? 1 : 0, 1, asked.layout},
                         {a.count(), 1, 1, asked.layout}};
  };
  switch (asked.function) {
    case ViaSvd::svdvals:
      return of(0, 0, k, 0);
    case ViaSvd::svd:
      return of(m, k, k, k);
    case ViaSvd::full_svd:
      return of(m, m, k, n);
    case ViaSvd::pinv:
      return of(n, m, 0, 0);
    case ViaSvd::lstsq:
      return of(n, sides, sides, 0);
    default:
      return of(m, n, 0, n);
  }
}

/// Only lstsq takes `b`.
template <class T>
Decomposed<T> decomposed(const Target& on, const std::type_identity_t<SvdCall<T>>& asked,
                         const Batch<T>& a, const std::type_identity_t<Batch<T>>& b = {0, 0, 0}) {
  Decomposed<T> out = room_for(asked, a, b.columns());
  const auto call = [&](auto matrices, auto sides, auto rconds, auto ridges, auto left, auto real,
                        auto right, auto ranks, auto status) {
    AnyRankOptions<T> options{.rcond = asked.rcond, .ridge = asked.ridge};
    if (rconds.rows > 0) options.rconds = rconds;
    if (ridges.rows > 0) options.ridges = ridges;
    switch (asked.function) {
      case ViaSvd::svdvals:
        return svdvals(on, matrices, real, status, {asked.largest});
      case ViaSvd::svd:
      case ViaSvd::full_svd:
        return svd(on, matrices, left, real, right, status, {asked.largest});
      case ViaSvd::pinv:
        return pinv(on, matrices, left, status, {options.rcond, options.rconds});
      case ViaSvd::lstsq:
        return lstsq(on, matrices, sides, left, real, ranks, status, options);
      default:
        return polar(on, matrices, left, right, status, {asked.function == ViaSvd::rotation});
    }
  };
  with_views(on, call, a, b, asked.rconds, asked.ridges, out.left, out.real, out.right, out.ranks,
             out.status);
  return out;
}

/// The largest of some ratios. NaN stays NaN.
inline double worst_of(std::initializer_list<Long> ratios) {
  Long worst = 0;
  for (const Long ratio : ratios) worst = std::isnan(ratio) || ratio > worst ? ratio : worst;
  return static_cast<double>(worst);
}

/// In eps times the longer side, as in LAPACK's tests. Results below the normal range have fewer
/// digits.
template <class T>
struct SvdUnits {
  Exact a;
  Long of_one = eps<T> * static_cast<Long>(std::max<Eigen::Index>({a.rows(), a.cols(), 1}));
  Long of_a = of_one * (a.norm() + Limits<T>::min());

  Long loss_of_orthogonality(const Exact& q) const {
    return (q.adjoint().lazyProduct(q) - Exact::Identity(q.cols(), q.cols())).norm() / of_one;
  }
};

/// The worst of |A V - U S|, |A^H U - V S|, and the vectors' losses of orthogonality. Values out of
/// order, and a wrong phase, are infinitely bad.
template <class T>
double svd_ratio(const Batch<T>& a, const Decomposed<T>& found, std::int64_t matrix) {
  const SvdUnits<T> units{exact(a, matrix)};
  const Exact u = exact(found.left, matrix);
  const Exact v = exact(found.right, matrix).adjoint();
  const Sizes s = exact(found.real, matrix).real();
  const bool descends = std::ranges::is_sorted(std::span(s.data(), s.size()), std::greater{}) &&
                        (s.array() >= 0).all();
  if (!descends || !have_standard_phase(adjoint(found.right.select({matrix})))) return INFINITY;
  const auto gap = [&](const Exact& matrix_of, const Exact& from, const Exact& to) {
    Exact image = matrix_of.lazyProduct(from);
    image.leftCols(s.size()) -= to.leftCols(s.size()) * s.asDiagonal();
    return image.norm() / units.of_a;
  };
  return worst_of({gap(units.a, v, u), gap(units.a.adjoint(), u, v), units.loss_of_orthogonality(u),
                   units.loss_of_orthogonality(v)});
}

/// Likewise for A = U H. H must be exactly Hermitian.
template <class T>
double polar_ratio(const Batch<T>& a, const Decomposed<T>& found, std::int64_t matrix) {
  const SvdUnits<T> units{exact(a, matrix)};
  const Exact u = exact(found.left, matrix);
  const Exact h = exact(found.right, matrix);
  if (h != h.adjoint()) return INFINITY;
  return worst_of(
      {(u.lazyProduct(h) - units.a).norm() / units.of_a, units.loss_of_orthogonality(u)});
}

inline constexpr double svd_limit = 15;

template <class T>
void check_svd(const Batch<T>& a, const Decomposed<T>& found) {
  CHECK(found.status.all_are(Status::ok));
  for (std::int64_t matrix = 0; matrix < a.count(); ++matrix) {
    CAPTURE(matrix);
    CHECK(svd_ratio(a, found, matrix) < svd_limit);
  }
}

/// `difference`, with each matrix's Frobenius norm in the place of its entries. A product of
/// reflectors errs by eps times its norm, and the entries of a long one are far below that.
template <class T>
double difference_in_norm(const Batch<T>& found, const Batch<T>& expected) {
  Long size = Limits<T>::min();
  for (std::int64_t matrix = 0; matrix < expected.count(); ++matrix)
    size = std::max(size, exact(expected, matrix).norm());
  double worst = 0;
  for (std::int64_t matrix = 0; matrix < expected.count(); ++matrix) {
    const Long error = (exact(found, matrix) - exact(expected, matrix)).norm();
    worst = worst_of({worst, error / size / eps<T>});
  }
  return worst;
}

/// For well-conditioned matrices, whose results are unique but for the singular vectors.
template <class T>
void check_decomposed(const Target& on, const std::type_identity_t<SvdCall<T>>& asked,
                      const Batch<T>& a, const std::type_identity_t<Batch<T>>& b = {0, 0, 0}) {
  CAPTURE(asked);
  const Decomposed<T> found = decomposed(on, asked, a, b);
  if (asked.function == ViaSvd::svd || asked.function == ViaSvd::full_svd)
    return check_svd(a, found);
  const Decomposed<T> right = decomposed(reference, asked, a, b);
  const double bound = qr_limit + static_cast<double>(std::min(a.rows(), a.columns()));
  CHECK(found.status.all_are(Status::ok));
  CHECK(identical(found.ranks, right.ranks));
  CHECK(difference_in_norm(found.left, right.left) < bound);
  CHECK(difference(found.right, right.right) < bound);
  if (asked.function == ViaSvd::svdvals) CHECK(difference(found.real, right.real) < bound);
  if (asked.function != ViaSvd::lstsq) return;
  CHECK(found.real.all([&](auto m, auto j, auto) {
    return std::abs(found.real(m, j) - right.real(m, j)) <=
           bound * eps<T> * exact(b, m).col(j).norm();
  }));
}

/// Matrices whose singular values are `value(matrix, k)`, with random vectors.
template <class T, class Value>
Batch<T> with_singular_values(std::int64_t count, std::int64_t m, std::int64_t n, Value value) {
  using W = std::conditional_t<is_complex<T>, Wide, double>;
  const std::int64_t k = std::min(m, n);
  const auto orthonormal = [&](std::int64_t rows, std::int64_t seed) {
    Batch<W> packed = noise<W>(count + seed, rows, k);
    Batch<W> tau(count + seed, k, 1);
    Batch<Status> status(count + seed, 1, 1);
    qr_in_place(Reference{}, packed.view(), tau.view(), status.view());
    return product_of_reflectors(packed, tau);
  };
  Batch<W> u = orthonormal(m, 0);
  u.assign([&](auto b, auto i, auto j) { return u(b, i, j) * static_cast<double>(value(b, j)); });
  const Batch<W> a = product(u, adjoint(orthonormal(n, 1)));
  return Batch<T>(count, m, n).assign([&](auto... at) { return narrow<T>(a(at...)); });
}

}  // namespace covey::testing
