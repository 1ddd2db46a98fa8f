// What holds of every function of covey/solve.h.
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "tests/support/square_calls.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

/// They fill each size class, or just pass one. Host threads get one form at each.
std::vector<int> orders() {
  if (target().machine == Machine::gpu)
    return {1,  2,  3,  4,  5,  6,  7,  8,  9,  12,  13,  16,  17,  24, 25,
            32, 33, 48, 49, 64, 65, 80, 96, 97, 112, 113, 128, 129, 256};
  if (target().machine == Machine::reference) return {1, 4, 17};
  if (target().machine == Machine::host_threads) return {1, 4, 7, 11, 16, 21, 34};
  return target().effort<std::vector<int>>({1, 2, 3, 5, 8, 16, 17, 33, 70, 130}, {1, 3, 9, 37});
}

int count_for(int n) {
  if (target().machine == Machine::host_threads) return n <= 8 ? 3 : 1;
  if (n <= 17) return 35;
  return n <= 49 ? 3 : 1;
}

/// Calls `test(asked)` for every call, or on host threads for one in three, which differ by `turn`.
template <class T, class Test>
void for_each_call(int turn, const Test& test) {
  for (const SquareCall<T>& asked : every_square_call<T>()) {
    CAPTURE(asked);
    if (target().machine != Machine::host_threads || ++turn % 3 == 0) test(asked);
  }
}

/// `a`, with each matrix's own loading added to its diagonal.
template <class T>
Batch<T> loaded_by_hand(const SquareCall<T>& asked, const Batch<T>& a) {
  return Batch(a).assign([&](auto m, auto i, auto j) {
    if (i != j) return a(m, i, j);
    const auto diagonal = [&](std::int64_t k) {
      return asked.is_hermitian() ? T(std::real(a(m, k, k))) : a(m, k, k);
    };
    Real<T> sum = 0;
    for (std::int64_t k = 0; k < a.rows(); ++k) sum += std::abs(diagonal(k));
    return diagonal(i) + asked.loadings(m) * sum / static_cast<Real<T>>(a.rows());
  });
}

TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR(
    "square: each call agrees with Eigen at every size, and reads only its triangle") {
  int turn = 0;
  for (const int n : orders()) {
    CAPTURE(n);
    for_each_call<T>(++turn, [&](const SquareCall<T>& asked) {
      // The reference is slow, and the upper triangle takes no other path at this size.
      if (n > 65 &&
          (asked.triangle == Triangle::upper) != (asked.function == Square::solve_triangular))
        return;
      const Batch<T> a = sound_for(asked, count_for(n), n);
      check_answer(target(), asked, a, noise<T>(a.count(), n, 1));
      if (asked.has_b()) check_answer(target(), asked, a, noise<T>(a.count(), n, n <= 8 ? 5 : 35));
    });
  }
}

TEST_EVERY_SCALAR("square: any layout gives the same bits, and so does any place in the batch") {
  for (const int n : {3, 10}) {
    for_each_call<T>(n, [&](SquareCall<T> asked) {
      const Batch<T> a = sound_for(asked, target().effort(37, 5), n);
      const auto b = noise<T>(a.count(), n, n == 3 ? 1 : 3);
      const Solved<T> plain = answer(target(), asked, a, b);
      for (const Layout layout : target().effort<std::vector<Layout>>(
               {every_layout.begin(), every_layout.end()}, {Layout::reversed})) {
        asked.layout = layout;
        CHECK(identical(answer(target(), asked, a.in(layout), b.in(layout)), plain));
      }
      std::vector<std::int64_t> rolled(a.count());
      for (std::int64_t k = 0; k < a.count(); ++k) rolled[k] = (k + 2) % a.count();
      CHECK(identical(answer(target(), asked, a.select(rolled), b.select(rolled)),
                      plain.select(rolled)));
    });
  }
}

TEST_EVERY_SCALAR("square: many right-hand sides may lie one way, and the solutions another") {
  for_each_call<T>(0, [&](const SquareCall<T>& asked) {
    if (!asked.has_b()) return;
    const Batch<T> a = sound_for(asked, 2, 10);
    const auto b = noise<T>(2, 10, 70);
    CHECK(identical(answer(target(), asked, a, b.in(Layout::row_major)),
                    answer(target(), asked, a, b)));
  });
}

