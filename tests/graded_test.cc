// Covariances whose sensors have unequal gains: even the least eigenvalue has its digits.
#include "tests/support/graded.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "covey/covey.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/hard_spectra.h"
#include "tests/support/oracles.h"

namespace covey::testing {
namespace {

template <class T>
constexpr bool is_single = sizeof(Real<T>) == sizeof(float);

/// Checks every eigenvalue of a small matrix, and some of a large one. They rank from `first` on.
template <class T>
void check_digits(const Batch<T>& a, const Batch<T>& b, const Batch<Real<T>>& values,
                  int first = 0) {
  constexpr Long limit = is_single<T> ? 1e-3 : 1e-8;
  const auto count = static_cast<int>(values.rows());
  for (std::int64_t m = 0; m < a.count(); ++m) {
    for (int k = 0; k < count; k += a.rows() <= 16 ? 1 : k + 1) {
      const Long value = values(m, k);
      INFO("matrix ", m, " has ", value, " for eigenvalue ", first + k);
      CHECK(value > 0);
      CHECK(eigenvalues_below(exact(a, m), exact(b, m), value * (1 - limit)) <= first + k);
      CHECK(eigenvalues_below(exact(a, m), exact(b, m), value * (1 + limit)) > first + k);
    }
  }
}

template <class T>
void check_digits(const Batch<T>& a, const Batch<Real<T>>& values, int first = 0) {
  check_digits(a, identity<T>(a.count(), a.rows(), a.rows()), values, first);
}

TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR("graded: every eigenvalue has its digits, at every size") {
  for_each_caller([](const Target& on) {
    for (const int n : on.effort<std::vector<int>>({2, 3, 4, 8, 11, 16, 24, 33, 64, 130}, {2, 7})) {
      if (on.guest_threads > 0 && n > std::min(on.guest_threads, 40)) continue;
      CAPTURE(n);
      const auto a =
          with_gains(correlated<T>(n > 16 ? 1 : on.effort(9, 2), n), is_single<T> ? 7 : 15);
      const Spectrum<T> found = spectrum(on, a);
      check_spectrum(a, found);
      check_digits(a, found.values);
      check_digits(a, spectrum(on, a, {.values_only = true}).values);
    }
  });
}

TEST_CASE("graded: a matrix of several warps keeps its digits") {
  const auto a = with_gains(correlated<float>(1, 34), 7);
  const Spectrum<float> found = spectrum(target(), a);
  check_spectrum(a, found);
  check_digits(a, found.values);
}

TEST_EVERY_SCALAR("graded: the gains may lie a little apart, or span the type's whole range") {
  const double most = Limits<T>::max_exponent / 2.0 - 3;
  for (const double spread : target().effort<std::vector<double>>(
           {1, 1.4, 2, 3, 4, 4.2, 5, 9, most / 2, most}, {2, most})) {
    CAPTURE(spread);
    for (const int n : target().effort<std::vector<int>>({3, 12, 20}, {5})) {
      CAPTURE(n);
      const auto a = with_gains(correlated<T>(target().effort(4, 1), n), spread);
      const Spectrum<T> found = spectrum(target(), a);
      check_spectrum(a, found);
      check_digits(a, found.values);
    }
  }
}

TEST_EVERY_SCALAR("graded: a selection, from either triangle, has the same digits") {
  constexpr int n = 8;
  const auto a = with_gains(correlated<T>(2, n), 12);
  for_each_caller([&](const Target& on) {
    for (const Selection select : {smallest(1), largest(5)}) {
      const Spectrum<T> found = spectrum(on, only(Triangle::upper, a), {{Triangle::upper, select}});
      check_spectrum(a, found);
      check_digits(a, found.values, static_cast<int>(static_cast<detail::Range>(select).first(n)));
    }
  });
}

TEST_EVERY_SCALAR("graded: a dead sensor has the eigenvalue zero, and costs the others nothing") {
  const auto alive = with_gains(correlated<T>(2, 5), 14);
  const auto a = Batch<T>(2, 6, 6).assign([&](auto b, auto i, auto j) {
    return i == 2 || j == 2 ? T(0) : alive(b, i - (i > 2 ? 1 : 0), j - (j > 2 ? 1 : 0));
  });
  const Spectrum<T> found = spectrum(target(), a);
  check_spectrum(a, found);
  CHECK((found.values(0, 0) == 0 && found.values(1, 0) == 0));
  check_digits(alive, spectrum(target(), a, {{.select = largest(5)}}).values);
}

TEST_EVERY_SCALAR("graded: matrices that go different ways do not change each other's bits") {
  for (const int n : target().effort<std::vector<int>>({2, 4, 7, 16, 34}, {3})) {
    CAPTURE(n);
    const auto plain = correlated<T>(5, n);
    auto a = with_gains(plain, 10);
    a.assign([&](auto b, auto i, auto j) { return b == 1 ? plain(b, i, j) : a(b, i, j); });
    a(2, n - 1, 0) = a(2, 0, n - 1) =
        Real<T>{1e8};  // Its diagonal is graded, but it is indefinite.
    a(3, n - 1, 0) = Limits<T>::quiet_NaN();
    const Spectrum<T> together = spectrum(target(), a);
    check_spectrum(a.select({0, 1, 2, 4}), together.select({0, 1, 2, 4}));
    CHECK(together.status(3) == Status::non_finite);
    for (std::int64_t b = 0; b < a.count(); ++b) {
      const std::vector alone(a.count(), b);
      CHECK(identical(spectrum(target(), a.select(alone)), together.select(alone)));
    }
  }
}

TEST_EVERY_SCALAR("graded: only a selected eigenvalue can overflow") {
  auto a = identity<T>(1, 3, 3);
  a(0, 0, 0) = a(0, 2, 2) = Limits<T>::max();
  a(0, 2, 0) = a(0, 0, 2) = Limits<T>::max() / 2;
  CHECK(spectrum(target(), a).status(0) == Status::overflow);
  const Spectrum<T> found = spectrum(target(), a, {{.select = smallest(2)}});
  CHECK((found.status(0) == Status::ok && found.values(0, 0) == 1));
}

TEST_EVERY_SCALAR(
    "graded: a generalized problem keeps its digits, whichever matrix has the gains") {
  for (const int n : target().effort<std::vector<int>>({2, 3, 6, 15, 34}, {5})) {
    CAPTURE(n);
    const int count = n > 16 ? 1 : 3;
    const auto c = correlated<T>(count, n);
    const auto d = positive_definite<T>(count, n);
    for (const bool in_a : {true, false}) {
      const auto a = in_a ? with_gains(c, 14) : c;
      const auto b = in_a ? d : with_gains(d, 14);
      const Spectrum<T> found = spectrum(target(), a, {.b = b});
      check_digits(a, b, found.values);
      if (in_a) check_pencil(a, b, found);
    }
  }
}

TEST_CASE("graded: a generalized problem of several warps is sorted, and its vectors sorted back") {
  auto a = with_gains(correlated<float>(1, 34), 7);
  auto b = positive_definite<float>(1, 34);
  // The reference sensor is coupled to no other, so only one vector has an entry there.
  for (int i = 1; i < 34; ++i) a(0, i, 0) = a(0, 0, i) = b(0, i, 0) = b(0, 0, i) = 0;
  check_pencil(a, b, spectrum(target(), a, {{.phase_reference = 0}, b}));
}

TEST_EVERY_SCALAR("graded: light loading of a singular B keeps the finite modes") {
  const auto stiffness = Batch<T>(1, 3, 3).assign(
      [](auto, auto i, auto j) { return T(i == j ? 2 : -static_cast<int>(std::abs(i - j) == 1)); });
  auto mass = identity<T>(1, 3, 3);
  mass(0, 0, 0) = 0;
  const Spectrum<T> found =
      spectrum(target(), stiffness, {{.select = smallest(2), .loading = eps<T> / 16}, mass});
  CHECK(std::abs(found.values(0, 0) - (7 - std::sqrt(17)) / 4) < eigh_limit * eps<T>);
  CHECK(std::abs(found.values(0, 1) - (7 + std::sqrt(17)) / 4) < eigh_limit * eps<T>);
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
