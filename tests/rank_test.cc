// The rank rule: exactly dependent columns are always flagged, and a sound matrix never.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "covey/covey.h"
#include "tests/support/oracles.h"
#include "tests/support/solver_calls.h"

namespace covey::testing {
namespace {

/// Calls `check(status)` for each way to solve with the tall matrices `a`. Each has its own kernel.
template <class T, class Check>
void for_each_solver(const Batch<T>& a, const Check& check) {
  const auto b = [&](std::int64_t rows, int columns) { return noise<T>(a.count(), rows, columns); };
  for_each_caller([&](const Target& on) {
    // A caller's kernel has up to six such arrays in shared memory.
    if (on.guest_threads > 0 && sizeof(T) * a.rows() * a.columns() > 32 * 1024) return;
    check(solved(on, a, b(a.rows(), 1)).status);
  });
  check(solved(target(), a, b(a.rows(), 2)).status);
  check(solved(target(), a, b(a.columns(), 1), {.gram = true}).status);
  if (a.columns() < a.rows() && a.rows() <= 256)
    check(solved(target(), adjoint(a), b(a.columns(), 1)).status);
}

template <class T>
void check_flagged(const Batch<T>& a) {
  for_each_solver(a, [](const auto& status) { CHECK(status.all_are(Status::rank_deficient)); });
}

template <class T>
Batch<T> integers(std::int64_t count, int rows, int columns) {
  const Batch<T> x = noise<T>(count, rows, columns);
  return Batch(x).assign([&](auto... at) {
    return narrow<T>({std::round(9 * std::real(x(at...))), std::round(9 * std::imag(x(at...)))});
  });
}

/// Columns of about unit length, whose singular values fall geometrically from 1 to `least`.
template <class T>
Batch<T> with_least_value(std::int64_t count, int m, int n, double least) {
  const auto u = factor(reference, noise<T>(count, m, n)).q;
  const auto v = factor(reference, noise<T>(count + 1, n, n)).q;
  return Batch<T>(count, m, n).assign([&](auto b, auto i, auto j) {
    Wide sum = 0;
    for (int k = 0; k < n; ++k)
      sum += Wide(u(b, i, k)) * std::pow(least, k / (n - 1.0)) * Wide(v(b, k, j));
    return narrow<T>(sum);
  });
}

TEST_SUITE_BEGIN("contract");

TEST_CASE("rank: long constant columns are dependent in a caller's warp too") {
  // Only host threads have shared memory enough for the test's copies.
  if (skips_if(target().name != "host-block")) return;
  // With 17 columns a warp has one lane for each, whose sum would be off by 267 rounding errors.
  Batch<float> a = noise<float>(1, 3000, 17);
  for (int i = 0; i < a.rows(); ++i) {
    a(0, i, 0) = 1.6644037F;
    a(0, i, 1) = 1.1596185F;
  }
  Target warp = target();
  warp.guest_threads = 32;
  CHECK(solved(warp, a, noise<float>(1, 3000, 1)).status.all_are(Status::rank_deficient));
}

TEST_EVERY_SCALAR("rank: start, end and duration are dependent, in any order") {
  constexpr std::array start{100003, 104001, 101507, 108009, 102222, 106100};
  constexpr std::array duration{3, 7, 12, 5, 9, 1};
  std::array order{0, 1, 2};
  Batch<T> a(6, 6, 3);
  for (int b = 0; b < 6; ++b, std::ranges::next_permutation(order)) {
    for (int i = 0; i < 6; ++i) {
      const std::array row{start.at(i), start.at(i) + duration.at(i), duration.at(i)};
      for (int j = 0; j < 3; ++j) a(b, i, j) = narrow<T>(row.at(order.at(j)));
    }
  }
  check_flagged(a);
}

TEST_EVERY_SCALAR("rank: every product of integer matrices with too few columns is flagged") {
  for (const Extents shape : target().effort<std::vector<Extents>>({{2, 2},
                                                                    {3, 3},
                                                                    {6, 6},
                                                                    {8, 8},
                                                                    {20, 5},
                                                                    {15, 14},
                                                                    {32, 32},
                                                                    {48, 40},
                                                                    {70, 66},
                                                                    {131, 100},
                                                                    {140, 130}},
                                                                   {{3, 3}, {11, 9}})) {
    CAPTURE(shape);
    const int k = shape.columns - 1;
    const int count = target().effort(std::clamp(200'000 / (shape.rows * k * k), 1, 2000), 3);
    check_flagged(product(integers<T>(count, shape.rows, k), integers<T>(count, k, k + 1)));
  }
}

TEST_CASE("rank: a dependent column is found by a block of several warps") {
  check_flagged(product(integers<float>(1, 50, 49), integers<float>(1, 49, 50)));
}

TEST_EVERY_SCALAR("rank: a dependent column is found among others that are nearly so") {
  // Powers of small integers, the last of which is replaced by a sum of two others.
  constexpr int n = 7;
  const auto a = Batch<T>(n - 2, 12, n).assign([](auto b, auto i, auto j) {
    const auto power = [&](auto k) { return std::pow(static_cast<double>(i + 1), k); };
    return narrow<T>(j < n - 1 ? power(j) : power(b) - 3 * power(b + 1));
  });
  check_flagged(a);
}

TEST_EVERY_SCALAR("rank: the rounding errors of long, even sums do not hide a dependent column") {
  const int rows = target().effort(4096, 300);
  const auto levels = noise<T>(target().effort(40, 1), 1, 2);
  check_flagged(Batch<T>(levels.count(), rows, 2).assign([&](auto b, auto, auto j) {
    return levels(b, 0, j);
  }));
}

TEST_EVERY_SCALAR("rank: a matrix of condition up to 0.002 / eps is solved, however tall") {
  for (const Extents shape : target().effort<std::vector<Extents>>(
           {{2, 2}, {4, 4}, {64, 16}, {32, 32}, {512, 8}, {4096, 2}, {4096, 12}},
           {{4, 4}, {70, 3}})) {
    CAPTURE(shape);
    const auto all =
        with_least_value<T>(target().effort(6, 2), shape.rows, shape.columns, 1500 * eps<T>);
    // The unit columns' largest singular value is at most the root of their number.
    const Long most = 0.002 / eps<T> / std::sqrt(shape.columns);
    std::vector<std::int64_t> sound;
    for (std::int64_t b = 0; b < all.count(); ++b) {
      if (least_condition(exact(all, b)) < most) sound.push_back(b);
    }
    REQUIRE(!sound.empty());
    for_each_solver(all.select(sound),
                    [](const auto& status) { CHECK(status.all_are(Status::ok)); });
  }
}

TEST_EVERY_SCALAR("rank: a line through thousands of late points is fitted") {
  const int rows = target().effort(4096, 300);
  const auto a = Batch<T>(1, rows, 2).assign([&](auto, auto i, auto j) {
    return narrow<T>(j == 0 ? 1 : 100 + 1.0 * i / rows);
  });
  const auto line = Batch<T>(1, 2, 1).assign([](auto, auto i, auto) { return T(i == 0 ? 3 : 2); });
  const Solved<T> found = solved(target(), a, product(a, line));
  CHECK(found.status(0) == Status::ok);
  CHECK(std::abs(Wide(found.x(0, 1)) - 2.0) < qr_limit * 700 * eps<T>);
}

TEST_EVERY_SCALAR("rank: a ridge counts, unless it is lost in rounding") {
  const auto a = product(integers<T>(2, 9, 3), integers<T>(2, 3, 4));
  const auto b = noise<T>(2, 9, 1);
  const auto ridge = [](double share) { return std::pow(500 * share * eps<T>, 2); };
  CHECK(solved(target(), a, b, {.ridge = ridge(2000)}).status.all_are(Status::ok));
  CHECK(solved(target(), a, b, {.ridge = ridge(1e-3)}).status.all_are(Status::rank_deficient));
}

TEST_EVERY_SCALAR("rank: a doubtful neighbour changes no bit of a sound matrix's answer") {
  for (const int n : {3, 7}) {
    const auto sound = well_conditioned<T>(3, n, n);
    auto a = sound;
    for (int i = 0; i < n; ++i) a(1, i, 1) = a(1, i, 0);
    const auto b = noise<T>(3, n, 1);
    CHECK(identical(solved(target(), a, b).select({0, 2}),
                    solved(target(), sound, b).select({0, 2})));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