TEST_EVERY_SCALAR("square: a bad matrix is flagged as what it is, and harms no other") {
  for (const int n : {3, 9}) {
    for_each_call<T>(n / 3, [&](const SquareCall<T>& asked) {
      const Batch<T> clean = sound_for(asked, 7, n);
      auto a = clean;
      auto b = noise<T>(7, n, n == 3 ? 1 : 3);
      const Solved<T> unharmed = answer(target(), asked, clean, b);
      const bool is_lower = asked.triangle == Triangle::lower;
      a(0, is_lower ? n - 1 : 0, is_lower ? 0 : n - 1) = Limits<T>::quiet_NaN();
      a(1, n - 1, n - 1) = Limits<T>::infinity();
      a(2, is_lower ? 1 : 0, is_lower ? 0 : 1) = -Limits<T>::infinity();
      for (int k = 0; k < n; ++k) a(3, 1, k) = a(3, k, 1) = 0;
      b(4, 1, b.columns() - 1) = Limits<T>::quiet_NaN();
      const Solved<T> found = answer(target(), asked, a, b);
      CHECK(found.status.select({0, 1, 2}).all_are(Status::non_finite));
      CHECK(all_nan(found.x.select({0, 1, 2})));
      CHECK(all_nan(found.residual_norms.select({0, 1, 2})));
      CHECK(found.status(4) == (asked.has_b() ? Status::non_finite : Status::ok));
      CHECK(all_nan(found.x.select({4})) == asked.has_b());
      CHECK(identical(found.select({5, 6}), unharmed.select({5, 6})));
      if (asked.is_determinant()) return;
      CHECK(found.status(3) ==
            (asked.is_hermitian() ? Status::not_positive_definite : Status::rank_deficient));
      CHECK(all_nan(found.x.select({3})));
    });
  }
}

TEST_EVERY_SCALAR("square: results are right at both ends of the range, or flagged as overflow") {
  constexpr int top = Limits<T>::max_exponent - 2;
  constexpr int subnormal = Limits<T>::min_exponent - 8;
  int turn = 0;
  for (const int exponent : {top, subnormal}) {
    CAPTURE(exponent);
    for_each_call<T>(++turn, [&](const SquareCall<T>& asked) {
      const auto a = times_two_to(sound_for(asked, 2, 5), exponent);
      const auto b = times_two_to(noise<T>(2, 5, turn), exponent);
      const bool overflows = exponent == top ? asked.function == Square::det
                                             : asked.function == Square::inv ||
                                                   asked.function == Square::cholesky_solve;
      if (!overflows) return check_answer(target(), asked, a, b);
      const Solved<T> found = answer(target(), asked, a, b);
      CHECK(found.status.all_are(Status::overflow));
      CHECK(all_nan(found.x));
    });
  }
}

TEST_EVERY_SCALAR("square: an extreme scale is mended where a matrix has several warps") {
  constexpr int top = Limits<T>::max_exponent - 2;
  constexpr int n = 49;
  for_each_call<T>(sizeof(T) / 8, [&](const SquareCall<T>& asked) {
    if (asked.function == Square::det || asked.function == Square::inv ||
        asked.function == Square::cholesky_solve)
      return;
    check_answer(target(), asked, times_two_to(sound_for(asked, 1, n), top),
                 times_two_to(noise<T>(1, n, 2), top));
  });
}

TEST_EVERY_SCALAR("square: a large matrix takes a few right-hand sides, and flags a bad one") {
  // A warp takes each on the GPU, and the CPU's block reflectors leave five single ones.
  const int n = target().machine == Machine::gpu ? 80 : 101;
  if (skips_if(target().machine == Machine::host_threads || target().machine == Machine::reference))
    return;
  for_each_call<T>(0, [&](const SquareCall<T>& asked) {
    if (!asked.has_b()) return;
    const Batch<T> a = sound_for(asked, 1, n);
    for (const int columns : target().effort<std::vector<int>>({2, 5, 8, 9}, {5})) {
      auto b = noise<T>(1, n, columns);
      check_answer(target(), asked, a, b);
      b(0, n / 2, columns - 1) = Limits<T>::quiet_NaN();
      const Solved<T> found = answer(target(), asked, a, b);
      CHECK(found.status.all_are(Status::non_finite));
      CHECK(all_nan(found.x));
    }
  });
}

