#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <vector>

#include "covey/covey.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/hard_spectra.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("contract");

/// Both sides of the edge of every size class.
std::vector<int> edge_orders() {
  std::vector orders{1, 2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 49};
  if (target().effort(true, target().kernel == Kernel::automatic)) orders.push_back(65);
  if (target().effort(true, false))
    orders.insert(orders.end(),
                  {6, 12, 13, 24, 25, 48, 64, 80, 81, 96, 97, 112, 113, 128, 129, 256});
  return orders;
}

std::vector<int> some_orders() {
  return target().effort<std::vector<int>>({2, 4, 7, 16, 23, 33, 64, 100, 130}, {3, 10});
}

template <class T>
Batch<T> hermitian(std::int64_t count, int n) {
  return hermitian_part(noise<T>(count, n, n));
}

/// From the values of `all` that are ranked from `first` on, in roundings of its largest.
template <class R>
double distance_from_part(const Batch<R>& some, const Batch<R>& all, std::int64_t first) {
  return difference(Batch(all).assign([&](auto b, auto k, auto) {
    return first <= k && k < first + some.rows() ? some(b, k - first) : all(b, k);
  }),
                    all);
}

TEST_EVERY_SCALAR("eigh: all pairs are right at the edges of every size class") {
  for (const int n : edge_orders()) {
    CAPTURE(n);
    const auto a = hermitian<T>(n > 16 ? target().effort(3, 1) : target().effort(35, 3), n);
    const Spectrum<T> found = spectrum(target(), a);
    check_spectrum(a, found);
    CHECK(difference(found.values, spectrum(reference, a).values) < eigh_limit * n);
  }
}

TEST_EVERY_SCALAR("eigh: the second difference matrix has its known eigenvalues") {
  constexpr int n = 11;
  const auto a = Batch<T>(1, n, n).assign(
      [](auto, auto i, auto j) { return T(i == j ? 2 : -static_cast<int>(std::abs(i - j) == 1)); });
  const auto expected = Batch<Real<T>>(1, n, 1).assign([](auto, auto k, auto) {
    return 2 - 2 * std::cos(std::numbers::pi * static_cast<double>(k + 1) / (n + 1));
  });
  CHECK(difference(spectrum(target(), a).values, expected) < n);
}

TEST_EVERY_SCALAR(
    "eigh: clusters, low rank and dead sensors give orthogonal vectors, in every selection") {
  for (const int n : target().effort(some_orders(), {12})) {
    CAPTURE(n);
    const auto a = hard_spectra<T>(n);
    for (const Selection select : {Selection{}, largest(n / 2), smallest(2)}) {
      check_spectrum(a, spectrum(target(), a, {{.select = select}}));
    }
  }
}

TEST_EVERY_SCALAR("eigh: a few pairs are right on hard spectra, whatever their neighbours need") {
  for (const int n : target().effort<std::vector<int>>({5, 8, 13, 16, 21, 42, 63, 126}, {16})) {
    CAPTURE(n);
    const auto a = hard_spectra<T>(n);
    const auto all = spectrum(reference, a).values;
    std::vector<std::int64_t> turned(a.count());
    std::iota(turned.begin(), turned.end(), 0);
    std::ranges::rotate(turned, turned.begin() + 1);
    for (const Selection select : target().effort<std::vector<Selection>>(
             {largest(1), smallest(1), largest(2), smallest(2), largest(3), smallest(4)},
             {largest(3)})) {
      const Spectrum<T> found = spectrum(target(), a, {{.select = select}});
      check_spectrum(a, found);
      CHECK(distance_from_part(found.values, all, static_cast<detail::Range>(select).first(n)) <
            eigh_limit);
      CHECK(identical(spectrum(target(), a.select(turned), {{.select = select}}),
                      found.select(turned)));
    }
  }
}

TEST_EVERY_SCALAR("eigh: tiny matrices are right on hard spectra, with their vectors or without") {
  for (int n = 1; n <= 8; ++n) {
    CAPTURE(n);
    const auto a = hard_spectra<T>(n);
    if (n <= 4) check_spectrum(a, spectrum(target(), a));
    const Spectrum<T> found = spectrum(target(), a, {.values_only = true});
    CHECK(found.status.all_are(Status::ok));
    CHECK(difference(found.values, spectrum(reference, a).values) < eigh_limit);
  }
}

