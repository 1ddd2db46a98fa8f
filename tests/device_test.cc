// <covey/device.cuh>, from the kernel in tests/support/guest_kernel.h.
#include <cmath>
#include <vector>

#include "covey/covey.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/fixtures.h"
#include "tests/support/power_calls.h"
#include "tests/support/qr_calls.h"
#include "tests/support/solver_calls.h"
#include "tests/support/suite.h"
#include "tests/support/target.h"

namespace covey::testing {
namespace {

/// Calls `test(target)` with a warp, and with blocks.
template <class Test>
void with_each_group(const Test& test) {
  for (const int threads : target().effort<std::vector<int>>({32, 64, 96, 256}, {32, 96})) {
    CAPTURE(threads);
    Target on = target();
    on.guest_threads = threads;
    test(on);
  }
}

std::vector<int> orders() {
  return target().effort<std::vector<int>>({1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 40},
                                           {1, 2, 9});
}

int count() { return target().effort(5, 1); }

void check_sound(const Comparison& found, int flagged = 0) {
  CHECK(found.residual.ratio < qr_limit);
  CHECK(found.disagreement.ratio < qr_limit);
  CHECK(found.flagged == flagged);
}

TEST_SUITE_BEGIN("guest");

TEST_EVERY_SCALAR("device: QR, tall and wide, agrees with Eigen") {
  with_each_group([](const Target& on) {
    for (const int n : orders()) {
      CAPTURE(n);
      check_sound(compare_qr(on, noise<T>(count(), n + 3, n).view()));
      check_sound(compare_qr(on, noise<T>(count(), n, n + 2).view()));
    }
    check_sound(compare_qr(on, noise<T>(count(), 300, 3).view()));
    const auto a = noise<T>(count(), 6, 2);
    check_factors(a, factor(on, a, Form::complete));
  });
}

TEST_EVERY_SCALAR("device: least squares agrees with Eigen, for one right-hand side or many") {
  with_each_group([](const Target& on) {
    const auto check = [&](int m, int n, int k) {
      CAPTURE(m);
      CAPTURE(n);
      check_sound(compare_lstsq(on, well_conditioned<T>(count(), m, n).view(),
                                noise<T>(count(), m, k).view()));
    };
    for (const int n : orders()) {
      check(n, n, 1);
      check(n + 5, n, 3);
    }
    check(4, 2, 100);
    check(300, 3, 2);
  });
}

TEST_EVERY_SCALAR("device: power iteration agrees with Eigen, and takes its options") {
  with_each_group([](const Target& on) {
    for (const int n : orders()) {
      CAPTURE(n);
      check_sound(compare_power_iteration(on, with_clear_gap<T>(count(), n, -2).view()));
    }
    const auto a = with_clear_gap<T>(count(), 5);
    const auto start = noise<T>(count(), 5, 1);
    const PowerOptions<T> options{
        .tolerance = 0, .max_iterations = 2, .shift = -1, .phase_reference = 3};
    const Dominant<T> found = dominant(on, a, options, start);
    const Dominant<T> expected = dominant(reference, a, options, start);
    CHECK(found.iterations.all_are(2));
    CHECK(difference(found.vectors, expected.vectors) < 10 * power_limit);
    CHECK(difference(found.residual_norms, expected.residual_norms) < 10 * power_limit);
    CHECK(dominant(on, a, {.max_iterations = 1}).status.all_are(Status::not_converged));
  });
}

TEST_EVERY_SCALAR("device: eigh agrees with Eigen on either triangle, and selects") {
  with_each_group([](const Target& on) {
    for (const int n : orders()) {
      if (n > on.guest_threads) continue;
      CAPTURE(n);
      const auto triangle = n % 2 == 0 ? Triangle::lower : Triangle::upper;
      check_sound(compare_eigh(on, noise<T>(count(), n, n).view(), triangle));
    }
    const int n = target().effort(24, 16);
    const auto a = noise<T>(count(), n, n);
    for (const Selection select : {largest(2), smallest(5)}) {
      const EighOptions<T> options{.select = select, .phase_reference = 1};
      const Spectrum<T> found = spectrum(on, a, {options});
      const auto expected = spectrum(reference, a, {options}).values;
      CHECK(eigh_residual(a.view(), found.values.view(), found.vectors.view()).ratio < eigh_limit);
      CHECK(difference(found.values, expected) < eigh_limit * n);
      CHECK(found.vectors.all([&](auto b, auto, auto j) {
        return found.vectors(b, 1, j) == T(std::abs(found.vectors(b, 1, j)));
      }));
      const auto alone = spectrum(on, a, {.options = options, .values_only = true}).values;
      CHECK(difference(alone, expected) < eigh_limit * n);
    }
  });
}

TEST_EVERY_SCALAR("device: a bad matrix is flagged for every thread, and a tiny one is solved") {
  auto a = with_clear_gap<T>(2, 4);
  a.assign([&](auto... at) { return a(at...) * std::sqrt(Limits<T>::min()) / Real<T>{1024}; });
  a(0, 3, 1) = Limits<T>::infinity();
  const auto b = noise<T>(2, 4, 2);
  auto dependent = a;
  for (int i = 0; i < 4; ++i) dependent(1, i, 2) = dependent(1, i, 0);

  with_each_group([&](const Target& on) {
    check_sound(compare_qr(on, a.view()), 1);
    check_sound(compare_lstsq(on, a.view(), b.view()), 1);
    check_sound(compare_power_iteration(on, a.view()), 1);
    check_sound(compare_eigh(on, a.view()), 1);
    CHECK(all_nan(factor(on, a).q.select({0})));
    CHECK(all_nan(spectrum(on, a).vectors.select({0})));
    const Solved<T> found = solved(on, dependent, b);
    CHECK((found.status(0) == Status::non_finite && found.status(1) == Status::rank_deficient));
    CHECK((all_nan(found.x) && all_nan(found.residual_norms)));
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
