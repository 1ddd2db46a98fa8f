// The functions of covey/solve.h, as functions of a batch.
#pragma once

#include <cmath>
#include <cstdint>
#include <ostream>
#include <type_traits>
#include <vector>

#include "covey/covey.h"
#include "tests/support/solver_calls.h"

namespace covey::testing {

enum class Square : std::uint8_t {
  solve,
  inv,
  cholesky,
  cholesky_solve,
  solve_triangular,
  det,
  slogdet
};

/// `loadings` with no rows stands for none.
template <class T>
struct SquareCall {
  Square function = Square::solve;
  bool is_definite = false;
  Triangle triangle = Triangle::lower;
  bool adjoint = false;
  double loading = 0;
  Batch<Real<T>> loadings{0, 0, 0};
  Layout layout = Layout::column_major;

  bool has_b() const {
    return function == Square::solve || function == Square::cholesky_solve ||
           function == Square::solve_triangular;
  }
  bool is_determinant() const { return function >= Square::det; }
  bool is_given_factor() const { return has_b() && function != Square::solve; }
  bool is_hermitian() const { return is_definite || function == Square::cholesky; }
};

/// Every function, with each way to read its matrix.
template <class T>
std::vector<SquareCall<T>> every_square_call() {
  using enum Square;
  std::vector<SquareCall<T>> all{{solve}, {inv}, {det}, {slogdet}};
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    all.insert(all.end(), {{solve, true, triangle},
                           {inv, true, triangle},
                           {cholesky, false, triangle},
                           {cholesky_solve, false, triangle},
                           {solve_triangular, false, triangle},
                           {solve_triangular, false, triangle, true}});
  }
  return all;
}

template <class T>
std::ostream& operator<<(std::ostream& out, const SquareCall<T>& asked) {
  return out << "function " << static_cast<int>(asked.function)
             << (asked.is_definite ? ", definite" : "")
             << (asked.triangle == Triangle::upper ? ", upper" : "")
             << (asked.adjoint ? ", adjoint" : "");
}

/// `logarithms` is used by slogdet alone.
template <class Executor, class T>
void call_square(const Executor& on, const SquareCall<T>& asked, detail::Input<T> a,
                 detail::Input<T> b, detail::Input<Real<T>> loadings, View<T> x,
                 View<Real<T>> logarithms, View<Status> status) {
  SolveOptions<T> options{asked.is_definite ? Assume::positive_definite : Assume::general,
                          asked.triangle, asked.loading};
  if (loadings.rows > 0) options.loadings = loadings;
  switch (asked.function) {
    case Square::solve:
      return solve(on, a, b, x, status, options);
    case Square::inv:
      return inv(on, a, x, status, options);
    case Square::cholesky:
      return cholesky(on, a, x, status, {asked.triangle, asked.loading, options.loadings});
    case Square::cholesky_solve:
      return cholesky_solve(on, a, b, x, status, {asked.triangle});
    case Square::solve_triangular:
      return solve_triangular(on, a, b, x, status, {asked.triangle, asked.adjoint});
    case Square::det:
      return det(on, a, x, status);
    case Square::slogdet:
      return slogdet(on, a, x, logarithms, status);
  }
}

/// The logarithms of slogdet stand in place of residual norms. A function with no b ignores it.
template <class T>
Solved<T> answer(const Target& on, const std::type_identity_t<SquareCall<T>>& asked,
                 const Batch<T>& a, const std::type_identity_t<Batch<T>>& b = {0, 0, 0}) {
  const std::int64_t rows = asked.is_determinant() ? 1 : a.rows();
  Solved<T> out{{a.count(), rows, asked.has_b() ? b.columns() : rows, asked.layout},
                {a.count(), asked.function == Square::slogdet ? 1 : 0, 1, asked.layout},
                {a.count(), 1, 1, asked.layout}};
  with_views(
      on, [&](auto... views) { call_square(on, asked, views...); }, a, b, asked.loadings, out.x,
      out.residual_norms, out.status);
  return out;
}

/// NaN in all that the call must not read.
template <class T>
Batch<T> with_unread_spoilt(const SquareCall<T>& asked, const Batch<T>& a) {
  constexpr double nan = Limits<T>::quiet_NaN();
  if (!asked.is_hermitian() && !asked.is_given_factor()) return a;
  return Batch(a).assign([&](auto b, auto i, auto j) {
    if (i == j) return asked.is_hermitian() ? narrow<T>({std::real(a(b, i, i)), nan}) : a(b, i, i);
    return (i > j) == (asked.triangle == Triangle::lower) ? a(b, i, j) : narrow<T>({nan, nan});
  });
}

/// Well-conditioned matrices that suit the call, with a determinant in range.
template <class T>
Batch<T> sound_for(const SquareCall<T>& asked, std::int64_t count, std::int64_t n) {
  Batch<T> a = well_conditioned<T>(count, n, n);
  if (asked.is_hermitian()) a = hermitian_part(a);
  const auto size = static_cast<Real<T>>(0.5 + 4 * std::sqrt(n));
  return with_unread_spoilt(asked, a.assign([&](auto b, auto i, auto j) {
    return (i == j && asked.is_hermitian() ? T(std::abs(a(b, i, i))) : a(b, i, j)) / size;
  }));
}

template <class T>
Batch<T> times_two_to(const Batch<T>& a, int exponent) {
  return Batch(a).assign([&](auto... at) {
    return narrow<T>({std::ldexp(double{std::real(a(at...))}, exponent),
                      std::ldexp(double{std::imag(a(at...))}, exponent)});
  });
}

/// For well-conditioned matrices. The reference works in a wider type, so it is all but exact.
template <class T>
void check_answer(const Target& on, const std::type_identity_t<SquareCall<T>>& asked,
                  const Batch<T>& a, const std::type_identity_t<Batch<T>>& b = {0, 0, 0}) {
  CAPTURE(asked);
  const Solved<T> found = answer(on, asked, a, b);
  const Solved<T> exact = answer(reference, asked, a, b);
  // A determinant has the errors of n factors.
  const double bound = qr_limit + (asked.is_determinant() ? 4 * a.rows() : 0);
  CHECK(found.status.all_are(Status::ok));
  CHECK(difference(found.x, exact.x) < bound);
  CHECK(found.residual_norms.all([&](auto... at) {
    const double expected = exact.residual_norms(at...);
    return std::abs(found.residual_norms(at...) - expected) <
           eps<T> * (bound + 2 * std::abs(expected));
  }));
}

}  // namespace covey::testing
