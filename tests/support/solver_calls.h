// Least squares, the Gram solve, updates and products with Q, as functions of a batch.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "covey/covey.h"
#include "tests/support/fixtures.h"
#include "tests/support/qr_calls.h"
#include "tests/support/target.h"

namespace covey::testing {

/// A result that has no residual norms leaves those empty.
template <class T>
struct Solved {
  Batch<T> x;
  Batch<Real<T>> residual_norms;
  Batch<Status> status;

  Solved select(const std::vector<std::int64_t>& numbers) const {
    return {x.select(numbers), residual_norms.select(numbers), status.select(numbers)};
  }

  friend bool identical(const Solved& a, const Solved& b) {
    return identical(a.x, b.x) && identical(a.residual_norms, b.residual_norms) &&
           identical(a.status, b.status);
  }
};

/// `ridges` with no rows stands for none.
template <class T>
struct Posed {
  bool gram = false;
  double ridge = 0;
  Batch<Real<T>> ridges{0, 0, 0};
  Layout layout = Layout::column_major;
};

template <class T>
Solved<T> solved(const Target& on, const Batch<T>& a, const Batch<T>& b,
                 const std::type_identity_t<Posed<T>>& posed = {}) {
  Solved<T> out{{a.count(), a.columns(), b.columns(), posed.layout},
                {a.count(), posed.gram ? 0 : b.columns(), 1, posed.layout},
                {a.count(), 1, 1, posed.layout}};
  const auto call = [&](auto matrix, auto given, auto ridges, auto x, auto norms, auto status) {
    LstsqOptions<T> options{.ridge = posed.ridge};
    if (ridges.rows > 0) options.ridges = ridges;
    posed.gram ? gram_solve(on, matrix, given, x, status, options)
               : lstsq(on, matrix, given, x, norms, status, options);
  };
  with_views(on, call, a, b, posed.ridges, out.x, out.residual_norms, out.status);
  return out;
}

/// For a well-conditioned problem. The reference works in a wider type, so it is all but exact.
template <class T>
void check_solved(const Solved<T>& found, const Solved<T>& exact, const Batch<T>& b) {
  CHECK(found.status.all_are(Status::ok));
  CHECK(difference(found.x, exact.x) < qr_limit);
  CHECK(found.residual_norms.all([&](auto m, auto j, auto) {
    double size = 0;
    for (std::int64_t i = 0; i < b.rows(); ++i) size = std::hypot(size, std::abs(Wide(b(m, i, j))));
    return std::abs(found.residual_norms(m, j) - exact.residual_norms(m, j)) <=
           qr_limit * eps<T> * size;
  }));
}

template <class T>
void check_against_reference(const Batch<T>& a, const Batch<T>& b,
                             const std::type_identity_t<Posed<T>>& posed = {}) {
  check_solved(solved(target(), a, b, posed), solved(reference, a, b, posed), b);
}

template <class T>
Solved<T> updated(const Target& on, const Batch<T>& r, const Batch<T>& rows, double forget = 1) {
  Solved<T> out{r, {r.count(), 0, 1}, {r.count(), 1, 1}};
  with_views(
      on, [&](auto... views) { qr_update(on, views..., {forget}); }, rows, out.x, out.status);
  return out;
}

template <class T>
Solved<T> times_q(const Target& on, const Packed<T>& packed, const Batch<T>& c, bool adjoint) {
  Solved<T> out{{c.count(), c.rows(), c.columns()}, {c.count(), 0, 1}, {c.count(), 1, 1}};
  with_views(
      on, [&](auto... views) { apply_q(on, views..., {adjoint}); }, packed.a, packed.tau, c, out.x,
      out.status);
  return out;
}

template <class T>
Solved<T> formed_q(const Target& on, const Packed<T>& packed, std::int64_t columns) {
  const std::int64_t count = packed.a.count();
  Solved<T> out{{count, packed.a.rows(), columns}, {count, 0, 1}, {count, 1, 1}};
  with_views(
      on, [&](auto... views) { form_q(on, views...); }, packed.a, packed.tau, out.x, out.status);
  return out;
}

}  // namespace covey::testing
