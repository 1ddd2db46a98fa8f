// Five well-known ways for one-block-per-matrix kernels to go wrong. The halves of the third and
// fourth that need a real launch are in gpu/errors_test.cc.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <vector>

#include "covey/covey.h"
#include "tests/support/power_calls.h"
#include "tests/support/qr_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("contract");

/// a_ij = slope * i / n has rank one, and the eigenvalue slope * (n - 1) / 2.
template <class T>
Batch<T> ramp(int n, double slope) {
  return Batch<T>(1, n, n).assign(
      [&](auto, auto i, auto) { return narrow<T>(slope * static_cast<double>(i) / n); });
}

template <class T>
void check_eigenvalue(const Batch<T>& a, double expected) {
  const Dominant<T> found = dominant(target(), a);
  check_eigenpairs(a, found);
  CHECK(std::abs(Wide(found.values(0)) / expected - 1.0) <
        power_limit * std::sqrt(a.rows()) * eps<T>);
}

TEST_EVERY_SCALAR(
    "classic fault 1: power iteration past n = 256 does not overwrite a vector in use") {
  for (const int n : {256, 257, 300, 1024}) {
    CAPTURE(n);
    check_eigenvalue(ramp<T>(n, 1), (n - 1) / 2.0);
  }
}

TEST_EVERY_SCALAR("classic fault 1: a negative dominant eigenvalue keeps its sign") {
  for (const int n : {5, 257}) check_eigenvalue(ramp<T>(n, -1), -(n - 1) / 2.0);
}

TEST_EVERY_SCALAR("classic fault 1: an eigenvector may end in zero") {
  for (const int n : {5, 257}) {
    const auto rising = ramp<T>(n, 1);
    const auto falling =
        Batch<T>(rising).assign([&](auto b, auto i, auto j) { return rising(b, n - 1 - i, j); });
    check_eigenvalue(falling, (n - 1) / 2.0);
    CHECK(dominant(target(), falling).vectors(0, n - 1) == T(0));
  }
}

TEST_CASE_TEMPLATE(
    "classic fault 2: every layer of complex data gets its own result, 200 times alike", T,
    std::complex<float>, std::complex<double>) {
  const int n = target().effort(12, 2);
  const auto a = with_clear_gap<T>(target().effort(300, 3), n);
  const PowerOptions<T> few_steps{.tolerance = 0, .max_iterations = 2};
  const Packed<T> packed = factor_in_place(target(), a);
  const Dominant<T> pairs = dominant(target(), a, few_steps);
  check_factors(a, packed.unpacked());
  check_eigenpairs(a, dominant(target(), a));
  for (int repeat = 0; repeat < 200; ++repeat) {
    const Packed<T> again = factor_in_place(target(), a);
    REQUIRE((identical(again.a, packed.a) && identical(again.tau, packed.tau)));
    REQUIRE(identical(dominant(target(), a, few_steps), pairs));
  }
}

TEST_EVERY_SCALAR("classic fault 3: 52 x 52 has more entries than a block has threads, and works") {
  const auto a = with_clear_gap<T>(2, 52);
  check_factors(a, factor(target(), a));
  check_eigenpairs(a, dominant(target(), a));
}

// Outputs and scratch memory start as garbage, so a sum that relied on a clearing would show too.
TEST_EVERY_SCALAR("classic fault 4: sums at 5 x 5 lose no term, and come in one order") {
  const auto a =
      with_clear_gap<T>(1, 5).select(std::vector<std::int64_t>(target().effort(5000, 20), 0));
  const std::vector<std::int64_t> first(a.count(), 0);
  const Factors<T> factors = factor(target(), a);
  const Dominant<T> pairs = dominant(target(), a);
  check_factors(a, factors);
  check_eigenpairs(a, pairs);
  CHECK((identical(factors.q, factors.q.select(first)) &&
         identical(factors.r, factors.r.select(first))));
  CHECK(identical(pairs, pairs.select(first)));
}

TEST_EVERY_SCALAR("classic fault 5: no size from 1 to 65 hangs, and in place equals out of place") {
  for (int n = 1; n <= 65; ++n) {
    CAPTURE(n);
    // On host threads the rows, which are what is summed over, take every size.
    const auto a = noise<T>(target().effort(3, 1), n, target().effort(n, std::min(n, 4)));
    const Packed<T> packed = factor_in_place(target(), a);
    const Factors<T> factors = factor(target(), a);
    check_factors(a, factors);
    CHECK(identical(upper_triangle(packed.a, a.columns()), factors.r));
    CHECK(identical(factor(target(), a, Form::r_only).r, factors.r));
    CHECK(difference(packed.unpacked().q, factors.q) < qr_limit);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
