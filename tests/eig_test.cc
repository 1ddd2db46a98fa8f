// eig and eigvals, on every back end.
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <vector>

#include "kernels/eig/gpu/thread_kernel.h"
#include "tests/support/eig_calls.h"
#include "tests/support/square_calls.h"

namespace covey::testing {
namespace {

/// They fill each size class, or just pass one.
std::vector<int> orders() {
  std::vector<int> all{1, 2, 3, 4, 5, 6, 7, 9, 17};
  if (target().is_light || target().machine == Machine::reference) return all;
  all.insert(all.end(), {8, 12, 16, 24, 32, 33, 70});
  if (target().machine == Machine::gpu) all.insert(all.end(), {25, 48, 64, 65, 130});
  return all;
}

/// A matrix in one thread, in part of a warp and, on the GPU, in a warp and in a block.
std::vector<int> few_orders() {
  if (target().machine == Machine::gpu) return {3, 4, 7, 12, 30, 70};
  if (target().machine == Machine::host_threads) return {4, 9};
  return target().effort<std::vector<int>>({3, 4, 8, 21}, {4, 10});
}

int count_for(int n) {
  if (target().machine == Machine::host_threads) return n <= 9 ? 3 : 1;
  return n <= 17 ? target().effort(35, 5) : 2;
}

constexpr int hard_kinds = 13;

/// Defective, unitary, reducible and graded matrices, of which no two take the same sweeps.
template <class T>
Batch<T> hard_matrices(int n) {
  Batch<T> a = noise<T>(hard_kinds, n, n);
  const Batch<T> x = a;
  const auto one_if = [](bool holds) { return T(holds ? 1 : 0); };
  return a.assign([&](auto kind, auto i, auto j) {
    const auto grade = static_cast<int>((i + j) * Limits<T>::digits / n);
    const std::array<T, hard_kinds> entries{
        T(0),
        one_if(i == j || i == j + 1),                       // A Jordan block.
        one_if(i == (j + 1) % n),                           // A cyclic shift.
        one_if(i + j == n - 1),                             // An exchange.
        T(1), i == 0 ? x(kind, 0, j) : one_if(i == j + 1),  // A companion matrix.
        x(kind, i, j) - x(kind, j, i), x(kind, i, 0) * x(kind, 1 % n, j),
        one_if(i == j) + x(kind, i, j) * Limits<T>::epsilon(),
        x(kind, i, j) * std::ldexp(Real<T>{1}, -grade), i % 3 >= j % 3 ? x(kind, i, j) : T(0),
        i == 1 || j == n - 2 ? one_if(i == j) : x(kind, i, j),
        // Nilpotent, and not triangular in any order.
        one_if(j == i + 1) + one_if(i == n - 1 && j == 1) - one_if(i == n - 2 && j == 0)};
    return entries.at(kind);
  });
}

TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR("eig: both calls agree with Eigen at every order") {
  for (const int n : orders()) {
    CAPTURE(n);
    const Batch<T> a = noise<T>(count_for(n), n, n);
    check_eigensystem(a, eigensystem(target(), a));
    // Separated eigenvalues are well conditioned.
    Batch<T> firm = a;
    firm.assign([&](auto b, auto i, auto j) { return a(b, i, j) + T(i == j ? 4.0F * i : 0); });
    const Eigensystem<T> found = eigensystem(target(), firm, Wanted::values);
    check_eigensystem(firm, found);
    CHECK(difference(found.values, eigensystem(reference, firm, Wanted::values).values) <
          eig_limit * n);
  }
}

TEST_EVERY_SCALAR("eig: defective, cyclic, companion and reducible matrices are ordinary input") {
  for (const int n : few_orders()) {
    CAPTURE(n);
    const Batch<T> a = hard_matrices<T>(n);
    const Eigensystem<T> found = eigensystem(target(), a);
    for (int kind = 0; kind < hard_kinds; ++kind) {
      CAPTURE(kind);
      check_eigensystem(a.select({kind}), found.select({kind}));
    }
    const auto roots_of_unity = Batch<Wide>(1, n, 1).assign([&](auto, auto k, auto) {
      return std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(k) / n);
    });
    CHECK(distance_as_sets(found.values.select({2}), roots_of_unity) < eig_limit * n);
  }
}

TEST_EVERY_SCALAR("eig: the shifts tell close conjugate pairs apart") {
  for (const int n : {4, 6}) {
    CAPTURE(n);
    const auto a = Batch<T>(target().effort(40, 4), n, n).assign([&](auto b, auto i, auto j) {
      const double coupling = std::pow(eps<T>, static_cast<double>(b + 1) / target().effort(41, 5));
      return narrow<T>(static_cast<double>((i ^ 1) == j ? j - i : 0) +
                       coupling * (i == (j + 1) % n));
    });
    check_eigensystem(a, eigensystem(target(), a));
  }
}

TEST_EVERY_SCALAR("eig: two nearly defective conjugate pairs converge") {
  const auto draws = noise<double>(target().machine == Machine::host_threads ? 4 : 500, 2, 1);
  const auto a = Batch<T>(draws.count(), 4, 4).assign([&](auto b, auto i, auto j) {
    const double p = std::pow(eps<T>, 0.5 + draws(b, 0) / 8);
    const double q = std::pow(10, draws(b, 1));
    const std::array<double, 16> rows{1, -p, 0, 0, q, 1, -p, 0, 0, -p, 1, -q, 0, 0, p, 1};
    return narrow<T>(rows.at(4 * i + j));
  });
  check_eigensystem(a, eigensystem(target(), a));
}

TEST_EVERY_SCALAR("eig: the shifts do not stall on a weakly coupled ring") {
  constexpr int pairs = 3;
  for (const double coupling : {0x1p-4, 0x1p-12, 0x1p-20}) {
    CAPTURE(coupling);
    const auto a = Batch<T>(1, 2 * pairs, 2 * pairs).assign([&](auto, auto i, auto j) {
      const bool is_link = i % 2 == 0 && j == (i + 2 * pairs - 1) % (2 * pairs);
      return narrow<T>((i ^ 1) == j ? 1 : coupling * is_link);
    });
    const auto roots = Batch<Wide>(1, 2 * pairs, 1).assign([&](auto, auto k, auto) {
      const Wide turn = std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(k) / pairs);
      return std::sqrt(1.0 + coupling * turn) * (k < pairs ? 1.0 : -1.0);
    });
    CHECK(distance_as_sets(eigensystem(target(), a, Wanted::values).values, roots) < eig_limit);
  }
}

