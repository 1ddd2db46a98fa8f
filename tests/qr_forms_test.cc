// The positive diagonal, pivoting, and Q from stored reflectors.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "covey/covey.h"
#include "tests/support/solver_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("contract");

std::vector<Extents> shapes() {
  std::vector<Extents> all{{1, 1}, {4, 3}, {6, 9}, {35, 7}};
  if (target().effort(true, false))
    all.insert(all.end(), {{16, 16}, {33, 64}, {128, 128}, {300, 256}});
  return all;
}

TEST_EVERY_SCALAR("positive diagonal: the factors are the unique ones, in every form") {
  for (const Extents shape : shapes()) {
    CAPTURE(shape);
    const auto a = well_conditioned<T>(3, shape.rows, shape.columns);
    const Factors<T> found =
        factor(target(), a, Form::reduced, Layout::row_major, {.positive_diagonal = true});
    check_factors(a, found);
    CHECK(found.r.all(
        [&](auto b, auto i, auto j) { return i != j || std::real(found.r(b, i, j)) > 0; }));
    CHECK(
        difference(
            found.q,
            factor(reference, a, Form::reduced, Layout::row_major, {.positive_diagonal = true}).q) <
        qr_limit);
    // R alone may take another size class, and so round otherwise.
    CHECK(difference(
              factor(target(), a, Form::r_only, Layout::row_major, {.positive_diagonal = true}).r,
              found.r) < qr_limit);
    check_factors(
        a, factor(target(), a, Form::complete, Layout::row_major, {.positive_diagonal = true}));
  }
}

TEST_EVERY_SCALAR(
    "pivoting: the columns are permuted and the diagonal falls, at any rank and scale") {
  for (const Extents shape : shapes()) {
    CAPTURE(shape);
    const auto x = noise<T>(1, shape.rows, shape.columns);
    const std::array<Real<T>, 3> scales{Limits<T>::min() * 1024, Limits<T>::max() / 1024, 1};
    const auto a = Batch<T>(5, shape.rows, shape.columns).assign([&](auto b, auto i, auto j) {
      const T entry = x(0, i, j);
      // In the last, every column's norm all but cancels in the first step.
      return std::array{entry, T(0), x(0, i, j % 2), entry * scales.at(j % 3),
                        x(0, i, 0) + entry * (64 * Limits<T>::epsilon())}
          .at(b);
    });
    const Factors<T> found =
        factor(target(), a, Form::reduced, Layout::column_major, {.pivoting = true});
    check_pivoted_factors(a, found);
    CHECK(identical(found.pivots.select({0}),
                    factor(reference, a, Form::r_only, Layout::column_major, {.pivoting = true})
                        .pivots.select({0})));
  }
}

TEST_EVERY_SCALAR(
    "pivoting: a remainder far below its column's rounding does not break the order") {
  const Real<T> tiny = std::ldexp(Real<T>{1}, sizeof(Real<T>) == sizeof(float) ? -93 : -885);
  auto a =
      Batch<T>(1, 4, 3).assign([](auto, auto i, auto j) { return T(i == 0 && j < 2 ? 1 : 0); });
  a(0, 2, 1) = tiny;
  a(0, 3, 2) = tiny / 8;
  const auto r = factor(target(), a, Form::r_only, Layout::column_major, {.pivoting = true}).r;
  CHECK(std::abs(r(0, 1, 1)) >= std::abs(r(0, 2, 2)));
}

TEST_EVERY_SCALAR("pivoting: in place gives LAPACK's format, and a flagged matrix the identity") {
  auto a = noise<T>(2, 7, 5);
  a(1, 3, 4) = Limits<T>::quiet_NaN();
  Packed<T> packed{a, {2, 5, 1}, {2, 1, 1}};
  Batch<std::int32_t> pivots(2, 5, 1);
  const auto call = [](auto order, auto... views) {
    qr_in_place(target(), views..., {.pivots = order});
  };
  with_views(target(), call, pivots, packed.a, packed.tau, packed.status);
  const Factors<T> both = packed.unpacked();
  check_pivoted_factors(a.select({0}), {both.q.select({0}), both.r.select({0}),
                                        both.status.select({0}), pivots.select({0})});
  CHECK((packed.status(1) == Status::non_finite && all_nan(packed.a.select({1}))));
  for (int j = 0; j < 5; ++j) CHECK(pivots(1, j) == j);

  const Factors<T> empty =
      factor(target(), Batch<T>(1, 0, 3), Form::reduced, Layout::column_major, {.pivoting = true});
  for (int j = 0; j < 3; ++j) CHECK(empty.pivots(0, j) == j);
}

