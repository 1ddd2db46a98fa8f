#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "tests/support/power_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("contract");

/// Both sides of the edge of every size class.
std::vector<int> edge_sizes() {
  std::vector sizes{1, 2, 4, 5, 8, 9, 16, 17, 32, 33, 64, 65, 128, 129};
  if (target().effort(true, false))
    sizes.insert(sizes.end(), {6, 7, 12, 13, 24, 25, 48, 49, 96, 97, 112, 113});
  return sizes;
}

std::vector<int> some_sizes() { return target().effort(edge_sizes(), {3, 10, 40}); }

template <class T>
Batch<T> diagonal(const std::vector<double>& entries) {
  return Batch<T>(1, std::ssize(entries), std::ssize(entries)).assign([&](auto, auto i, auto j) {
    return narrow<T>(i == j ? entries[i] : 0);
  });
}

template <class T>
bool near(T found, Wide expected) {
  return std::abs(Wide(found) - expected) < 100 * eps<T> * std::abs(expected);
}

TEST_EVERY_SCALAR("power: finds the dominant pair at the edges of every size class") {
  const Wide turned = is_complex<T> ? std::polar(1.0, 2.0) : -1;
  for (const int n : edge_sizes()) {
    CAPTURE(n);
    const auto a = with_clear_gap<T>(target().effort(35, n > 16 ? 1 : 3), n, turned);
    const Dominant<T> found = dominant(target(), a);
    check_eigenpairs(a, found);
    CHECK(found.values.all(
        [&](auto... at) { return std::abs(Wide(found.values(at...)) - turned) < 0.25; }));
    CHECK(difference(found.values, dominant(reference, a).values) < 2 * power_limit * std::sqrt(n));
  }
}

TEST_EVERY_SCALAR("power: every layout gives the eigenvector of A, and not of its transpose") {
  for (const int n : target().effort(edge_sizes(), {3, 10})) {
    CAPTURE(n);
    const auto a = with_clear_gap<T>(2, n);
    const auto start = noise<T>(2, n, 1);
    for (const Layout layout : every_layout) {
      CAPTURE(layout);
      check_eigenpairs(a, dominant(target(), a.in(layout), {}, start.in(layout), layout));
    }
  }
}

TEST_EVERY_SCALAR("power: a matrix at any scale is accurate") {
  for (const int n : some_sizes()) {
    CAPTURE(n);
    const std::array<Real<T>, 3> scales{Limits<T>::max() / 2, std::sqrt(Limits<T>::min()),
                                        1024 * Limits<T>::denorm_min()};
    auto a = with_clear_gap<T>(3, n);
    a.assign([&](auto b, auto i, auto j) { return a(b, i, j) * scales.at(b); });
    check_eigenpairs(a, dominant(target(), a));
  }
}

TEST_EVERY_SCALAR("power: a bad matrix is flagged, is all NaN, and harms no other") {
  for (const int n : some_sizes()) {
    if (n == 1) continue;  // One entry cannot overflow.
    CAPTURE(n);
    const auto clean = with_clear_gap<T>(4, n);
    auto a = clean;
    a.assign([&](auto b, auto i, auto j) { return b == 3 ? Limits<T>::max() : a(b, i, j); });
    a(0, n - 1, 0) = Limits<T>::quiet_NaN();
    a(2, 0, n - 1) = -Limits<T>::infinity();

    const Dominant<T> found = dominant(target(), a);
    CHECK(found.status.select({0, 2}).all_are(Status::non_finite));
    CHECK(found.status(3) == Status::overflow);
    const Dominant<T> flagged = found.select({0, 2, 3});
    CHECK((all_nan(flagged.values) && all_nan(flagged.vectors) && all_nan(flagged.residual_norms)));
    CHECK(flagged.iterations.all_are(0));
    CHECK(identical(found.select({1}), dominant(target(), clean).select({1})));
  }
}

TEST_EVERY_SCALAR("power: a result does not depend on its place, or on a slower neighbour") {
  for (const int n : some_sizes()) {
    CAPTURE(n);
    const auto a = with_clear_gap<T>(2, n);
    auto moved = a.select({1, 0});
    moved.assign([&](auto b, auto i, auto j) {
      return b == 0 ? T(i + j == n - 1 ? 1 : 0) : moved(b, i, j);
    });
    const PowerOptions<T> options{.max_iterations = 40};
    CHECK(identical(dominant(target(), moved, options).select({1}),
                    dominant(target(), a, options).select({0})));
  }
}

TEST_EVERY_SCALAR("power: a tie gives up, and keeps its last estimate") {
  auto rotation = diagonal<T>({0, 0});
  rotation(0, 0, 1) = -1;
  rotation(0, 1, 0) = 1;
  for (const auto& a : {diagonal<T>({-3, 1, 2, 3}), rotation}) {
    const Dominant<T> found = dominant(target(), a, {.max_iterations = 30});
    CHECK(found.status(0) == Status::not_converged);
    CHECK(found.iterations(0) == 30);
    CHECK(in_standard_form(found.vectors));
    CHECK(std::abs(found.values(0)) < 3);
    CHECK(found.residual_norms(0) > 0.1);
  }
}