TEST_EVERY_SCALAR("eigh: a selection is that part of the whole spectrum") {
  for (const int n : target().effort(some_orders(), {3, 34})) {
    CAPTURE(n);
    const auto a = hermitian<T>(target().effort(3, 1), n);
    const Spectrum<T> all = spectrum(target(), a);
    for (const Selection select : {largest(1), smallest(2), largest(n - 1), smallest(0)}) {
      const Spectrum<T> found = spectrum(target(), a, {{.select = select}});
      const std::int64_t first = static_cast<detail::Range>(select).first(n);
      check_spectrum(a, found);
      CHECK(distance_from_part(found.values, all.values, first) < eigh_limit);
      const auto alone = spectrum(target(), a, {{.select = select}, {0, 0, 0}, true}).values;
      // The GPU finds values alone by another method from 5 to 8.
      const bool may_differ =
          (5 <= n && n <= 8) || only_vectors_take_panels(target(), a, {{.select = select}});
      CHECK((may_differ ? distance_from_part(alone, all.values, first) < eigh_limit
                        : identical(alone, found.values)));
    }
  }
}

TEST_EVERY_SCALAR("eigh: only the named triangle is read, in any layout") {
  for (const int n : target().effort(some_orders(), {5})) {
    CAPTURE(n);
    const auto a = hermitian<T>(3, n);
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      const Spectrum<T> plain = spectrum(target(), a, {{.triangle = triangle}});
      check_spectrum(a, plain);
      for (const Layout layout : every_layout) {
        CAPTURE(layout);
        CHECK(identical(plain, spectrum(target(), only(triangle, a).in(layout),
                                        {.options = {.triangle = triangle}, .layout = layout})));
      }
    }
  }
}

TEST_EVERY_SCALAR("eigh: the eigenvectors may overwrite the input") {
  for (const int n : some_orders()) {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      const auto a = hermitian<T>(3, n);
      Spectrum<T> found{{3, n, 1}, a, {3, 1, 1}};
      const auto call = [&](auto values, auto both, auto status) {
        eigh(target(), both, values, both, status, {.triangle = triangle});
      };
      with_views(target(), call, found.values, found.vectors, found.status);
      CHECK(identical(found, spectrum(target(), a, {{.triangle = triangle}})));
    }
  }
}

TEST_EVERY_SCALAR("eigh: the reference sensor is real and positive, unless it is zero") {
  auto a = hermitian<T>(2, 6);
  for (int i = 0; i < 6; ++i) a(1, 0, i) = a(1, i, 0) = 0;
  const Spectrum<T> found = spectrum(target(), a, {{.select = largest(2), .phase_reference = 0}});
  CHECK(eigh_residual(a.view(), found.values.view(), found.vectors.view()).ratio < eigh_limit);
  for (int k = 0; k < 2; ++k)
    CHECK((std::real(found.vectors(0, 0, k)) > 0 && std::imag(found.vectors(0, 0, k)) == 0));
  CHECK(have_standard_phase(found.vectors.select({1})));
}

TEST_EVERY_SCALAR("eigh: a dead reference sensor gives way to the default, wherever it is") {
  const auto clean = hermitian_part(with_clear_gap<T>(3, 6));
  for (int dead = 0; dead < 6; ++dead) {
    const auto a = Batch(clean).assign(
        [&](auto b, auto i, auto j) { return i == dead || j == dead ? T(0) : clean(b, i, j); });
    check_spectrum(a, spectrum(target(), a, {{.select = largest(1), .phase_reference = dead}}));
  }
}

TEST_EVERY_SCALAR("eigh: a root converges even where its steps bounce between two poles") {
  const std::array lower{0.0058419, 0.0062694, -0.0024063, -0.0078068, 0.01072,
                         0.026417,  -0.097134, -0.05025,   -0.098695,  0.57378};
  const auto a = Batch<T>(1, 4, 4).assign([&](auto, auto i, auto j) {
    return narrow<T>(lower.at(std::max(i, j) * (std::max(i, j) + 1) / 2 + std::min(i, j)));
  });
  check_spectrum(a, spectrum(target(), a));
}