TEST_EVERY_SCALAR("eig: a triangular matrix, in any order of its rows, has its diagonal exactly") {
  for (const int n : few_orders()) {
    CAPTURE(n);
    const auto rank = [&](std::int64_t b, std::int64_t i) { return (b == 0 ? i : n - i + b) % n; };
    auto a = noise<T>(3, n, n);
    a.assign([&](auto b, auto i, auto j) { return rank(b, i) <= rank(b, j) ? a(b, i, j) : T(0); });
    const auto diagonal =
        Batch<T>(3, n, 1).assign([&](auto b, auto i, auto) { return a(b, i, i); });
    const Eigensystem<T> found = eigensystem(target(), a);
    check_eigensystem(a, found);
    CHECK(distance_as_sets(found.values, diagonal) == 0);
  }
}

TEST_EVERY_SCALAR("eig: the units of the unknowns do not matter") {
  for (const int n : few_orders()) {
    CAPTURE(n);
    const auto draws = noise<double>(count_for(n), n, 1);
    const auto unit = [&](auto b, auto i) {
      return std::ldexp(Real<T>{1}, static_cast<int>(draws(b, i) * Limits<T>::max_exponent / 4));
    };
    auto core = noise<T>(draws.count(), n, n);
    core.assign([&](auto b, auto i, auto j) { return core(b, i, j) + T(i == j ? 4.0F * i : 0); });
    const auto a = Batch<T>(core).assign(
        [&](auto b, auto i, auto j) { return core(b, i, j) * unit(b, i) / unit(b, j); });
    const Eigensystem<T> found = eigensystem(target(), a);
    check_eigensystem(a, found);
    CHECK(difference(found.values, eigensystem(reference, core, Wanted::values).values) <
          eig_limit * n);
  }
}

TEST_EVERY_SCALAR("eig: rows of growing size keep their vectors and their least eigenvalue") {
  for (const int n : {3, 7}) {
    CAPTURE(n);
    auto a = well_conditioned<T>(count_for(n), n, n);
    a.assign([&](auto b, auto i, auto j) {
      return a(b, i, j) * std::ldexp(Real<T>{1}, 6 * static_cast<int>(i));
    });
    const Eigensystem<T> found = eigensystem(target(), a);
    check_eigensystem(a, found);
    // Each eigenvalue may have the rounding errors of the next larger row, but not of the largest.
    // Their product shows the error of every one.
    for (std::int64_t b = 0; b < a.count(); ++b)
      CHECK(std::abs(exact(found.values, b).prod() / determinant_of(exact(a, b)) - 1.0L) <
            eig_limit * n * eps<T> * 0x1p6);
  }
}

TEST_EVERY_SCALAR("eig: a chain that takes the balancing to its limits has finite vectors") {
  constexpr int n = 9;
  const auto a = Batch<T>(2, n, n).assign([&](auto b, auto i, auto j) {
    const int exponent = static_cast<int>(b == 0 ? j - i : i - j) * Limits<T>::max_exponent / 4;
    return std::abs(i - j) == 1 ? T(std::ldexp(Real<T>{1}, exponent)) : T(0);
  });
  check_eigensystem(a, eigensystem(target(), a));
}