TEST_EVERY_SCALAR("square: a result may overwrite its input") {
  for (const int n : {4, 11}) {
    for_each_call<T>(n, [&](const SquareCall<T>& asked) {
      if (asked.is_determinant()) return;
      auto a = sound_for(asked, 3, n);
      a(1, 2, 2) = Limits<T>::quiet_NaN();
      auto b = noise<T>(3, n, n == 4 ? 1 : 19);
      const Solved<T> apart = answer(target(), asked, a, b);
      Batch<Status> status(3, 1, 1);
      const auto call = [&](auto matrices, auto sides, auto statuses) {
        call_square(target(), asked, matrices, sides, {}, asked.has_b() ? sides : matrices, {},
                    statuses);
      };
      with_views(target(), call, a, b, status);
      CHECK(identical(asked.has_b() ? b : a, apart.x));
      CHECK(identical(status, apart.status));
    });
  }
}

TEST_EVERY_SCALAR("square: empty shapes are sound, and an empty matrix has a determinant of 1") {
  for_each_call<T>(0, [&](const SquareCall<T>& asked) {
    const Solved<T> found = answer(target(), asked, Batch<T>(2, 0, 0), Batch<T>(2, 0, 3));
    CHECK(found.status.all_are(Status::ok));
    CHECK(found.x.all_are(1));
    CHECK(found.residual_norms.all_are(0));
    auto a = sound_for(asked, 2, 3);
    a(1, asked.triangle == Triangle::lower ? 1 : 0, asked.triangle == Triangle::lower ? 0 : 1) =
        Limits<T>::quiet_NaN();
    const Solved<T> with_no_b = answer(target(), asked, a, Batch<T>(2, 3, 0));
    CHECK(with_no_b.status(0) == Status::ok);
    CHECK(with_no_b.status(1) == Status::non_finite);
  });
}

TEST_EVERY_SCALAR(
    "square: very many right-hand sides are solved, and one of them flags its matrix") {
  for_each_call<T>(1, [&](const SquareCall<T>& asked) {
    if (!asked.has_b() || (target().is_light && asked.triangle == Triangle::upper)) return;
    for (const int n :
         target().machine == Machine::gpu ? std::vector{3, 20, 130} : std::vector{3}) {
      auto a = sound_for(asked, n < 100 ? 4 : 1, n);
      auto b = noise<T>(a.count(), n, 1030);
      check_answer(target(), asked, a.select({0}), b.select({0}));
      if (n > 100) continue;
      for (int k = 0; k < n; ++k) a(1, 1, k) = a(1, k, 1) = 0;
      b(2, n - 1, 700) = Limits<T>::infinity();
      a(3, 0, 0) = Limits<T>::quiet_NaN();
      const Solved<T> found = answer(target(), asked, a, b);
      CHECK(identical(found.status, answer(reference, asked, a, b).status));
      CHECK(all_nan(found.x.select({1, 2, 3})));
    }
  });
}

TEST_EVERY_SCALAR("square: in a batch that shares its matrix, each b has its own status") {
  for_each_call<T>(2, [&](const SquareCall<T>& asked) {
    if (!asked.has_b() || (target().is_light && asked.triangle == Triangle::upper)) return;
    const auto a = sound_for(asked, 1, 3);
    auto b = noise<T>(1030, 3, 1);
    b(700, 1) = Limits<T>::quiet_NaN();
    Batch<T> x(b.count(), 3, 1);
    Batch<Status> status(b.count(), 1, 1);
    const auto call = [&](View<const T> one, auto sides, auto solutions, auto statuses) {
      one.batch = sides.batch;
      one.batch_stride = 0;
      call_square(target(), asked, one, sides, {}, solutions, {}, statuses);
    };
    with_views(target(), call, a, std::as_const(b), x, status);
    const Solved<T> apart = answer(reference, asked, a.select(std::vector<std::int64_t>(1030)), b);
    CHECK(identical(status, apart.status));
    CHECK(all_nan(x.select({700})));
    CHECK(difference(x.select({0, 699, 701, 1029}), apart.x.select({0, 699, 701, 1029})) <
          qr_limit);
  });
}

