// Every kernel, in as few and as short calls as will take it down each of its paths. The whole
// suite is too slow under compute-sanitizer's racecheck.
#include <algorithm>
#include <vector>

#include "covey/covey.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/hard_spectra.h"
#include "tests/support/power_calls.h"
#include "tests/support/qr_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("gpu");

/// One order in each size class, and one beyond. The block tier has no classes.
std::vector<int> orders() {
  if (target().kernel == Kernel::block) return {3, 35};
  return {3, 6, 8, 11, 15, 23, 31, 33, 64, 66, 97, 130};
}

/// The small sizes fill one warp and part of the next.
int count_for(int n) { return n <= 8 ? 35 : 1 + static_cast<int>(n <= 35); }

TEST_EVERY_SCALAR("tour: qr") {
  std::vector<Extents> shapes{{60, 9}, {200, 5}};
  for (const int n : orders()) shapes.push_back({n, std::min(n, 34)});
  for (const Extents shape : shapes) {
    CAPTURE(shape);
    const auto a = noise<T>(count_for(shape.rows), shape.rows, shape.columns);
    check_factors(a, factor(target(), a));
  }
  auto bad = noise<T>(2, 5, 5);
  bad(1, 2, 2) = Limits<T>::quiet_NaN();
  CHECK(factor_in_place(target(), bad).status(1) == Status::non_finite);
}

TEST_EVERY_SCALAR("tour: power iteration") {
  for (const int n : orders()) {
    CAPTURE(n);
    const auto a = with_clear_gap<T>(count_for(n), n);
    const PowerOptions<T> two_steps{.tolerance = eps<T>, .max_iterations = 2};
    CHECK(difference(dominant(target(), a, two_steps).vectors,
                     dominant(reference, a, two_steps).vectors) < power_limit * n);
  }
}

TEST_EVERY_SCALAR("tour: eigh") {
  for (const int n : orders()) {
    if (n > 128) continue;  // That is the block tier again.
    CAPTURE(n);
    const auto a = hermitian_part(noise<T>(count_for(n), n, n));
    check_spectrum(a, spectrum(target(), a));
    if (n > 35) continue;
    const auto b = positive_definite<T>(a.count(), n);
    check_pencil(a, b, spectrum(target(), a, {{.select = largest(2)}, b}));
  }
  auto bad = hard_spectra<T>(7);
  bad(1, 2, 2) = Limits<T>::quiet_NaN();
  CHECK(spectrum(target(), bad).status(1) == Status::non_finite);
  CHECK(spectrum(target(), bad, {.values_only = true}).status(1) == Status::non_finite);
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