TEST_EVERY_SCALAR("eig: a matrix's bits depend on no other matrix, and on no layout") {
  for (const int n : few_orders()) {
    if (target().machine == Machine::host_threads && target().kernel == Kernel::block && n > 4)
      continue;
    CAPTURE(n);
    const Batch<T> a = hard_matrices<T>(n);
    for (const Wanted wanted : {Wanted::vectors, Wanted::values}) {
      const Eigensystem<T> plain = eigensystem(target(), a, wanted);
      for (int turn = 0; turn < target().effort(5, 1); ++turn) {
        std::vector<std::int64_t> mixed(a.count());
        for (std::int64_t k = 0; k < a.count(); ++k)
          mixed[k] = (k / (turn + 1) * 5 + turn) % a.count();
        const Layout layout = every_layout.at((turn + n) % every_layout.size());
        CHECK(identical(eigensystem(target(), a.select(mixed).in(layout), wanted, layout),
                        plain.select(mixed)));
      }
    }
  }
}

TEST_EVERY_SCALAR("eig: a bad matrix is flagged, and harms no other") {
  for (const int n : few_orders()) {
    CAPTURE(n);
    for (const Wanted wanted : {Wanted::vectors, Wanted::values}) {
      auto a = noise<T>(5, n, n);
      const Eigensystem<T> unharmed = eigensystem(target(), a, wanted);
      a(0, n - 1, 0) = Limits<T>::quiet_NaN();
      a(2, 1, n - 1) = -Limits<T>::infinity();
      a.assign([&](auto b, auto... at) { return b == 3 ? T(Limits<T>::max() / 2) : a(b, at...); });
      const Eigensystem<T> found = eigensystem(target(), a, wanted);
      CHECK(found.status.select({0, 2}).all_are(Status::non_finite));
      CHECK(found.status(3) == Status::overflow);
      CHECK(all_nan(found.values.select({0, 2, 3})));
      CHECK(all_nan(found.vectors.select({0, 2, 3})));
      CHECK(identical(found.select({1, 4}), unharmed.select({1, 4})));
    }
  }
}

TEST_EVERY_SCALAR("eig: results are right at both ends of the range") {
  for (const int n : few_orders()) {
    CAPTURE(n);
    for (const int exponent : {Limits<T>::max_exponent - 5, Limits<T>::min_exponent - 8}) {
      CAPTURE(exponent);
      const Batch<T> a = times_two_to(noise<T>(1, n, n), exponent);
      check_eigensystem(a, eigensystem(target(), a));
    }
  }
}

TEST_EVERY_SCALAR("eig: empty shapes are sound") {
  CHECK(eigensystem(target(), noise<T>(2, 0, 0)).status.all_are(Status::ok));
  CHECK(eigensystem(target(), noise<T>(2, 0, 0), Wanted::values).status.all_are(Status::ok));
  CHECK(eigensystem(target(), noise<T>(0, 5, 5)).status.count() == 0);
}

TEST_EVERY_SCALAR("eig: the limit is 256") {
  if (skips_if(target().is_light || target().machine == Machine::reference)) return;
  const auto a = noise<T>(1, 256, 256);
  check_eigensystem(a, eigensystem(target(), a));
}

TEST_SUITE_BEGIN("interface");

// No known input exhausts the real limit, so this calls the algorithm itself.
TEST_CASE("eig: a matrix that exhausts its sweeps is not_converged, and gets NaN") {
  constexpr int n = 5;
  const auto a = noise<double>(1, n, n);
  Eigensystem<double> found{{1, n, 1}, {1, n, n}, {1, 1, 1}};
  const detail::EigProblem<double> problem{
      nullptr, a.view(), found.values.view(), found.vectors.view(), {}};
  for (const int most_sweeps : {0, 1, 100}) {
    kernels::ThreadWorker<double, n, true> worker({problem, 0});
    a.for_each([&](auto, auto i, auto j) {
      worker.h.set(static_cast<int>(i), static_cast<int>(j), a(0, i, j));
    });
    found.status(0) = solve_eig(worker, most_sweeps).status();
    CHECK(found.status(0) == (most_sweeps < 100 ? Status::not_converged : Status::ok));
    CHECK((all_nan(found.values) && all_nan(found.vectors)) == (most_sweeps < 100));
    CHECK((found.values.guards_intact() && found.vectors.guards_intact()));
  }
}

TEST_CASE("eig: a wrong call is refused, with its cause") {
  CHECK_THROWS_WITH_AS(eigensystem(reference, noise<float>(1, 3, 4)), doctest::Contains("square"),
                       Error);
  CHECK_THROWS_WITH_AS(eigensystem(reference, noise<float>(1, 257, 257), Wanted::values),
                       doctest::Contains("256"), Error);
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
