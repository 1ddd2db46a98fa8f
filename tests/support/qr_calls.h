// The forms of QR as functions of a batch, and what their results must satisfy.
#pragma once

#include <algorithm>
#include <cstdint>

#include "covey/covey.h"
#include "tests/support/batch.h"
#include "tests/support/matrices.h"
#include "tests/support/suite.h"
#include "tests/support/target.h"

namespace covey::testing {

/// LAPACK's threshold for its test ratios.
inline constexpr double qr_limit = 30;

enum class Form : std::uint8_t { reduced, complete, r_only };

template <class T>
struct Factors {
  Batch<T> q;
  Batch<T> r;
  Batch<Status> status;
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
                  Layout layout = Layout::column_major) {
  const std::int64_t k = form == Form::complete ? a.rows() : std::min(a.rows(), a.columns());
  Factors<T> out{{a.count(), a.rows(), form == Form::r_only ? 0 : k, layout},
                 {a.count(), k, a.columns(), layout},
                 {a.count(), 1, 1, layout}};
  const auto call = [&](auto given, auto q, auto r, auto status) {
    form == Form::r_only ? qr_r(on, given, r, status) : qr(on, given, q, r, status);
  };
  with_views(on, call, a, out.q, out.r, out.status);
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

}  // namespace covey::testing