TEST_EVERY_SCALAR("eigh: any scale, down to subnormal, is accurate") {
  for (const int n : some_orders()) {
    CAPTURE(n);
    const std::array<Real<T>, 4> scales{Limits<T>::max() / static_cast<Real<T>>(2 * n),
                                        std::sqrt(Limits<T>::min()), Limits<T>::min(),
                                        64 * Limits<T>::denorm_min()};
    auto a = hermitian<T>(4, n);
    a.assign([&](auto b, auto i, auto j) { return a(b, i, j) * scales.at(b); });
    check_spectrum(a, spectrum(target(), a));
    check_spectrum(a, spectrum(target(), a, {{.select = largest(2)}}));
  }
}

TEST_EVERY_SCALAR("eigh: a bad matrix is flagged, is all NaN, and harms no other") {
  for (const int n : some_orders()) {
    CAPTURE(n);
    const auto clean = hermitian<T>(5, n);
    auto a = clean;
    a(0, n - 1, 0) = Limits<T>::quiet_NaN();
    a(2, n - 1, n - 1) = -Limits<T>::infinity();
    a(3, 0, 0) = a(3, 1, 0) = a(3, 1, 1) = Limits<T>::max();
    const std::array expected{Status::non_finite, Status::ok, Status::non_finite, Status::overflow,
                              Status::ok};

    const Spectrum<T> found = spectrum(target(), a);
    const Spectrum<T> values_only = spectrum(target(), a, {.values_only = true});
    for (int b = 0; b < 5; ++b)
      CHECK((found.status(b) == expected.at(b) && values_only.status(b) == expected.at(b)));
    CHECK((all_nan(found.values.select({0, 2, 3})) && all_nan(found.vectors.select({0, 2, 3}))));
    CHECK(all_nan(values_only.values.select({0, 2, 3})));
    const Spectrum<T> top = spectrum(target(), a, {{.select = largest(1)}});
    CHECK(identical(top.status, found.status));
    CHECK((all_nan(top.values.select({0, 2, 3})) && all_nan(top.vectors.select({0, 2, 3}))));
    CHECK(identical(found.select({4, 1}),
                    spectrum(target(), clean.select({4, 1, 0, 0, 0})).select({0, 1})));
  }
}

TEST_EVERY_SCALAR("eigh: an empty batch or an empty matrix is ok") {
  for (const auto [count, n] : {std::array{0, 4}, {2, 0}}) {
    CHECK(spectrum(target(), Batch<T>(count, n, n)).status.all_are(Status::ok));
  }
}

TEST_EVERY_SCALAR("generalized: the vectors are B-orthonormal eigenvectors, from either triangle") {
  for (const int n : target().effort(edge_orders(), {1, 4, 11, 33})) {
    CAPTURE(n);
    const auto a = hermitian<T>(n > 16 ? target().effort(2, 1) : 3, n);
    const auto b = positive_definite<T>(a.count(), n);
    const Spectrum<T> found =
        spectrum(target(), only(Triangle::lower, a), {.b = only(Triangle::lower, b)});
    check_pencil(a, b, found);
    const auto alone = spectrum(target(), a, {.b = b, .values_only = true}).values;
    CHECK(distance_from_part(alone, found.values, 0) < eigh_limit);
    if (!only_vectors_take_panels(target(), a, {.b = b})) CHECK(identical(alone, found.values));
    check_pencil(
        a, b,
        spectrum(target(), only(Triangle::upper, a),
                 {{.triangle = Triangle::upper, .select = largest(1)}, only(Triangle::upper, b)}));
  }
}

TEST_EVERY_SCALAR("generalized: a batch that fills the card is right, to its last matrix") {
  if (skips_if(target().kernel == Kernel::block)) return;
  const int count = target().machine == Machine::gpu ? 8451 : 131;
  for (const int n :
       target().machine == Machine::gpu ? std::vector{7, 11, 15, 17, 25} : std::vector{7}) {
    CAPTURE(n);
    const auto a = hermitian<T>(count, n);
    const auto b = positive_definite<T>(count, n);
    check_pencil(a, b, spectrum(target(), a, {.b = b}));
  }
}

