// Matrices of more than 4,096 rows, which no back end holds whole. LAPACK's residual ratios divide
// by the rows, and would pass anything here, so these checks do without that.
#include <cmath>
#include <complex>
#include <cstdint>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "tests/support/solver_calls.h"

namespace covey::testing {
namespace {

constexpr int just_past = detail::max_rows + 37;

/// The limit takes seconds, and is left to the executors' own choices.
int most_rows() {
  return target().machine == Machine::reference
             ? just_past
             : target().effort<int>(detail::max_streamed_rows, just_past);
}

std::vector<Extents> shapes() {
  if (target().machine == Machine::gpu)
    return {{just_past, 3}, {4097, 1},  {5000, 8},  {40'000, 13},
            {6000, 33},     {9000, 70}, {4100, 129}};
  return target().effort<std::vector<Extents>>({{just_past, 3}, {4097, 1}, {20'000, 17}},
                                               {{just_past, 3}});
}

/// Sweeps need shared memory for a panel, which every real card has.
bool lacks_sweeps() { return target().machine == Machine::host_threads && target().shared_bytes; }

template <class T>
void check_closely(const Batch<T>& a, const Factors<T>& found) {
  CHECK(found.status.all_are(Status::ok));
  CHECK(identical(found.r, upper_triangle(found.r, a.columns())));
  double error2 = 0;
  double size2 = 0;
  a.for_each([&, qr = product(found.q, found.r)](auto... at) {
    error2 += std::norm(Wide(qr(at...)) - Wide(a(at...)));
    size2 += std::norm(Wide(a(at...)));
  });
  // Equal rows bias the sums within one panel by tens of eps, however many panels there are.
  CHECK(std::sqrt(error2 / size2) < 3 * qr_limit * eps<T>);
  CHECK(difference(product(adjoint(found.q), found.q),
                   identity<T>(a.count(), a.columns(), a.columns())) < 3 * qr_limit);
}

template <class T>
Batch<T> permuted(const Batch<T>& a, const Batch<std::int32_t>& pivots) {
  return Batch(a).assign([&](auto b, auto i, auto j) { return a(b, i, pivots(b, j)); });
}

TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR("very tall: R alone has LAPACK's signs, and the pivots of the whole") {
  for (const Extents shape : shapes()) {
    CAPTURE(shape);
    auto a = well_conditioned<T>(2, shape.rows, shape.columns);
    a.assign([&](auto b, auto i, auto j) {
      return a(b, i, j) * Real<T>(std::pow(1.02, (j * 5 + 1) % shape.columns));
    });
    for (const bool pivoting : {false, true}) {
      const Variety variety{.positive_diagonal = pivoting, .pivoting = pivoting};
      const Factors<T> found =
          factor(target(), a.in(Layout::row_major), Form::r_only, Layout::row_major, variety);
      const Factors<T> exact = factor(reference, a, Form::r_only, Layout::row_major, variety);
      CHECK(found.status.all_are(Status::ok));
      CHECK(difference(found.r, exact.r) < qr_limit);
      CHECK(identical(found.pivots, exact.pivots));
    }
  }
}

TEST_EVERY_SCALAR("very tall: Q and the reflectors are orthogonal at any rank") {
  if (skips_if(lacks_sweeps())) return;
  for (const Extents shape : shapes()) {
    CAPTURE(shape);
    // The second matrix repeats a column, and the third is silent after its first rows.
    auto a = noise<T>(target().effort(3, 2), shape.rows, shape.columns);
    a.assign([&](auto b, auto i, auto j) {
      return b == 2 && i > 1 ? T(0) : a(b, i, b == 1 ? j & -2 : j);
    });
    check_closely(a, factor_in_place(target(), a, Layout::row_major).unpacked());
    const Factors<T> pivoted = factor(target(), a, Form::reduced, Layout::gapped, {true, true});
    check_pivoted_factors(a, pivoted);
    check_closely(permuted(a, pivoted.pivots), pivoted);
    CHECK(pivoted.r.all([&](auto b, auto i, auto) { return std::real(pivoted.r(b, i, i)) >= 0; }));
  }
}

TEST_EVERY_SCALAR("very tall: least squares, the Gram solve and updates are the reference's") {
  for (const Extents shape : shapes()) {
    CAPTURE(shape);
    const auto a = well_conditioned<T>(2, shape.rows, shape.columns);
    // Most of b lies in A's range, or x would be all rounding error.
    for (const int k : {1, shape.columns == 3 ? target().effort(41, 18) : 3}) {
      CAPTURE(k);
      auto b = product(a, noise<T>(2, shape.columns, k));
      b.assign(
          [&, more = noise<T>(2, shape.rows, k)](auto... at) { return b(at...) + more(at...); });
      check_against_reference(a, b, {.ridge = k == 1 ? 0.0 : 500.0});
    }
    check_against_reference(a, noise<T>(2, shape.columns, 2), {.gram = true, .ridge = 9});
    const auto r = upper_triangle(noise<T>(2, shape.columns, shape.columns), shape.columns);
    CHECK(difference(updated(target(), r, a, 0.5).x, updated(reference, r, a, 0.5).x) < qr_limit);
  }
}

TEST_EVERY_SCALAR("very tall: every call works at the limit, where equal rows make equal errors") {
  if (skips_if(most_rows() == just_past)) return;
  const auto a = Batch<T>(1, most_rows(), 3).assign([](auto, auto i, auto j) {
    return narrow<T>({0.7 - 0.3 * static_cast<double>(i % (j + 1)), 0.1});
  });
  // Over so many rows, even the long double of the checks errs by tens of a double's eps.
  const Factors<T> found = factor(target(), a);
  check_closely(a, found);
  check_closely(a, factor_in_place(target(), a).unpacked());
  const auto r =
      factor(reference, a, Form::r_only, Layout::column_major, {.positive_diagonal = true}).r;
  CHECK(difference(
            factor(target(), a, Form::r_only, Layout::column_major, {.positive_diagonal = true}).r,
            r) < 3 * qr_limit);
  CHECK(difference(updated(target(), r, a, 0).x, r) < 3 * qr_limit);
  const auto x = noise<T>(1, 3, 1);
  CHECK(difference(solved(target(), a, product(a, x)).x, x) < 3 * qr_limit);

  // Small whole numbers, so that the last column is exactly the sum of the others.
  const auto dependent = Batch(a).assign(
      [](auto, auto i, auto j) { return T((j != 1 ? 3 : 0) + (j > 0 ? i % 7 : 0)); });
  CHECK(solved(target(), dependent, product(a, x)).status(0) == Status::rank_deficient);
  CHECK(solved(target(), dependent, x, {.gram = true}).status(0) == Status::rank_deficient);
}

TEST_EVERY_SCALAR("very tall: a fault in any row is flagged as what it is, and harms no other") {
  const auto clean = noise<T>(4, just_past, 2);
  auto a = clean;
  a(0, 0, 1) = a(1, just_past - 1, 0) = Limits<T>::quiet_NaN();
  a(2, 5, 0) = a(2, 3001, 0) = Limits<T>::max();
  const auto check = [&](const auto& call) {
    const auto [result, status] = call(a);
    CHECK(status.select({0, 1}).all_are(Status::non_finite));
    CHECK((status(2) == Status::overflow && status(3) == Status::ok));
    CHECK(identical(result.select({3}), call(clean).first.select({3})));
    return result.select({0, 1, 2});
  };
  for (const Form form : {Form::r_only, Form::reduced}) {
    if (form == Form::reduced && lacks_sweeps()) continue;
    CHECK(all_nan(check([&](const Batch<T>& given) {
      const Factors<T> found = factor(target(), given, form);
      return std::pair(form == Form::r_only ? found.r : found.q, found.status);
    })));
  }
  const auto r = noise<T>(4, 2, 2);
  const auto update = [&](const Batch<T>& given) {
    const Solved<T> found = updated(target(), r, given);
    return std::pair(found.x, found.status);
  };
  CHECK(identical(check(update), r.select({0, 1, 2})));

  auto b = noise<T>(4, just_past, 1);
  b(3, 2000, 0) = Limits<T>::infinity();
  const Solved<T> found = solved(target(), a, b);
  CHECK((found.status.select({0, 1, 3}).all_are(Status::non_finite) &&
         found.status(2) == Status::ok));
  CHECK(all_nan(found.x.select({0, 1, 3})));
}

TEST_EVERY_SCALAR("very tall: R is no overflow if it fits, though that of some rows would not") {
  for (const Extents shape : {Extents{1500, 2}, {1500, 12}, {just_past, 2}}) {
    CAPTURE(shape);
    const int m = shape.rows;
    const Real<T> huge = Limits<T>::max() * Real<T>(0.85);
    auto a = noise<T>(2, m, shape.columns);
    a.assign([&](auto b, auto i, auto j) {
      if (b == 1) return a(b, i, j);
      if (j >= 2) return T(i == j ? 1 : 0);
      if (i >= m - 2) return T(j == 0 ? std::sqrt(Real<T>(0.5)) : huge);
      return T(i == 0 && j == 0 ? 1 : 0);
    });
    const Factors<T> found =
        factor(target(), a, Form::r_only, Layout::row_major, {.positive_diagonal = true});
    CHECK(found.status.all_are(Status::ok));
    for (const int i : {0, 1}) CHECK(std::abs(found.r(0, i, 1) / huge - T(1)) < qr_limit * eps<T>);
    CHECK(identical(found.r.select({1}), factor(target(), a.select({1, 1}), Form::r_only,
                                                Layout::row_major, {.positive_diagonal = true})
                                             .r.select({1})));
  }
}

TEST_CASE("very tall: the columns that make the CPU's tree of panels deepest work at the limit") {
  if (skips_if(target().name != "cpu-automatic")) return;
  using T = std::complex<double>;
  constexpr int n = 43;
  const auto row = noise<T>(1, 1, n);
  auto r = Batch<T>(1, n, n).assign([](auto...) { return T(0); });
  Batch<Status> status(1, 1, 1);
  qr_update(target(), strided(row.view().data, 1, detail::max_streamed_rows, n, 0, 0, 1), r.view(),
            status.view());
  const auto gram_of = [](const Batch<T>& x) { return product(adjoint(x), x); };
  CHECK(difference(gram_of(r), gram_of(Batch(row).assign([&](auto... at) {
                     return row(at...) * 1024.0;
                   }))) < 3 * qr_limit);
}

TEST_EVERY_SCALAR("very tall: a solution has its digits where R would overflow or be subnormal") {
  const Real<T> scales[]{Limits<T>::max() / 16, Limits<T>::denorm_min(), 1};
  const auto a = Batch<T>(3, just_past, 2).assign([&](auto b, auto i, auto j) {
    return T(static_cast<Real<T>>(j == 0 ? i % 3 : 1 - i % 5) * scales[b]);
  });
  const auto x = Batch<T>(3, 2, 1).assign([](auto, auto i, auto) { return T(i + 1); });
  const Solved<T> found = solved(target(), a, product(a, x));
  CHECK(found.status.all_are(Status::ok));
  CHECK(difference(found.x, x) < qr_limit);
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
