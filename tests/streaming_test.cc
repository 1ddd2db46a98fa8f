// Matrices whose rows, columns or right-hand sides pass through a kernel a panel at a time.
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "tests/support/solver_calls.h"

namespace covey::testing {
namespace {

/// A large batch gives each matrix fewer lanes, and so more panels.
int count_for(Extents shape) {
  if (target().machine != Machine::gpu) return target().effort(9, 2);
  return shape.rows * shape.columns <= 1100 ? 3000 : 9;
}

std::vector<Extents> tall_shapes() {
  std::vector<Extents> shapes{{9, 3}, {65, 7}, {600, 2}, {530, 8}, {400, 11}};
  // The reference would only be compared with itself.
  if (target().machine != Machine::reference && target().effort(true, false))
    shapes.insert(shapes.end(),
                  {{256, 4}, {128, 8}, {130, 16}, {1024, 13}, {513, 32}, {500, 60}, {1100, 70}});
  return shapes;
}

/// Each row is 2^exponent(its share of the way down) times what it was.
template <class T>
Batch<T> ramped(const Batch<T>& a, auto exponent) {
  return Batch(a).assign([&](auto b, auto i, auto j) {
    const double share = static_cast<double>(i) / static_cast<double>(a.rows());
    return a(b, i, j) * std::ldexp(Real<T>{1}, static_cast<int>(exponent(share)));
  });
}

template <class T>
Batch<T> zeros(std::int64_t count, std::int64_t rows, std::int64_t columns) {
  return Batch<T>(count, rows, columns).assign([](auto...) { return T(0); });
}

/// The reference is too slow for all of a large batch.
std::vector<std::int64_t> some_of(std::int64_t count) { return {0, count / 2, count - 1}; }

template <class T>
void check_some(const Batch<T>& a, const Batch<T>& b, const Posed<T>& posed) {
  const auto some = some_of(a.count());
  const Solved<T> found = solved(target(), a, b, posed);
  CHECK(found.status.all_are(Status::ok));
  check_solved(found.select(some), solved(reference, a.select(some), b.select(some), posed),
               b.select(some));
}

TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR("streaming: R alone is that of the whole factorisation, signs and all") {
  for (const Extents shape : tall_shapes()) {
    CAPTURE(shape);
    auto a = noise<T>(count_for(shape), shape.rows, shape.columns);
    // A pivot near zero could have either sign.
    a.assign(
        [&](auto b, auto i, auto j) { return i == j ? T((b + j) % 3 == 0 ? -4 : 4) : a(b, i, j); });
    const Factors<T> found = factor(target(), a.in(Layout::row_major), Form::r_only);
    CHECK(found.status.all_are(Status::ok));
    const auto some = some_of(a.count());
    CHECK(difference(found.r.select(some), factor(reference, a.select(some), Form::r_only).r) <
          qr_limit);
  }
}

TEST_EVERY_SCALAR("streaming: oblong matrices are right at heights that take every size class") {
  if (skips_if(target().machine != Machine::gpu || target().kernel != Kernel::automatic)) return;
  for (const int n : {2, 3, 4, 6, 7, 8, 9, 12, 14, 24, 30, 48}) {
    for (const int m : {12,  16,  22,  27,  32,  38,  48,  52,  75,  90, 110,
                        140, 150, 170, 190, 220, 256, 300, 400, 520, 600}) {
      if (m <= n) continue;
      CAPTURE((Extents{m, n}));
      const auto a = well_conditioned<T>(3, m, n);
      check_factors(a, factor(target(), a));
      check_against_reference(a, noise<T>(3, m, 1));
      check_against_reference(a, noise<T>(3, m, n <= 8 ? 14 : 1), {.ridge = 2});
      if (m <= detail::max_columns) check_against_reference(adjoint(a), noise<T>(3, n, 1));
    }
  }
}

TEST_EVERY_SCALAR("streaming: long streams are right in a batch that fills the card") {
  // Only such a batch takes the size classes of fixed width.
  if (skips_if(!target().name.ends_with("automatic"))) return;
  for (const Extents shape : {Extents{230, 8}, {390, 13}}) {
    CAPTURE(shape);
    const int filling = target().machine == Machine::gpu ? 16'000 : 248;
    const auto a =
        noise<T>(filling / shape.columns, shape.rows, shape.columns).in(Layout::row_major);
    const auto some = some_of(a.count());
    const auto r_of = [](const Target& on, const Batch<T>& given) {
      return factor(on, given, Form::r_only, Layout::row_major, {.positive_diagonal = true}).r;
    };
    CHECK(difference(r_of(target(), a).select(some), r_of(reference, a.select(some))) < qr_limit);
    if (shape.columns <= 8) continue;
    check_some(a, noise<T>(a.count(), shape.rows, 1), {.ridge = 2});
    check_some(a, noise<T>(a.count(), shape.columns, 1), {.gram = true});
  }
}

TEST_EVERY_SCALAR("streaming: a fault in any panel of R's rows is flagged as what it is") {
  constexpr int m = 1100;
  const auto clean = noise<T>(6, m, 3);
  auto a = clean;
  a(0, 0, 2) = a(1, m - 1, 0) = a(2, m / 2, 1) = Limits<T>::quiet_NaN();
  for (const int b : {2, 3}) a(b, m - 1, 0) = a(b, m - 2, 0) = Limits<T>::max();
  a(4, 1, 0) = a(4, m - 1, 0) = Limits<T>::max();
  const Factors<T> found = factor(target(), a, Form::r_only);
  CHECK(found.status.select({0, 1, 2}).all_are(Status::non_finite));
  CHECK(found.status.select({3, 4}).all_are(Status::overflow));
  CHECK(all_nan(found.r.select({0, 1, 2, 3, 4})));
  CHECK(identical(found.r.select({5}), factor(target(), clean, Form::r_only).r.select({5})));
}

TEST_EVERY_SCALAR("streaming: a wide matrix's later columns are factored, and can flag it") {
  for (const Extents shape : target().effort<std::vector<Extents>>(
           {{3, 70}, {8, 33}, {16, 64}, {11, 256}, {32, 65}, {50, 200}}, {{3, 70}, {11, 40}})) {
    CAPTURE(shape);
    auto a = noise<T>(3, shape.rows, shape.columns);
    check_factors(
        a, factor(target(), a, Form::reduced, Layout::row_major, {.positive_diagonal = true}));
    check_factors(a, factor_in_place(target(), a).unpacked());
    a(1, 0, shape.columns - 1) = Limits<T>::infinity();
    const Factors<T> found = factor(target(), a);
    const Packed<T> packed = factor_in_place(target(), a);
    CHECK((found.status(1) == Status::non_finite && found.status(2) == Status::ok));
    for (const auto* output : {&found.q, &found.r, &packed.a, &packed.tau})
      CHECK(all_nan(output->select({1})));
  }
}

TEST_EVERY_SCALAR("streaming: least squares and updates take any rows and right-hand sides") {
  for (const Extents shape : tall_shapes()) {
    CAPTURE(shape);
    const int count = count_for(shape);
    const auto a = well_conditioned<T>(count, shape.rows, shape.columns);
    for (const int k :
         target().effort<std::vector<int>>({1, 2, 19}, {1, shape.rows == 530 ? 2 : 19})) {
      CAPTURE(k);
      check_some(a, noise<T>(count, shape.rows, k), {.ridge = k == 2 ? 0.0 : 3.0});
    }
    for (const int k : {1, 18}) check_some(a, noise<T>(count, shape.columns, k), {.gram = true});
    const auto some = some_of(count);
    const auto r = upper_triangle(noise<T>(count, shape.columns, shape.columns), shape.columns);
    CHECK(difference(updated(target(), r, a, 0.5).x.select(some),
                     updated(reference, r.select(some), a.select(some), 0.5).x) < qr_limit);
  }
}

TEST_EVERY_SCALAR("streaming: later rows may be far larger or smaller than the first") {
  constexpr int m = 1100;
  const double most = Limits<T>::max_exponent - 8;
  for (const double span : {4.0, most, -most}) {
    CAPTURE(span);
    const auto exponent = [&](double share) { return span * (std::floor(4 * share) / 1.5 - 1); };
    const auto a = ramped(noise<T>(1, m, 3), exponent);
    for (const int k : {1, 3}) check_against_reference(a, ramped(noise<T>(1, m, k), exponent));
    CHECK(difference(updated(target(), zeros<T>(1, 3, 3), a).x,
                     updated(reference, zeros<T>(1, 3, 3), a).x) < qr_limit);
  }
}

TEST_EVERY_SCALAR("streaming: a slight ridge on an exact fit leaves a residual with its digits") {
  for (const Extents shape : {Extents{4, 4}, {9, 5}, {300, 3}, {40, 18}}) {
    CAPTURE(shape);
    const auto a = well_conditioned<T>(2, shape.rows, shape.columns);
    for (const int k : {1, 5}) {
      check_against_reference(a, product(a, noise<T>(2, shape.columns, k)),
                              {.ridge = shape.rows * std::pow(eps<T>, 2.0 / 3)});
    }
  }
}

TEST_EVERY_SCALAR("streaming: the errors of many panels do not add up") {
  // Equal rows make equal rounding errors.
  constexpr int m = 4096;
  const int count = target().machine == Machine::gpu ? 9000 / sizeof(T) : 1;
  const auto a = Batch<T>(count, m, 2).assign([](auto, auto i, auto j) {
    return narrow<T>(j == 0 ? 0.7 : 0.3 * (i % 3));
  });
  const auto b =
      Batch<T>(count, m, 1).assign([](auto, auto i, auto) { return narrow<T>(0.1 * (i % 4)); });
  check_against_reference(a, b);
}

TEST_EVERY_SCALAR("out of place: LAPACK's format and an update are those made in place") {
  for (const Extents shape : {Extents{1, 4}, {7, 5}, {3, 35}}) {
    CAPTURE(shape);
    auto a = noise<T>(3, shape.rows, shape.columns);
    a(1, 0, 0) = Limits<T>::quiet_NaN();
    const Packed<T> expected = factor_in_place(target(), a);
    Packed<T> found{{3, shape.rows, shape.columns}, {3, expected.tau.rows(), 1}, {3, 1, 1}};
    const auto raw = [](auto given, auto factors, auto tau, auto status) {
      detail::submit<detail::QrProblem<T>>(
          target(),
          detail::Call("qr_raw", {{"a", given}, {"r", factors}, {"tau", tau}, {"status", status}}));
    };
    with_views(target(), raw, std::as_const(a), found.a, found.tau, found.status);
    CHECK((identical(found.a, expected.a) && identical(found.tau, expected.tau)));

    const auto r = noise<T>(3, shape.columns, shape.columns);
    Solved<T> next{{3, shape.columns, shape.columns}, {3, 0, 1}, {3, 1, 1}};
    const auto update = [](auto rows, auto old, auto to, auto status) {
      detail::submit<detail::QrUpdateProblem<T>>(
          target(),
          detail::Call("qr_updated",
                       {{"rows", rows}, {"r", old}, {"updated", to}, {"status", status}}));
    };
    with_views(target(), update, std::as_const(a), r, next.x, next.status);
    CHECK(identical(next, updated(target(), upper_triangle(r, shape.columns), a)));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