TEST_EVERY_SCALAR("power: a tolerance of zero runs exactly the steps asked for") {
  const auto ones = Batch<T>(1, 2, 1).assign([](auto...) { return T(1); });
  const Dominant<T> found =
      dominant(target(), diagonal<T>({2, 1}), {.tolerance = 0, .max_iterations = 3}, ones);
  // Three steps lead from (1, 1) to (8, 1).
  CHECK(found.status(0) == Status::ok);
  CHECK(found.iterations(0) == 3);
  CHECK(near(found.vectors(0, 1), 1 / std::sqrt(65)));
  CHECK(near(found.values(0), 129.0 / 65));
  CHECK(near(found.residual_norms(0), 8.0 / 65));
}

TEST_EVERY_SCALAR("power: it stops at the first step within the tolerance") {
  const auto a = diagonal<T>({4, 3});
  const Dominant<T> found = dominant(target(), a, {.tolerance = 1e-3});
  const Dominant<T> earlier =
      dominant(target(), a, {.tolerance = 1e-3, .max_iterations = found.iterations(0) - 1});
  CHECK((found.status(0) == Status::ok && found.residual_norms(0) <= 5e-3));
  CHECK((earlier.status(0) == Status::not_converged && earlier.residual_norms(0) > 5e-3));
}

TEST_EVERY_SCALAR("power: a shift picks the far end, and the eigenvalue is still A's") {
  const auto a = diagonal<T>({-3, 1, 2, 3});
  CHECK(near(dominant(target(), a, {.shift = -2}).values(0), 3));
  CHECK(near(dominant(target(), a, {.shift = 2}).values(0), -3));
  for (const Real<T> shift : {-2, 2}) {
    const PowerOptions<T> fixed_count{.tolerance = 0, .max_iterations = 100, .shift = shift};
    CHECK(near(dominant(target(), a, fixed_count).values(0), shift < 0 ? 3 : -3));
  }
  const Dominant<T> swamped =
      dominant(target(), a, {.max_iterations = 5, .shift = Limits<T>::max()});
  CHECK(swamped.status(0) == Status::not_converged);
  CHECK(in_standard_form(swamped.vectors));
}

TEST_EVERY_SCALAR("power: a vector that A sends to zero has the eigenvalue zero") {
  auto a = diagonal<T>({0, 0, 0}).select({0, 0});
  a(1, 0, 1) = a(1, 1, 2) = 1;
  const Dominant<T> found = dominant(target(), a);
  check_eigenpairs(a, found);
  CHECK(found.values.all_are(T(0)));
}

TEST_EVERY_SCALAR("power: a warm start of any length is used, and a useless one is replaced") {
  for (const int n : some_sizes()) {
    CAPTURE(n);
    const auto a = with_clear_gap<T>(1, n).select({0, 0, 0, 0});
    const Dominant<T> cold = dominant(target(), a);
    const std::array<Real<T>, 4> scales{Limits<T>::max(), Limits<T>::min() / Limits<T>::epsilon(),
                                        0, Limits<T>::quiet_NaN()};
    const auto start = Batch<T>(4, n, 1).assign(
        [&](auto b, auto i, auto) { return cold.vectors(b, i) * scales.at(b); });
    const Dominant<T> warm = dominant(target(), a, {}, start);
    check_eigenpairs(a, warm);
    CHECK(warm.iterations.select({0, 1}).all_are(1));
    CHECK(identical(warm.select({2, 3}), cold.select({2, 3})));
  }
}

TEST_EVERY_SCALAR("power: the eigenvectors may be their own start") {
  for (const int n : some_sizes()) {
    CAPTURE(n);
    const auto a = with_clear_gap<T>(2, n);
    const auto start = noise<T>(2, n, 1);
    Batch<T> vectors = start;
    Batch<T> values(2, 1, 1);
    Batch<Status> status(2, 1, 1);
    const auto call = [](auto given, auto w, auto v, auto outcome) {
      power_iteration(target(), given, w, v, outcome, {.start = v});
    };
    with_views(target(), call, a, values, vectors, status);
    CHECK(identical(vectors, dominant(target(), a, {}, start).vectors));
  }
}

TEST_EVERY_SCALAR("power: the reference entry is real and positive, unless it is zero") {
  for (const int n : some_sizes()) {
    if (n == 1) continue;
    CAPTURE(n);
    auto a = with_clear_gap<T>(2, n);
    for (int j = 0; j < n; ++j) a(1, n - 1, j) = 0;
    const Dominant<T> found = dominant(target(), a, {.phase_reference = n - 1});
    CHECK((std::real(found.vectors(0, n - 1)) > 0 && std::imag(found.vectors(0, n - 1)) == 0));
    CHECK(eigenpair_residual(a.view(), found.values.view(), found.vectors.view()).ratio <
          power_limit);
    CHECK(in_standard_form(found.vectors.select({1})));
  }
}

TEST_EVERY_SCALAR("power: an empty batch, and the largest size, work") {
  CHECK(dominant(target(), Batch<T>(0, 4, 4)).vectors.untouched());
  const auto a = with_clear_gap<T>(1, target().effort(4096, 200));
  check_eigenpairs(a, dominant(target(), a));
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
