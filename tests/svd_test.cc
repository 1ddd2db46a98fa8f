// The functions of covey/svd.h.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "covey/covey.h"
#include "tests/support/square_calls.h"
#include "tests/support/suite.h"
#include "tests/support/svd_calls.h"

namespace covey::testing {
namespace {

/// They fill each size class, or just pass one.
std::vector<Extents> shapes() {
  std::vector<Extents> all{{1, 1}, {2, 2},  {3, 3},  {4, 3},  {2, 6},
                           {8, 8}, {13, 4}, {7, 19}, {18, 18}};
  if (target().machine == Machine::reference) return all;
  all.insert(all.end(), {{5, 5}, {40, 3}, {11, 12}, {35, 33}, {300, 8}});
  if (target().is_light) return all;
  all.insert(all.end(),
             {{4, 4}, {7, 1}, {6, 6}, {16, 16}, {4, 64}, {65, 7}, {64, 16}, {32, 32}, {90, 70}});
  if (target().machine != Machine::gpu) return all;
  all.insert(all.end(),
             {{9, 9},    {16, 4},   {32, 8},    {256, 4},   {128, 8},   {24, 24},  {25, 25},
              {16, 256}, {8, 1024}, {48, 48},   {128, 32},  {64, 64},   {256, 32}, {80, 80},
              {96, 96},  {200, 50}, {112, 112}, {128, 128}, {129, 130}, {1500, 9}});
  return all;
}

int count_for(Extents shape) {
  const int entries = shape.rows * shape.columns;
  if (target().machine == Machine::host_threads) return entries <= 16 ? 3 : 1;
  if (entries <= 256) return target().effort(35, 5);
  return entries <= 2500 ? 3 : 1;
}

/// A matrix in one thread, in part of a warp and, on the GPU, in several warps.
std::vector<Extents> few_shapes() {
  if (target().machine == Machine::gpu) return {{3, 3}, {5, 12}, {12, 12}, {50, 40}};
  return {{3, 3}, {5, 12}};
}

/// Calls `test(asked)` for every call, or on host threads for one in three, which differ by `turn`.
template <class T, class Test>
void for_each_call(Extents shape, int turn, const Test& test) {
  CAPTURE(shape);
  for (const SvdCall<T>& asked : every_svd_call<T>(shape.rows, shape.columns)) {
    CAPTURE(asked);
    if (target().machine != Machine::host_threads || ++turn % 3 == 0) test(asked);
  }
}

/// Its determinant is negative in every other matrix, and its least singular value stands apart,
/// so that even the nearest rotation is well conditioned.
template <class T>
Batch<T> sound(std::int64_t count, Extents shape) {
  const int last = std::min(shape.rows, shape.columns) - 1;
  Batch<T> a = with_singular_values<T>(count, shape.rows, shape.columns, [&](auto, auto k) {
    return k == last ? 0.5 : 1.5 - 0.25 * static_cast<double>(k) / last;
  });
  return a.assign(
      [&](auto b, auto i, auto j) { return b % 2 == 1 && i == 0 ? -a(b, i, j) : a(b, i, j); });
}

TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR("svd: each call agrees with Eigen at every shape") {
  int turn = sizeof(T) / 4;
  for (const Extents shape : shapes()) {
    const Batch<T> a = sound<T>(count_for(shape), shape);
    for_each_call<T>(shape, ++turn, [&](const SvdCall<T>& asked) {
      // Judging a thousand more vectors would take minutes.
      if (asked.function == ViaSvd::full_svd && std::max(shape.rows, shape.columns) > 256) return;
      check_decomposed(target(), asked, a, noise<T>(a.count(), shape.rows, turn % 2 == 0 ? 1 : 7));
    });
  }
}

TEST_EVERY_SCALAR("svd: the vectors are orthonormal at any rank, and in any cluster") {
  const auto all = target().effort<std::vector<Extents>>(
      {{2, 2}, {3, 3}, {4, 4}, {6, 5}, {8, 8}, {9, 17}, {16, 16}, {33, 33}, {70, 66}},
      {{2, 2}, {4, 4}, {9, 11}});
  for (const Extents shape : all) {
    CAPTURE(shape);
    const double k = std::min(shape.rows, shape.columns);
    const auto a =
        with_singular_values<T>(8, shape.rows, shape.columns, [&](auto kind, auto index) {
          const auto j = static_cast<double>(index);
          const std::array values{0.0,
                                  1.0,
                                  j == 0 ? 1.0 : 0.0,
                                  2 * j < k ? 1.0 : 0.0,
                                  std::pow(eps<T>, j / k),
                                  std::pow(eps<T>, 3 * j / k),
                                  1 + j * eps<T>,
                                  j == 0 ? 1 : j * eps<T>};
          return values.at(kind);
        });
    check_svd(a, decomposed(target(), {}, a));
  }
}

TEST_EVERY_SCALAR("svd: a matrix of ones has orthonormal vectors") {
  // Each step of its reduction leaves only the last one's rounding errors, until those underflow.
  for (const Extents shape :
       target().effort<std::vector<Extents>>({{33, 33}, {300, 40}}, {{33, 33}})) {
    CAPTURE(shape);
    Batch<T> a(1, shape.rows, shape.columns);
    a.assign([](auto...) { return T(1); });
    check_svd(a, decomposed(target(), {}, a));
  }
}

TEST_EVERY_SCALAR("svd: a long matrix keeps its digits and its rank, however its rows are scaled") {
  constexpr int top = Limits<T>::max_exponent - 8;
  const int rows = target().effort(1100, 530);
  int turn = sizeof(T) / 4;
  for (const Extents shape : target().effort<std::vector<Extents>>(
           {{rows, 3}, {7, rows}, {rows, 13}, {30, rows}, {rows, 40}}, {{rows, 3}, {3, rows}})) {
    CAPTURE(shape);
    // Sound; of rank 1; with ever larger rows; with huge rows after zeros; and with NaN at the end.
    auto a = noise<T>(5, shape.rows, shape.columns);
    a.assign([&](auto b, auto i, auto j) {
      const auto row = static_cast<int>(shape.rows == rows ? i : j);
      if (b == 1) return T(1);
      if (b == 3 && row < rows - 9) return T(0);
      return a(b, i, j) * std::ldexp(Real<T>{1}, b == 0 ? 0 : top * (2 * row - rows) / rows);
    });
    a(4, shape.rows - 1, shape.columns - 1) = Limits<T>::quiet_NaN();
    const Decomposed<T> found = decomposed(target(), {}, a);
    check_svd(a.select({0, 1, 2, 3}), found.select({0, 1, 2, 3}));
    CHECK(found.status(4) == Status::non_finite);
    CHECK(found.select({4}).is_spoilt());
    check_decomposed(target(), {ViaSvd::svdvals}, a.select({0}));
    for_each_call<T>(shape, ++turn, [&](const SvdCall<T>& asked) {
      if (asked.function == ViaSvd::full_svd) return;
      for (const int exponent : {top, 8 - top})
        check_decomposed(target(), asked, times_two_to(a.select({0}), exponent),
                         noise<T>(1, shape.rows, 1));
    });
  }
}

TEST_EVERY_SCALAR("svd: bidiagonal matrices with zeros, ties and steep grades converge") {
  for (const int n : target().effort<std::vector<int>>({2, 3, 4, 7, 8, 16, 21, 40}, {4, 10})) {
    CAPTURE(n);
    const auto random = noise<double>(target().effort(40, 10), n, n);
    const auto a = Batch<T>(random.count(), n, n).assign([&](auto b, auto i, auto j) {
      if (j != i && j != i + 1) return T(0);
      const double x = random(b, i, j);
      const auto place = static_cast<double>(i + j) / (2 * n);
      const std::array entries{i == j ? 0.0 : 1.0,
                               1.0,
                               i == j ? 1 : 4 * eps<T>,
                               i == j ? eps<T> : 1,
                               std::round(x),
                               std::pow(eps<T>, 4 * place),
                               std::pow(eps<T>, 4 - 4 * place),
                               std::pow(eps<T>, 2 * std::abs(x)),
                               i == j ? std::abs(2 * place - 1) : 1e-2,
                               x > 0 ? x : std::pow(eps<T>, 3)};
      return narrow<T>(entries.at(b % entries.size()));
    });
    check_svd(a, decomposed(target(), {}, a));
  }
}

TEST_EVERY_SCALAR("svd: the largest triplets are the first of all, to the bit") {
  for (const Extents shape : few_shapes()) {
    CAPTURE(shape);
    const auto a = noise<T>(3, shape.rows, shape.columns);
    const Decomposed<T> some = decomposed(target(), {.largest = 2}, a);
    const Decomposed<T> all = decomposed(target(), {}, a);
    const Decomposed<T> alone = decomposed(target(), {ViaSvd::svdvals, 2}, a);
    check_svd(a, some);
    CHECK(some.real.all([&](auto... at) { return some.real(at...) == all.real(at...); }));
    CHECK(difference(alone.real, some.real) < svd_limit);
  }
}

TEST_EVERY_SCALAR("svd: any layout gives the same bits, and so does any place in the batch") {
  for (const Extents shape : few_shapes()) {
    for_each_call<T>(shape, shape.rows, [&](SvdCall<T> asked) {
      auto a = noise<T>(target().effort(37, 4), shape.rows, shape.columns);
      // Neighbours that need very different numbers of sweeps.
      a.assign([&](auto b, auto i, auto j) { return b % 3 == 0 && i != j ? T(0) : a(b, i, j); });
      const auto b = noise<T>(a.count(), shape.rows, 2);
      const Decomposed<T> plain = decomposed(target(), asked, a, b);
      for (const Layout layout : target().effort<std::vector<Layout>>(
               {every_layout.begin(), every_layout.end()}, {Layout::reversed})) {
        asked.layout = layout;
        CHECK(identical(decomposed(target(), asked, a.in(layout), b.in(layout)), plain));
      }
      std::vector<std::int64_t> mixed(a.count());
      for (std::int64_t k = 0; k < a.count(); ++k) mixed[k] = (k / 2 * 3 + 3) % a.count();
      CHECK(identical(decomposed(target(), asked, a.select(mixed), b.select(mixed)),
                      plain.select(mixed)));
    });
  }
}

TEST_EVERY_SCALAR("svd: a bad matrix is flagged, and harms no other") {
  for (const Extents shape : few_shapes()) {
    for_each_call<T>(shape, shape.columns, [&](const SvdCall<T>& asked) {
      const auto clean = noise<T>(5, shape.rows, shape.columns);
      auto a = clean;
      auto b = noise<T>(5, shape.rows, 5);
      const Decomposed<T> unharmed = decomposed(target(), asked, clean, b);
      a(0, shape.rows - 1, 0) = Limits<T>::quiet_NaN();
      a(2, 1, shape.columns - 1) = -Limits<T>::infinity();
      b(3, 1, 4) = Limits<T>::quiet_NaN();
      const Decomposed<T> found = decomposed(target(), asked, a, b);
      CHECK(found.status.select({0, 2}).all_are(Status::non_finite));
      CHECK(found.select({0, 2}).is_spoilt());
      CHECK(found.status(3) == (asked.function == ViaSvd::lstsq ? Status::non_finite : Status::ok));
      CHECK(found.select({3}).is_spoilt() == (asked.function == ViaSvd::lstsq));
      CHECK(identical(found.select({1, 4}), unharmed.select({1, 4})));
    });
  }
}

TEST_EVERY_SCALAR("svd: results are right at both ends of the range, or flagged as overflow") {
  constexpr int top = Limits<T>::max_exponent - 2;
  constexpr int subnormal = Limits<T>::min_exponent - 8;
  for (const Extents shape : few_shapes()) {
    for_each_call<T>(shape, 0, [&](const SvdCall<T>& asked) {
      const auto b = noise<T>(2, shape.rows, 1);
      check_decomposed(target(), asked, times_two_to(sound<T>(2, shape), top),
                       times_two_to(b, top - 4));
      const auto tiny = times_two_to(sound<T>(2, shape), subnormal);
      if (asked.function != ViaSvd::pinv)
        check_decomposed(target(), asked, tiny, times_two_to(b, subnormal + 12));

      const bool inverts = asked.function == ViaSvd::pinv || asked.function == ViaSvd::lstsq;
      const auto huge = Batch(tiny).assign([](auto...) { return T(Limits<T>::max()); });
      if (asked.function == ViaSvd::polar || asked.function == ViaSvd::rotation) return;
      const Decomposed<T> found = decomposed(target(), asked, inverts ? tiny : huge, b);
      CHECK(found.status.all_are(Status::overflow));
      CHECK(found.is_spoilt());
    });
  }
}

TEST_EVERY_SCALAR("svd: pinv and lstsq find the rank, and the solution of least norm") {
  for (const Extents shape : few_shapes()) {
    CAPTURE(shape);
    const int k = std::min(shape.rows, shape.columns);
    const auto rank_of = [&](std::int64_t matrix) { return matrix * k / 3; };
    const auto a = with_singular_values<T>(4, shape.rows, shape.columns, [&](auto matrix, auto j) {
      return j < rank_of(matrix) ? 2 - static_cast<double>(j) / k : 0;
    });
    const auto b = noise<T>(4, shape.rows, 3);
    check_decomposed(target(), {ViaSvd::pinv}, a);
    check_decomposed(target(), {ViaSvd::lstsq}, a, b);
    const auto ranks = decomposed(target(), {ViaSvd::lstsq}, a, b).ranks;
    CHECK(ranks.all([&](auto matrix, auto...) { return ranks(matrix) == rank_of(matrix); }));
  }
}

TEST_EVERY_SCALAR(
    "svd: lstsq takes any number of right-hand sides, and sees a bad one among them") {
  for (const Extents shape : few_shapes()) {
    CAPTURE(shape);
    const int columns = target().effort(1000, 70);
    const auto a = sound<T>(2, shape);
    auto b = noise<T>(2, shape.rows, columns);
    check_decomposed(target(), {ViaSvd::lstsq}, a, b);
    b(1, 0, columns - 2) = Limits<T>::infinity();
    const Decomposed<T> found = decomposed(target(), {ViaSvd::lstsq}, a, b);
    CHECK((found.status(0) == Status::ok && found.status(1) == Status::non_finite));
    CHECK(found.select({1}).is_spoilt());
  }
}

TEST_EVERY_SCALAR("svd: rcond drops the values at or below its share of the largest") {
  for (const int n : {4, 9}) {
    const auto a = Batch<T>(1, n, n).assign([](auto, auto i, auto j) {
      return T(static_cast<Real<T>>(i == j ? std::ldexp(1, -4 * static_cast<int>(i)) : 0));
    });
    const auto rank_for = [&](double rcond) {
      return decomposed(target(), {.function = ViaSvd::lstsq, .rcond = rcond}, a, noise<T>(1, n, 1))
          .ranks(0);
    };
    CHECK(rank_for(0.003) == 3);
    CHECK(rank_for(0.005) == 2);
    CHECK(rank_for(1) == 0);
    CHECK(rank_for(1e300) == 0);
    CHECK(rank_for(0) == n);

    SvdCall<T> each{.function = ViaSvd::lstsq, .rconds{4, 1, 1}};
    each.rconds.assign([](auto b, auto...) { return std::array{0.003F, 0.1F, -1.0F, NAN}.at(b); });
    const Batch<T> four = a.select({0, 0, 0, 0});
    const Decomposed<T> found = decomposed(target(), each, four, noise<T>(4, n, 1));
    CHECK((found.ranks(0) == 3 && found.ranks(1) == 1));
    CHECK(found.status.select({2, 3}).all_are(Status::non_finite));
    each.function = ViaSvd::pinv;
    CHECK(identical(decomposed(target(), each, four).status, found.status));
  }
}

TEST_EVERY_SCALAR("svd: a ridge gives the x of the other lstsq, however large it is beside A") {
  for (const Extents shape : few_shapes()) {
    CAPTURE(shape);
    const auto a = times_two_to(sound<T>(3, shape), -Limits<T>::max_exponent / 2);
    const auto b = times_two_to(noise<T>(3, shape.rows, 2), Limits<T>::max_exponent / 4);
    SvdCall<T> asked{.function = ViaSvd::lstsq, .ridges{3, 1, 1}};
    asked.ridges(0) = Limits<T>::min();
    asked.ridges(1) = 1e6;
    asked.ridges(2) = -1;
    const Decomposed<T> found = decomposed(target(), asked, a, b);
    const Solved<T> right = solved(reference, a, b, {.ridges = asked.ridges});
    CHECK(identical(found.status, right.status));
    CHECK(difference(found.left.select({0}), right.x.select({0})) < qr_limit);
    CHECK(difference(found.real.select({0, 1}), right.residual_norms.select({0, 1})) < qr_limit);
    const auto damped = product(adjoint(a), b);
    CHECK(difference(found.left.select({1}),
                     Batch(damped)
                         .assign([&](auto... at) { return damped(at...) / Real<T>{1e6}; })
                         .select({1})) < qr_limit);
    check_decomposed(target(), {.function = ViaSvd::lstsq, .ridge = 0.3}, sound<T>(3, shape), b);
  }
}

template <class T>
Batch<T> of_every_rank(int n) {
  auto a = noise<T>(target().effort(24, 6), n, n);
  // Full rank, points in a plane, a dead column, and signed permutations with a zero.
  a.assign([&](auto b, auto i, auto j) {
    if (b % 4 == 3) return (i + b) % n == j && i > 0 ? std::copysign(T{1}, a(b, i, j)) : 0;
    return (b % 4 == 1 && i == b % n) || (b % 4 == 2 && j == b % n) ? 0 : a(b, i, j);
  });
  // Two dead sensors, whose zeros keep the signs of what was masked.
  for (int k = 0; k < n; ++k) {
    for (const int dead : {0, n / 2}) a(4, k, dead) = a(4, dead, k) = k == 0 ? -T{0} : T{0};
  }
  return a;
}

TEST_CASE_TEMPLATE("svd: the nearest rotation has a determinant of 1, at any rank", T, float,
                   double) {
  for (const int n : target().effort<std::vector<int>>({1, 2, 3, 6, 9, 12, 17, 35}, {3, 9})) {
    CAPTURE(n);
    const Batch<T> a = of_every_rank<T>(n);
    const Decomposed<T> found = decomposed(target(), {ViaSvd::rotation}, a);
    const Batch<T> values = decomposed(reference, {ViaSvd::svdvals}, a).real;
    const Batch<T> of_u = answer(reference, {Square::det}, found.left).x;
    const Batch<T> signs = answer(reference, {Square::slogdet}, a).x;
    for (std::int64_t matrix = 0; matrix < a.count(); ++matrix) {
      CAPTURE(matrix);
      CHECK(polar_ratio(a, found, matrix) < svd_limit);
      CHECK(std::abs(of_u(matrix) - 1) < svd_limit * n * eps<T>);
      const Long best =
          exact(values, matrix).real().sum() - (signs(matrix) < 0 ? 2 * values(matrix, n - 1) : 0);
      CHECK(std::abs(exact(found.right, matrix).real().trace() - best) <=
            svd_limit * n * eps<T> * std::abs(best));
    }
  }
}

TEST_EVERY_SCALAR("svd: empty shapes are sound") {
  for (const Extents shape : {Extents{0, 0}, {3, 0}, {0, 3}}) {
    for_each_call<T>(shape, 2, [&](const SvdCall<T>& asked) {
      const auto a = noise<T>(2, shape.rows, shape.columns);
      check_decomposed(target(), asked, a, noise<T>(2, shape.rows, 2));
    });
  }
  const auto a = noise<T>(2, 9, 5);
  CHECK(decomposed(target(), {ViaSvd::lstsq}, a, noise<T>(2, 9, 0)).ranks.all_are(5));
  CHECK(decomposed(target(), {}, noise<T>(0, 9, 5)).status.count() == 0);
}

TEST_EVERY_SCALAR("svd: the limits are 4,096 x 256, either way round") {
  if (skips_if(target().is_light || target().machine == Machine::reference)) return;
  const bool is_wide = is_complex<T>;
  const int longest = target().machine == Machine::gpu ? 256 : 24;
  const auto a = noise<T>(1, is_wide ? longest : 4096, is_wide ? 4096 : longest);
  check_svd(a, decomposed(target(), {.largest = 12}, a));
}

TEST_SUITE_BEGIN("guest");

TEST_EVERY_SCALAR("device: svd and svdvals agree with Eigen, and flag") {
  for_each_caller([](const Target& on) {
    if (on.guest_threads == 0) return;
    for (const Extents shape :
         {Extents{1, 1}, {9, 6}, {on.guest_threads / 3 + 4, on.guest_threads / 3 + 1}}) {
      CAPTURE(shape);
      auto a = sound<T>(2, shape);
      check_decomposed(on, {ViaSvd::svd}, a);
      check_decomposed(on, {ViaSvd::svdvals}, a);
      a(1, 0, 0) = Limits<T>::infinity();
      const Decomposed<T> found = decomposed(on, {}, a).select({1});
      CHECK(found.status(0) == Status::non_finite);
      CHECK(found.is_spoilt());
    }
  });
}

TEST_SUITE_BEGIN("interface");

TEST_CASE("svd: a wrong call is refused, with its cause") {
  const auto refuses = [](const char* cause, const SvdCall<float>& asked, int m, int n) {
    CHECK_THROWS_WITH_AS(decomposed(reference, asked, noise<float>(1, m, n), noise<float>(1, m, 1)),
                         doctest::Contains(cause), Error);
  };
  refuses("its shorter side may be at most 256", {ViaSvd::svdvals}, 257, 257);
  refuses("the limits are 4096 rows and 4096 columns", {ViaSvd::svdvals}, 2, 4097);
  refuses("largest is 4, but must be from 1 to 3", {.largest = 4}, 3, 5);
  refuses("rcond is -1", {.function = ViaSvd::pinv, .rcond = -1}, 3, 5);
  refuses("rcond is nan", {.function = ViaSvd::lstsq, .rcond = NAN}, 3, 5);
  refuses("ridge is -1", {.function = ViaSvd::lstsq, .ridge = -1}, 3, 5);
  refuses("at least as many rows as columns", {ViaSvd::polar}, 3, 5);
  refuses("not square", {ViaSvd::rotation}, 5, 3);
  CHECK_THROWS_WITH_AS(decomposed(reference, {ViaSvd::rotation}, noise<Wide>(1, 3, 3)),
                       doctest::Contains("complex"), Error);
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