TEST_EVERY_SCALAR("stored reflectors: Q is formed and applied as its definition says") {
  for (const Extents shape : shapes()) {
    CAPTURE(shape);
    const auto a = noise<T>(2, shape.rows, shape.columns);
    Packed<T> packed = factor_in_place(reference, a);
    const Factors<T> factors = factor(reference, a, Form::complete);
    // R is not read.
    packed.a.assign([&](auto b, auto i, auto j) {
      return i > j ? packed.a(b, i, j) : T(Limits<T>::quiet_NaN());
    });
    for (const std::int64_t columns : {std::int64_t{1}, packed.tau.rows(), a.rows()}) {
      const Solved<T> q = formed_q(target(), packed, columns);
      CHECK(q.status.all_are(Status::ok));
      CHECK(difference(q.x, Batch(q.x).assign(factors.q)) < qr_limit);
    }
    const auto c = noise<T>(2, shape.rows, target().effort(1100, 3) / shape.columns + 1);
    CHECK(difference(times_q(target(), packed, c, false).x, product(factors.q, c)) < qr_limit);
    CHECK(difference(times_q(target(), packed, c, true).x, product(adjoint(factors.q), c)) <
          qr_limit);
  }
}

TEST_EVERY_SCALAR("stored reflectors: one channel serves many symbols, in place") {
  const Packed<T> packed = factor_in_place(reference, noise<T>(1, 6, 4));
  const auto c = noise<T>(3, 6, target().effort(2000, 100));
  auto both = c;
  Batch<Status> status(3, 1, 1);
  const auto call = [](auto factors, auto tau, auto symbols, auto flags) {
    factors.batch = tau.batch = 3;
    factors.batch_stride = tau.batch_stride = 0;
    apply_q(target(), factors, tau, symbols, symbols, flags, {.adjoint = true});
  };
  with_views(target(), call, packed.a, packed.tau, both, status);
  CHECK(identical(
      both,
      times_q(target(), Packed<T>{packed.a.select({0, 0, 0}), packed.tau.select({0, 0, 0}), status},
              c, true)
          .x));
}

TEST_EVERY_SCALAR(
    "stored reflectors: a bad matrix is flagged and is all NaN, and a huge one is not") {
  Packed<T> packed = factor_in_place(reference, Batch<T>(5, 4, 2).assign([](auto, auto i, auto j) {
    return T(j == 0 || i == 1 ? 1 : 0);
  }));
  auto c = noise<T>(5, 4, 40);
  packed.a(0, 3, 1) = packed.tau(1, 1) = c(2, 0, 39) = Limits<T>::quiet_NaN();
  for (int i = 0; i < 4; ++i) c(3, i, 39) = Limits<T>::max();
  c(4, 0, 0) = Limits<T>::max();
  const Solved<T> found = times_q(target(), packed, c, true);
  CHECK(found.status.select({0, 1, 2}).all_are(Status::non_finite));
  CHECK((found.status(3) == Status::overflow && found.status(4) == Status::ok));
  CHECK(all_nan(found.x.select({0, 1, 2, 3})));
  CHECK(all_nan(formed_q(target(), packed, 1).x.select({0, 1})));
  // With no columns to multiply, the reflectors are still judged.
  const Batch<Status> status = times_q(target(), packed, Batch<T>(5, 4, 0), false).status;
  CHECK(status.select({0, 1}).all_are(Status::non_finite));
  CHECK(status.select({2, 3, 4}).all_are(Status::ok));
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
