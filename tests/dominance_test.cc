// Power iteration's `ok` means the dominant eigenvalue, to its own size, from any start.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "covey/covey.h"
#include "tests/support/oracles.h"
#include "tests/support/power_calls.h"

namespace covey::testing {
namespace {

template <class T>
Batch<T> from_rows(const std::vector<std::vector<double>>& rows) {
  return Batch<T>(1, std::ssize(rows), std::ssize(rows)).assign([&](auto, auto i, auto j) {
    return narrow<T>(rows[i][j]);
  });
}

/// Every matrix is `ok`, with an eigenvalue of the largest magnitude.
template <class T>
void check_dominant(const Batch<T>& a, const Dominant<T>& found, double limit = 200 * eps<T>) {
  CHECK(found.status.all_are(Status::ok));
  for (std::int64_t b = 0; b < a.count(); ++b) {
    const Long radius = spectral_radius(exact(a, b));
    INFO("matrix ", b, " has ", found.values(b), " for ", radius);
    // The radius itself is good to 1e-7.
    CHECK(std::abs(std::abs(found.values(b)) / radius - 1) < limit + 1e-7);
  }
}

TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR("dominance: a matrix in mixed units has its eigenvalue to its own size") {
  for_each_caller([](const Target& on) {
    for (const double unit : on.effort<std::vector<double>>({1e3, 1e7, 1e20}, {1e7})) {
      CAPTURE(unit);
      const Dominant<T> found = dominant(on, from_rows<T>({{1, unit}, {0, 0.5}}));
      CHECK(found.status(0) == Status::ok);
      CHECK(std::abs(Wide(found.values(0)) - 1.0) < 100 * eps<T>);
    }
    const auto leslie = from_rows<T>({{0, 1000, 2000}, {0.001, 0, 0}, {0, 0.5, 0}});
    check_dominant(leslie, dominant(on, leslie));
  });
}

TEST_EVERY_SCALAR("dominance: positive matrices are solved in any units") {
  for (const int n : target().effort<std::vector<int>>({2, 6, 20, 40}, {5})) {
    CAPTURE(n);
    std::mt19937_64 random(n);
    std::uniform_real_distribution<double> share(0.1, 1);
    const auto units =
        Batch<double>(n < 10 ? target().effort(70, 2) : 2, n, 1).assign([&](auto...) {
          return std::pow(1e7, share(random));
        });
    const auto a = Batch<T>(units.count(), n, n).assign([&](auto b, auto i, auto j) {
      return narrow<T>(share(random) * units(b, i) / units(b, j));
    });
    check_dominant(a, dominant(target(), a));
  }
}

TEST_EVERY_SCALAR("dominance: a tie in mixed units is flagged") {
  for (const auto& a : {from_rows<T>({{0, 1}, {-1e6, -200}}), from_rows<T>({{1, 1000}, {0, -1}})}) {
    const PowerOptions<T> options{.max_iterations = target().effort(1000, 60)};
    CHECK(dominant(target(), a, options).status(0) == Status::not_converged);
  }
}

TEST_EVERY_SCALAR("dominance: a pair that one large entry hides at first is still found") {
  for (const double hidden : target().effort<std::vector<double>>({2, 1.1, -1.1}, {1.5})) {
    CAPTURE(hidden);
    const auto a = from_rows<T>({{1, 1e10, 0}, {0, 0, 0}, {0, 0, hidden}});
    // In double precision, a lead of 10% takes 590 steps to gain 1e10 and then 1e14, in each trial.
    const Dominant<T> found = dominant(target(), a, {.max_iterations = 1500});
    CHECK(found.status(0) == Status::ok);
    CHECK(std::abs(Wide(found.values(0)) - hidden) < 1000 * eps<T>);
  }
}

TEST_EVERY_SCALAR(
    "dominance: a sparse matrix in any units is right or flagged, and right if clear") {
  constexpr int n = 4;
  const auto x = noise<T>(target().effort(2000, 1), n, n);
  std::mt19937_64 random(x.count());
  std::uniform_real_distribution<double> exponent(-4, 4);
  const auto units = Batch<double>(x.count(), n, 1).assign([&](auto...) {
    return std::pow(10, exponent(random));
  });
  const auto a = Batch(x).assign([&](auto b, auto i, auto j) {
    return narrow<T>(i > j ? 0 : Wide(x(b, i, j)) * units(b, i) / units(b, j));
  });
  const Dominant<T> found = dominant(target(), a);
  for (std::int64_t b = 0; b < a.count(); ++b) {
    CAPTURE(b);
    std::array<Wide, n> values{a(b, 0, 0), a(b, 1, 1), a(b, 2, 2), a(b, 3, 3)};
    std::ranges::sort(values, std::greater{}, [](Wide value) { return std::abs(value); });
    const double ratio = std::abs(values[1] / values[0]);
    if (ratio < 0.9) CHECK(found.status(b) == Status::ok);
    if (found.status(b) == Status::ok && ratio < 1 - 2 * std::sqrt(detail::default_tolerance<T>(n)))
      CHECK(std::abs(Wide(found.values(b)) / values[0] - 1.0) < 1000 * eps<T> / (1 - ratio));
  }
}

TEST_EVERY_SCALAR(
    "dominance: an eigenvalue that underflows beside the entries is not called zero") {
  const double unit = std::sqrt(Limits<T>::max());
  for (const double size : {1 / unit, 4 * static_cast<double>(Limits<T>::min())}) {
    const auto a = from_rows<T>({{size, unit}, {0, size / 2}});
    const Dominant<T> found = dominant(target(), a, {.max_iterations = target().effort(1000, 40)});
    CHECK((found.status(0) == Status::not_converged ||
           std::abs(Wide(found.values(0)) / size - 1.0) < 100 * eps<T>));
  }
}

TEST_EVERY_SCALAR("dominance: an entry that underflows beside the largest is not left out") {
  const double unit = std::ldexp(1.0, Limits<T>::max_exponent * 3 / 4);
  const double size = std::sqrt(std::sqrt(unit));
  const auto a = from_rows<T>({{size, unit * size}, {2 / unit * size, 0}});
  const Dominant<T> found = dominant(target(), a, {.max_iterations = target().effort(1000, 60)});
  CHECK((found.status(0) == Status::not_converged ||
         std::abs(Wide(found.values(0)) / size - 2.0) < 100 * eps<T>));
}

TEST_EVERY_SCALAR("dominance: a matrix far from normal is solved to what rounding allows") {
  // A rotation of [1 30; 0 0.5], whose dominant eigenvalue has a condition number of 60.
  const double c = std::cos(1.0);
  const double s = std::sin(1.0);
  const auto a = from_rows<T>({{c * c - 30 * c * s + s * s / 2, c * s / 2 + 30 * c * c},
                               {c * s / 2 - 30 * s * s, s * s + 30 * c * s + c * c / 2}});
  check_dominant(a, dominant(target(), a), 30 * 60 * eps<T>);
}

TEST_EVERY_SCALAR("dominance: a warm start does not hide a new and stronger source") {
  for_each_caller([](const Target& on) {
    for (const int n : on.effort<std::vector<int>>({4, 16, 40}, {4, 40})) {
      CAPTURE(n);
      const auto old_source = Batch<T>(1, n, 1).assign([](auto...) { return T(1); });
      const auto a = Batch<T>(1, n, n).assign([](auto, auto i, auto j) {
        return narrow<T>(1 + ((i + j) % 2 == 0 ? 100 : -100) + (i == j ? 0.125 : 0));
      });
      const Dominant<T> found = dominant(on, a, {}, old_source);
      CHECK(found.status(0) == Status::ok);
      CHECK(std::abs(Wide(found.values(0)) / (100 * n + 0.125) - 1.0) < 100 * eps<T>);
    }
  });
}

TEST_EVERY_SCALAR("dominance: a start on any lesser eigenvector leads to the dominant one") {
  constexpr int n = 5;
  const auto a = Batch<T>(n, n, n).assign([](auto, auto i, auto j) {
    return narrow<T>(i == j ? 2 + 0.5 * static_cast<double>(i) : 0);
  });
  const auto start =
      Batch<T>(n, n, 1).assign([](auto b, auto i, auto) { return T(b == i ? 1 : 0); });
  check_dominant(a, dominant(target(), a, {}, start));
  const Dominant<T> shifted = dominant(target(), a, {.shift = 4}, start);
  CHECK(shifted.status.all_are(Status::ok));
  CHECK(shifted.values.all(
      [&](auto... at) { return std::abs(Wide(shifted.values(at...)) - 2.0) < 100 * eps<T>; }));
}

TEST_EVERY_SCALAR("dominance: a start that the matrix all but annuls gives way") {
  const double small = Limits<T>::min();
  const auto a = from_rows<T>({{small, 0}, {small, 1}});
  const auto start = Batch<T>(1, 2, 1).assign([](auto, auto i, auto) { return T(i == 0 ? 1 : 0); });
  check_dominant(a, dominant(target(), a, {}, start));
}

TEST_EVERY_SCALAR("dominance: a repeated eigenvalue is found, though its vector is not unique") {
  const auto a = from_rows<T>({{2, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}});
  for (const auto& given : {a, identity<T>(1, 4, 4)}) {
    const Dominant<T> found = dominant(target(), given);
    check_dominant(given, found);
    check_eigenpairs(given, found);
  }
}

TEST_EVERY_SCALAR("dominance: a shift that sends every vector to zero still gives a unit one") {
  const auto a = identity<T>(1, 3, 3);
  check_eigenpairs(a, dominant(target(), a, {.shift = 1}));
}

TEST_CASE("dominance: a narrow lead is not put down to rounding") {
  const int n = target().effort(64, 16);
  auto a = identity<float>(target().effort(8, 1), n, n);
  for (int b = 0; b < a.count(); ++b) a(b, b, b) = 1.001F;
  const Dominant<float> found =
      dominant(target(), a, {.max_iterations = target().effort(1000, 200)});
  CHECK(found.status.all([&](auto b, auto, auto) {
    return found.status(b) == Status::not_converged || std::abs(found.values(b) - 1.001) < 1e-5;
  }));
}

TEST_CASE("dominance: a warm start does not hide a source that leads by a few per cent") {
  const int n = target().effort(128, 6);
  Batch<float> a(target().effort(n - 1, 1), n, n);
  a.assign([](auto b, auto i, auto j) {
    if (i != j) return 0.0F;
    return i == b + 1 ? 1.03F : static_cast<float>(i == 0);
  });
  const auto start = Batch<float>(a.count(), n, 1).assign([](auto, auto i, auto) {
    return static_cast<float>(i == 0);
  });
  const Dominant<float> found = dominant(target(), a, {.max_iterations = 3000}, start);
  CHECK(found.status.all_are(Status::ok));
  CHECK(found.values.all([&](auto... at) { return std::abs(found.values(at...) - 1.03) < 1e-5; }));
}

TEST_CASE("dominance: a hidden pair that grows slowly, or a defective one, is right or flagged") {
  const auto check = [](const Batch<float>& a, double value) {
    const Dominant<float> found =
        dominant(target(), a, {.max_iterations = target().effort(1000, 400)});
    CHECK(
        (found.status(0) == Status::not_converged || std::abs(found.values(0) / value - 1) < 1e-3));
  };
  check(
      from_rows<float>({{0.8548, 1.607782e-6, -42.9963}, {0, -0.85227, 31443226}, {0, 0, -0.3934}}),
      0.8548);
  check(from_rows<float>({{0.7055, -1.6125, -479.95}, {0, 0.9578, 0}, {0, 0, 0.9561}}), 0.9578);
  // The hidden pair takes the first entry through zero, so that for a long time it shrinks.
  check(from_rows<float>({{0.9728, 1.2e-7, 0}, {0, 0.9686, 1e5}, {0, 0, -0.7}}), 0.9728);
  check(from_rows<float>({{0.9728, 1.3e-8, 0}, {0, 0.9686, 1e6}, {0, 0, -0.7}}), 0.9728);
  check(
      from_rows<float>({{2, 0, 0, 0}, {0, 1, 786432, 4}, {-0x1p-9, 0, 2, 0x3p-17}, {384, 0, 0, 0}}),
      2);
}

TEST_EVERY_SCALAR("dominance: an entry that cancels to zero does not keep a pair from its status") {
  const auto a = from_rows<T>({{-1, 8, 0}, {0, -3, 0}, {-24576, -98304, -1}});
  check_dominant(a, dominant(target(), a));
}

TEST_CASE("dominance: the default start is never unlucky") {
  const auto u = noise<float>(target().effort(300'000, 40), 4, 1);
  const auto lengths2 = product(adjoint(u), u);
  const auto a = Batch<float>(u.count(), 4, 4).assign([&](auto b, auto i, auto j) {
    return u(b, i) * u(b, j) / lengths2(b) + (i == j ? 1.0F : 0.0F);
  });
  const Dominant<float> found = dominant(target(), a);
  CHECK(found.status.all_are(Status::ok));
  CHECK(found.values.all([&](auto... at) { return std::abs(found.values(at...) - 2) < 1e-5; }));
}

TEST_EVERY_SCALAR("dominance: a neighbour's disturbance changes no bit") {
  auto a = with_clear_gap<T>(3, 3);
  const Dominant<T> alone = dominant(target(), a);
  a.assign([&](auto b, auto i, auto j) { return b == 1 ? T(i == j ? 1 : 0) : a(b, i, j); });
  CHECK(identical(dominant(target(), a).select({0, 2}), alone.select({0, 2})));
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