TEST_EVERY_SCALAR("generalized: a B that is indefinite, singular or not finite is flagged") {
  for (const int n : some_orders()) {
    CAPTURE(n);
    auto a = hermitian<T>(6, n);
    const auto clean = positive_definite<T>(6, n);
    auto b = clean;
    b(0, n - 1, n - 1) = -1;
    for (int i = 0; i < n; ++i) b(1, 1, i) = b(1, i, 1) = 0;
    b(2, 0, 0) = b(2, 1, 0) = b(2, 1, 1) = static_cast<Real<T>>(0.7);
    b(3, n - 1, 0) = Limits<T>::infinity();
    a(4, 1, 0) = Limits<T>::quiet_NaN();
    b(4, 0, 0) = -1;
    const Spectrum<T> found = spectrum(target(), a, {.b = b});
    CHECK(found.status.select({0, 1, 2}).all_are(Status::not_positive_definite));
    CHECK(found.status.select({3, 4}).all_are(Status::non_finite));
    CHECK((all_nan(found.values.select({0, 1, 2, 3, 4})) &&
           all_nan(found.vectors.select({0, 1, 2, 3, 4}))));
    CHECK(identical(found.select({5}), spectrum(target(), a, {.b = clean}).select({5})));
  }
}

TEST_EVERY_SCALAR("generalized: a B of too few snapshots is flagged, whatever its pivots") {
  const auto x = noise<T>(target().effort(200, 8), 8, 7);
  const auto b = product(x, adjoint(x));
  CHECK(spectrum(target(), hermitian<T>(b.count(), 8), {.b = b})
            .status.all_are(Status::not_positive_definite));
}

TEST_EVERY_SCALAR(
    "generalized: loading is a share of B's mean diagonal, and revives a dead sensor") {
  constexpr int n = 6;
  const auto a = hermitian<T>(1, n);
  auto b = positive_definite<T>(1, n);
  for (int i = 0; i < n; ++i) b(0, 2, i) = b(0, i, 2) = 0;
  T trace = 0;
  for (int i = 0; i < n; ++i) trace += b(0, i, i);
  auto loaded = b;
  for (int i = 0; i < n; ++i) loaded(0, i, i) += trace / Real<T>{4 * n};
  check_pencil(a, loaded, spectrum(target(), a, {{.loading = 0.25}, b}));
}

TEST_EVERY_SCALAR("generalized: each matrix may have its own loading, and a bad one flags it") {
  for (const int n : target().effort<std::vector<int>>({3, 10, 40}, {3, 10})) {
    CAPTURE(n);
    const auto a = hermitian<T>(4, n);
    const auto b = positive_definite<T>(4, n);
    const std::array<Real<T>, 4> each{0.25, -1, Limits<T>::quiet_NaN(), 2};
    const auto loadings =
        Batch<Real<T>>(4, 1, 1).assign([&](auto m, auto, auto) { return each.at(m); });
    Spectrum<T> found{{4, n, 1}, {4, n, n}, {4, 1, 1}};
    const auto call = [&](auto given, auto given_b, auto own, auto values, auto vectors,
                          auto status) {
      eigh(target(), given, values, vectors, status, {.b = given_b, .loadings = own});
    };
    with_views(target(), call, a, b, loadings, found.values, found.vectors, found.status);
    CHECK(found.status.select({0, 3}).all_are(Status::ok));
    CHECK(found.status.select({1, 2}).all_are(Status::non_finite));
    CHECK(all_nan(found.values.select({1, 2})));
    for (const int m : {0, 3})
      CHECK(identical(found.select({m}),
                      spectrum(target(), a, {{.loading = each.at(m)}, b}).select({m})));
  }
}

TEST_EVERY_SCALAR("generalized: sensors' gains across the whole range change no eigenvalue") {
  constexpr int n = 5;
  const int most = Limits<T>::max_exponent / 2 - 12;
  const auto gained = [&](const Batch<T>& x) {
    const std::array exponents{most, -most, 0, most, -7};
    return Batch(x).assign([&](auto b, auto i, auto j) {
      return x(b, i, j) * std::ldexp(Real<T>{1}, exponents.at(i) + exponents.at(j));
    });
  };
  const auto a = hermitian<T>(2, n);
  const auto b = positive_definite<T>(2, n);
  const Spectrum<T> found = spectrum(target(), gained(a), {.b = gained(b)});
  CHECK(found.status.all_are(Status::ok));
  CHECK(difference(found.values, spectrum(target(), a, {.b = b}).values) < eigh_limit);

  const auto tiny = Batch(b).assign([&](auto... at) { return b(at...) * Limits<T>::min(); });
  const auto large = Batch(a).assign([&](auto... at) { return a(at...) * Real<T>{1024}; });
  CHECK(spectrum(target(), large, {.b = tiny}).status.all_are(Status::overflow));
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
