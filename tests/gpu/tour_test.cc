// Every kernel, in as few and as short calls as will take it down each of its paths. The whole
// suite is too slow under compute-sanitizer's racecheck.
#include <algorithm>
#include <cstddef>
#include <vector>

#include "covey/covey.h"
#include "tests/support/eig_calls.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/graded.h"
#include "tests/support/hard_spectra.h"
#include "tests/support/power_calls.h"
#include "tests/support/solver_calls.h"
#include "tests/support/square_calls.h"
#include "tests/support/svd_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("gpu");

/// One order in each size class, and one beyond. The block tier has no classes.
std::vector<int> orders() {
  if (target().kernel == Kernel::block) return {3, 35};
  return {2, 3, 6, 8, 11, 15, 23, 31, 33, 64, 66, 81, 97, 113, 130};
}

/// The small sizes fill one warp and part of the next.
int count_for(int n) { return n <= 8 ? 35 : 1 + static_cast<int>(n <= 35); }

std::vector<Extents> shapes() {
  std::vector<Extents> all{{60, 9}, {200, 5}};
  for (const int n : orders()) all.push_back({n, std::min(n, 34)});
  return all;
}

TEST_EVERY_SCALAR("tour: qr") {
  for (const Extents shape : shapes()) {
    CAPTURE(shape);
    const auto a = noise<T>(count_for(shape.rows), shape.rows, shape.columns);
    check_factors(a, factor(target(), a));
  }
  // In the wider types these pass from the workspace through shared memory, in panels.
  const auto tall = noise<T>(1, 2400, 13);
  check_factors(tall, factor(target(), tall));
  const auto square = noise<T>(1, orders().back() - 5, orders().back() - 5);
  check_factors(square, factor(target(), square));
  auto bad = noise<T>(2, 5, 5);
  bad(1, 2, 2) = Limits<T>::quiet_NaN();
  CHECK(factor_in_place(target(), bad).status(1) == Status::non_finite);
}

TEST_EVERY_SCALAR("tour: the other forms of qr") {
  const auto a = noise<T>(2, 35, 9);
  check_factors(a,
                factor(target(), a, Form::reduced, Layout::row_major, {.positive_diagonal = true}));
  check_pivoted_factors(a, factor(target(), a, Form::complete, Layout::row_major, {true, true}));
  Packed<T> packed = factor_in_place(target(), a);
  CHECK(difference(formed_q(target(), packed, 9).x, packed.unpacked().q) < qr_limit);
  for (const int rows : {35, 260}) {
    const Packed<T> q = factor_in_place(target(), noise<T>(1, rows, 3));
    const auto c = noise<T>(1, rows, 2);
    CHECK(difference(times_q(target(), q, times_q(target(), q, c, true).x, false).x, c) < qr_limit);
  }
  packed.tau(1, 2) = Limits<T>::quiet_NaN();
  CHECK(times_q(target(), packed, noise<T>(2, 35, 300), true).status(1) == Status::non_finite);
}

TEST_EVERY_SCALAR("tour: qr in panels") {
  if (skips_if(target().kernel == Kernel::block)) return;
  for (const Extents shape : {Extents{7, 23},
                              {11, 23},
                              {11, 67},
                              {13, 131},
                              {40, 81},
                              {60, 120},
                              {70, 140},
                              {100, 200},
                              {150, 140},
                              {200, 135}}) {
    CAPTURE(shape);
    const auto a = noise<T>(shape.rows < 32 ? 9 : 1, shape.rows, shape.columns);
    check_factors(a, factor(target(), a, Form::complete, Layout::row_major, {true}));
  }
  // In double precision, a warp has two of these if they fill the card.
  const auto many = noise<T>(1101, 26, 26);
  check_factors(many, factor(target(), many));
}

TEST_EVERY_SCALAR("tour: least squares") {
  for (const Extents shape : shapes()) {
    CAPTURE(shape);
    const auto a = well_conditioned<T>(count_for(shape.rows), shape.rows, shape.columns);
    for (const double ridge : {0, 2})
      check_against_reference(a, noise<T>(a.count(), shape.rows, 1), {.ridge = ridge});
    const auto twice = Batch(a).assign([&](auto b, auto i, auto j) { return a(b, i, j & -2); });
    for (const int k : {1, 2}) {
      CHECK(solved(target(), twice, noise<T>(a.count(), shape.rows, k))
                .status.all_are(Status::rank_deficient));
    }
  }
  const auto large = well_conditioned<T>(1, orders().back(), orders().back() - 5);
  check_against_reference(large, noise<T>(1, large.rows(), 1));
  auto wide = well_conditioned<T>(2, 3, 7);
  check_against_reference(wide, noise<T>(2, 3, 8));
  check_against_reference(wide, noise<T>(2, 7, 2), {.gram = true, .ridge = 50});
  wide(1, 2, 2) = Limits<T>::quiet_NaN();
  CHECK(solved(target(), wide, noise<T>(2, 3, 1)).status(1) == Status::non_finite);
}