TEST_EVERY_SCALAR("square: loading adds a share of the diagonal's mean magnitude") {
  for_each_call<T>(0, [&](SquareCall<T> asked) {
    if (asked.is_determinant() || asked.is_given_factor()) return;
    for (const int n : {3, 10}) {
      // A dead sensor, and a diagonal entry whose sign would lower the trace.
      auto a = sound_for(asked, 4, n);
      for (std::int64_t m = 0; m < 4; ++m) {
        for (int k = 0; k < n; ++k) a(m, 1, k) = a(m, k, 1) = 0;
        a(m, 0, 0) = -0.125;
      }
      const auto b = noise<T>(4, n, n == 3 ? 1 : 2);
      asked.loading = 0;
      asked.loadings = Batch<Real<T>>(4, 1, 1).assign([](auto m, auto, auto) { return 4 + m; });
      const auto loaded = loaded_by_hand(asked, a);
      SquareCall<T> plain = asked;
      plain.loadings = {0, 0, 0};
      const Solved<T> found = answer(target(), asked, a, b);
      CHECK(difference(found.x, answer(reference, plain, loaded, b).x) < qr_limit);
      plain.loading = 4;
      CHECK(identical(answer(target(), plain, a, b).select({0}), found.select({0})));
      // The load itself is beyond the range.
      constexpr int top = Limits<T>::max_exponent - 1;
      plain.loading = 16;
      if (asked.function != Square::inv)
        check_answer(target(), plain, times_two_to(a, top), times_two_to(b, top));

      asked.loadings(1) = -1;
      asked.loadings(2) = Limits<T>::quiet_NaN();
      const Solved<T> flagged = answer(target(), asked, a, b);
      CHECK(flagged.status.select({1, 2}).all_are(Status::non_finite));
      CHECK(identical(flagged.select({0, 3}), found.select({0, 3})));
    }
  });
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("guest");

TEST_EVERY_SCALAR("device: Cholesky and the solves with a triangle agree with Eigen, and flag") {
  for_each_caller([](const Target& on) {
    if (on.guest_threads == 0) return;
    for (SquareCall<T> asked : every_square_call<T>()) {
      if (asked.function != Square::cholesky && !asked.is_given_factor()) continue;
      CAPTURE(asked);
      if (asked.function == Square::cholesky && asked.triangle == Triangle::upper)
        asked.loading = 0.5;
      for (const int n : on.effort<std::vector<int>>({1, 7, 32, 40}, {7})) {
        if (n <= on.guest_threads || asked.has_b())
          check_answer(on, asked, sound_for(asked, 2, n), noise<T>(2, n, 1 + n / 2));
      }
      auto a = times_two_to(sound_for(asked, 3, 5), Limits<T>::max_exponent - 2);
      const auto b = times_two_to(noise<T>(3, 5, 2), Limits<T>::max_exponent - 2);
      a(1, 2, 2) = 0;
      a(2, 1, 3) = a(2, 3, 1) = Limits<T>::infinity();
      asked.loading = 0;
      const Solved<T> found = answer(on, asked, a, b);
      const Solved<T> exact = answer(reference, asked, a, b);
      CHECK(identical(found.status, exact.status));
      CHECK(difference(found.x.select({0}), exact.x.select({0})) < qr_limit);
      CHECK(all_nan(found.x.select({1, 2})));
    }
  });
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("interface");

TEST_CASE("square: a wrong call is refused, with its cause") {
  const auto a = noise<float>(2, 3, 3);
  const auto loadings = noise<float>(2, 1, 1);
  Batch<float> x(2, 3, 2);
  Batch<Status> status(2, 1, 1);
  const auto call = [&](const Batch<float>& matrices, int rows,
                        const SolveOptions<float>& options) {
    solve(Cpu{}, matrices.view(), noise<float>(2, rows, 2).view(), x.view(), status.view(),
          options);
  };
  using doctest::Contains;
  CHECK_THROWS_WITH(call(noise<float>(2, 3, 2), 3, {}), Contains("a is 3 x 2, but must be square"));
  CHECK_THROWS_WITH(call(a, 4, {}), Contains("b is 4 x 2, but must be 3 x 2"));
  CHECK_THROWS_WITH(call(noise<float>(2, 257, 257), 3, {}), Contains("the limits are 256"));
  CHECK_THROWS_WITH(call(a, 3, {.loading = -1}), Contains("loading is -1"));
  CHECK_THROWS_WITH(call(a, 3, {.loading = 1, .loadings = loadings.view()}),
                    Contains("loading is given both"));
  CHECK(x.untouched());
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
