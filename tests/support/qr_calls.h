// The forms of QR as functions of a batch, and what their results must satisfy.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>

#include "covey/covey.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/support/target.h"

namespace covey::testing {

/// LAPACK's threshold for its test ratios.
inline constexpr double qr_limit = 30;

enum class Form : std::uint8_t { reduced, complete, r_only };

struct Variety {
  bool positive_diagonal = false;
  bool pivoting = false;
};

template <class T>
struct Factors {
  Batch<T> q;
  Batch<T> r;
  Batch<Status> status;
  Batch<std::int32_t> pivots{0, 0, 0};
};

template <class T>
struct Packed {
  Batch<T> a;
  Batch<T> tau;
  Batch<Status> status;

  Factors<T> unpacked() const {
    return {product_of_reflectors(a, tau), upper_triangle(a, tau.rows()), status};
  }
};

template <class T>
Factors<T> factor(const Target& on, const Batch<T>& a, Form form = Form::reduced,
                  Layout layout = Layout::column_major, Variety variety = {}) {
  const std::int64_t k = form == Form::complete ? a.rows() : std::min(a.rows(), a.columns());
  Factors<T> out{{a.count(), a.rows(), form == Form::r_only ? 0 : k, layout},
                 {a.count(), k, a.columns(), layout},
                 {a.count(), 1, 1, layout},
                 {a.count(), variety.pivoting ? a.columns() : 0, 1, layout}};
  const auto call = [&](auto given, auto q, auto r, auto status, auto pivots) {
    QrOptions options{.positive_diagonal = variety.positive_diagonal};
    if (variety.pivoting) options.pivots = pivots;
    form == Form::r_only ? qr_r(on, given, r, status, options)
                         : qr(on, given, q, r, status, options);
  };
  with_views(on, call, a, out.q, out.r, out.status, out.pivots);
  return out;
}

template <class T>
Packed<T> factor_in_place(const Target& on, const Batch<T>& a,
                          Layout layout = Layout::column_major) {
  Packed<T> out{a.in(layout),
                {a.count(), std::min(a.rows(), a.columns()), 1, layout},
                {a.count(), 1, 1, layout}};
  with_views(on, [&](auto... views) { qr_in_place(on, views...); }, out.a, out.tau, out.status);
  return out;
}

template <class T>
void check_factors(const Batch<T>& a, const Factors<T>& found) {
  CHECK(found.status.all_are(Status::ok));
  CHECK(found.r.all([&](auto b, auto i, auto j) {
    return i < j || (i == j ? std::imag(found.r(b, i, j)) == 0 : found.r(b, i, j) == T(0));
  }));
  const Worst residual = qr_residual(a.view(), found.q.view(), found.r.view());
  CHECK_MESSAGE(residual.ratio < qr_limit, "matrix ", residual.matrix);
  const Worst loss = orthogonality_loss(found.q.view());
  CHECK_MESSAGE(loss.ratio < qr_limit, "matrix ", loss.matrix);
}

template <class T>
void check_pivoted_factors(const Batch<T>& a, const Factors<T>& found) {
  for (std::int64_t b = 0; b < a.count(); ++b) {
    std::set<std::int32_t> taken;
    for (std::int64_t j = 0; j < a.columns(); ++j) taken.insert(found.pivots(b, j));
    REQUIRE((std::ssize(taken) == a.columns() && *taken.begin() == 0 &&
             *taken.rbegin() == a.columns() - 1));
  }
  check_factors(
      Batch(a).assign([&](auto b, auto i, auto j) { return a(b, i, found.pivots(b, j)); }), found);
  // A column that has cancelled to nothing is dropped far below its rounding errors.
  CHECK(found.r.all([&](auto b, auto i, auto j) {
    const auto size = [&](auto k) { return std::abs(Wide(found.r(b, k, k))); };
    return i != j || i == 0 ||
           size(i) <= size(i - 1) * (1 + qr_limit * eps<T>)+size(0) * std::pow(eps<T>, 3);
  }));
}

}  // namespace covey::testing