TEST_EVERY_SCALAR("tour: streams of rows and columns") {
  for (const Extents shape :
       {Extents{700, 4}, {600, 7}, {600, 15}, {300, 30}, {700, 40}, {4200, 3}}) {
    CAPTURE(shape);
    const auto a = well_conditioned<T>(2, shape.rows, shape.columns);
    const auto r = factor(reference, a, Form::r_only, Layout::row_major, {true}).r;
    CHECK(difference(factor(target(), a, Form::r_only, Layout::row_major, {true}).r, r) < qr_limit);
    CHECK(difference(updated(target(), r, a, 0).x, r) < qr_limit);
    for (const int k : {1, 3})
      check_against_reference(a, product(a, noise<T>(2, shape.columns, k)), {.ridge = 1});
  }
  for (const Extents shape :
       {Extents{3, 40}, {7, 40}, {15, 40}, {30, 70}, {8, 4}, {40, 30}, {4200, 3}}) {
    CAPTURE(shape);
    const auto a = noise<T>(2, shape.rows, shape.columns);
    check_factors(a, factor(target(), a));
    check_pivoted_factors(a, factor(target(), a, Form::reduced, Layout::row_major, {true, true}));
  }
  const auto a = well_conditioned<T>(1, 45, 3);
  for (const int k : {300, 1100}) check_against_reference(a, noise<T>(1, 45, k));
  check_against_reference(a, noise<T>(1, 3, 300), {.gram = true});
}

TEST_EVERY_SCALAR("tour: thin and wide matrices") {
  for (const Extents shape : {Extents{4, 2},
                              {16, 4},
                              {32, 8},
                              {65, 7},
                              {700, 3},
                              {400, 9},
                              {2, 4},
                              {4, 64},
                              {6, 16},
                              {10, 13},
                              {10, 70},
                              {150, 11},
                              {20, 10},
                              {14, 30},
                              {13, 140},
                              {30, 50},
                              {90, 60},
                              {60, 120}}) {
    CAPTURE(shape);
    const auto a = well_conditioned<T>(3, shape.rows, shape.columns);
    check_factors(a, factor(target(), a, Form::reduced, Layout::row_major));
    check_factors(a, factor_in_place(target(), a).unpacked());
    check_against_reference(a, noise<T>(3, shape.rows, 1));
  }
}

TEST_EVERY_SCALAR("tour: updates") {
  for (const Extents shape :
       {Extents{1, 3}, {2, 8}, {3, 13}, {4, 30}, {9, 7}, {16, 16}, {20, 35}}) {
    CAPTURE(shape);
    const int n = shape.columns;
    const auto r = well_conditioned<T>(count_for(n), n, n);
    const auto rows = noise<T>(r.count(), shape.rows, n);
    CHECK(difference(updated(target(), r, rows, 0.9).x, updated(reference, r, rows, 0.9).x) <
          qr_limit);
  }
}

TEST_EVERY_SCALAR("tour: a batch too large for the size classes of small ones") {
  if (skips_if(target().kernel != Kernel::automatic)) return;
  constexpr int count = 1027;
  for (const Extents shape : {Extents{12, 7}, {12, 12}, {40, 16}, {20, 18}}) {
    CAPTURE(shape);
    const auto a = well_conditioned<T>(count, shape.rows, shape.columns);
    check_against_reference(a, noise<T>(count, shape.rows, 2), {.ridge = 2});
    const auto r = upper_triangle(noise<T>(count, shape.columns, shape.columns), shape.columns);
    const auto exact = updated(reference, r, a, 0.5).x;
    for (const Layout layout : {Layout::column_major, Layout::row_major})
      CHECK(difference(updated(target(), r.in(layout), a, 0.5).x, exact) < qr_limit);
  }
}

TEST_EVERY_SCALAR("tour: power iteration") {
  for (const int n : orders()) {
    CAPTURE(n);
    const auto a = with_clear_gap<T>(count_for(n), n);
    const PowerOptions<T> two_steps{.tolerance = eps<T>, .max_iterations = 2};
    CHECK(difference(dominant(target(), a, two_steps).vectors,
                     dominant(reference, a, two_steps).vectors) < power_limit * n);
    if (n <= 35) check_eigenpairs(identity<T>(1, n, n), dominant(target(), identity<T>(1, n, n)));
  }
}

TEST_EVERY_SCALAR("tour: eigh") {
  for (const int n : orders()) {
    if (n > 128) continue;  // Those come below.
    CAPTURE(n);
    const auto a = hermitian_part(noise<T>(count_for(n), n, n));
    check_spectrum(a, spectrum(target(), a));
    check_spectrum(a, spectrum(target(), a, {{.select = largest(1)}}));
    if (n > 35) continue;
    const auto b = positive_definite<T>(a.count(), n);
    check_pencil(a, b, spectrum(target(), a, {{.select = largest(2)}, b}));
    auto graded = with_gains(correlated<T>(a.count(), n), 10);
    graded.assign(
        [&](auto k, auto i, auto j) { return k % 2 == 1 ? a(k, i, j) : graded(k, i, j); });
    check_spectrum(graded, spectrum(target(), graded));
    if (n <= 11) check_pencil(graded, b, spectrum(target(), graded, {.b = b}));
  }
  if (target().kernel == Kernel::automatic) {
    // Two that outgrow shared memory, and a thread for each matrix of a batch that fills the card.
    for (const int n : {170, 200, 5}) {
      CAPTURE(n);
      const auto a = hermitian_part(noise<T>(n == 5 ? 17'001 : 1, n, n));
      check_spectrum(a, spectrum(target(), a));
    }
  }
  for (const int n : {9, 35}) {
    const auto clusters = hard_spectra<T>(n).select({2, 3, 6});
    check_spectrum(clusters, spectrum(target(), clusters, {{.select = smallest(2)}}));
  }
  auto bad = hard_spectra<T>(7);
  bad(1, 2, 2) = Limits<T>::quiet_NaN();
  CHECK(spectrum(target(), bad).status(1) == Status::non_finite);
  CHECK(spectrum(target(), bad, {.values_only = true}).status(1) == Status::non_finite);
}

TEST_EVERY_SCALAR("tour: square systems") {
  for (const int n : orders()) {
    CAPTURE(n);
    // One right-hand side, and several panels of them, for each kernel.
    for (const SquareCall<T>& asked :
         {SquareCall<T>{Square::solve}, {Square::solve, true, Triangle::upper}}) {
      const auto a = sound_for(asked, count_for(n), n);
      for (const int k : {1, n <= 35 ? 35 : 2})
        check_answer(target(), asked, a, noise<T>(a.count(), n, k));
    }
    for (const SquareCall<T>& asked :
         {SquareCall<T>{Square::slogdet}, {Square::cholesky}, {Square::solve_triangular}}) {
      const auto a = sound_for(asked, count_for(n), n);
      check_answer(target(), asked, a, noise<T>(a.count(), n, 1));
    }
  }
}

/// A matrix in one thread, in part of a warp and in several warps.
std::vector<int> few_orders() {
  return target().kernel == Kernel::block ? std::vector{35} : std::vector{3, 11, 49};
}

TEST_EVERY_SCALAR("tour: every square call, with loading, extreme scales and flags") {
  constexpr int top = Limits<T>::max_exponent - 2;
  for (const int n : few_orders()) {
    CAPTURE(n);
    for (SquareCall<T> asked : every_square_call<T>()) {
      CAPTURE(asked);
      // Matrix 0 is sound, 1 is near overflow, 2 is singular and 3 holds NaN.
      auto a = sound_for(asked, 4, n);
      const auto large = times_two_to(a, top);
      a.assign([&](auto m, auto i, auto j) { return (m == 1 ? large : a)(m, i, j); });
      for (int k = 0; k < n; ++k) a(2, 1, k) = a(2, k, 1) = 0;
      a(3, 2, 2) = Limits<T>::quiet_NaN();
      asked.loadings =
          Batch<Real<T>>(4, 1, 1).assign([](auto m, auto, auto) { return m < 2 ? 0.25 : 0; });
      const auto b = noise<T>(4, n, asked.triangle == Triangle::upper ? 1 : 2);
      const Solved<T> found = answer(target(), asked, a, b);
      const Solved<T> exact = answer(reference, asked, a, b);
      CHECK(identical(found.status, exact.status));
      CHECK(difference(found.x.select({0}), exact.x.select({0})) < qr_limit + 4 * n);
    }
  }
}

TEST_EVERY_SCALAR("tour: blocks that share out the right-hand sides of a few matrices") {
  for (const int n : few_orders()) {
    CAPTURE(n);
    for (const bool is_definite : {false, true}) {
      const SquareCall<T> asked{.is_definite = is_definite};
      const auto a = sound_for(asked, 2, n);
      auto b = noise<T>(2, n, 1030);
      b(1, 2, 700) = Limits<T>::quiet_NaN();
      const Solved<T> found = answer(target(), asked, a, b);
      const Solved<T> exact = answer(reference, asked, a, b);
      CHECK(identical(found.status, exact.status));
      CHECK(difference(found.x.select({0}), exact.x.select({0})) < qr_limit);
    }
  }
}

TEST_EVERY_SCALAR("tour: square matrices in the workspace") {
  if (skips_if(target().kernel != Kernel::block)) return;
  Target capped = target();
  capped.shared_bytes = std::size_t{47} * 1024;
  const int n = sizeof(T) == 4 ? 113 : 81;
  for (const bool is_definite : {false, true}) {
    const SquareCall<T> asked{.is_definite = is_definite};
    check_answer(capped, asked, sound_for(asked, 1, n), noise<T>(1, n, 3));
  }
}

TEST_EVERY_SCALAR("tour: Cholesky and triangles inside a kernel") {
  for_each_caller([](const Target& on) {
    if (on.guest_threads == 0) return;
    const int n = on.guest_threads == 32 ? 7 : 35;
    for (const SquareCall<T>& asked : every_square_call<T>()) {
      if (asked.function != Square::cholesky && !asked.is_given_factor()) continue;
      const auto b = noise<T>(2, n, 3);
      check_answer(on, asked, sound_for(asked, 2, n), b);
      auto extreme = times_two_to(sound_for(asked, 2, n), Limits<T>::max_exponent - 2);
      extreme(1, 2, 2) = 0;
      CHECK(identical(answer(on, asked, extreme, b).status,
                      answer(reference, asked, extreme, b).status));
    }
  });
}

TEST_EVERY_SCALAR("tour: eig") {
  for (const int n : {2, 3, 4, 5, 6, 8, 11, 17, 25, 35}) {
    if (target().kernel == Kernel::block && n != 3 && n != 35) continue;
    CAPTURE(n);
    // The last matrix is permuted, scaled and sorted.
    auto a = noise<T>(n <= 8 ? 9 : 2, n, n);
    a.assign([&](auto b, auto i, auto j) {
      if (b < a.count() - 1) return a(b, i, j);
      return i == 0 && j > 0 ? T(0) : a(b, i, j) * T(i == n - 1 ? 256 : 1);
    });
    for (const Wanted wanted : {Wanted::vectors, Wanted::values})
      check_eigensystem(a, eigensystem(target(), a, wanted));
  }
}

TEST_EVERY_SCALAR("tour: svd") {
  std::vector<Extents> all{{14, 3},   {60, 4},  {7, 30},  {120, 8},  {60, 15},  {200, 9},
                           {110, 20}, {600, 3}, {7, 300}, {300, 12}, {20, 270}, {270, 33}};
  for (const int n : orders()) all.push_back({n, n});
  for (const Extents shape : all) {
    CAPTURE(shape);
    const auto a = noise<T>(count_for(shape.rows), shape.rows, shape.columns);
    check_svd(a, decomposed(target(), {}, a));
  }
}

TEST_EVERY_SCALAR("tour: svd's other forms, at a low rank and with a flag") {
  for (const Extents shape : {Extents{3, 3}, {9, 13}, {40, 40}, {45, 35}}) {
    CAPTURE(shape);
    auto a = well_conditioned<T>(2, shape.rows, shape.columns);
    a.assign([&](auto m, auto i, auto j) { return i == 1 ? T(0) : a(m, i, j); });
    a(1, 2, 2) = Limits<T>::quiet_NaN();
    const auto b = noise<T>(2, shape.rows, shape.rows < 10 ? 66 : 2);
    for (const SvdCall<T>& asked : every_svd_call<T>(shape.rows, shape.columns)) {
      CAPTURE(asked);
      const Decomposed<T> found = decomposed(target(), asked, a, b);
      CHECK(found.status(0) == Status::ok);
      CHECK(found.select({1}).is_spoilt());
    }
  }
  for_each_caller([](const Target& on) {
    const auto a = noise<T>(2, 12, 9);
    check_svd(a, decomposed(on, {}, a));
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
