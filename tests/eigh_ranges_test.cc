// The GPU's eigensolvers for the two ends of its range: a thread for each small matrix of a batch
// that fills the card, and blocks for matrices that outgrow shared memory.
#include <cmath>
#include <vector>

#include "covey/covey.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/graded.h"
#include "tests/support/hard_spectra.h"
#include "tests/support/repeated.h"

namespace covey::testing {
namespace {

template <class T>
Spectrum<T> period_of_spectrum(const Spectrum<T>& found, const Batch<T>& few) {
  return {period_of(found.values, few), period_of(found.vectors, few),
          period_of(found.status, few)};
}

template <class T>
Spectrum<T> spectrum_in_full_batch(const Batch<T>& few, const EighOptions<T>& options = {}) {
  const int count = target().machine == Machine::gpu ? 17'001 : 257;
  return period_of_spectrum(spectrum(target(), repeated(few, count), {options}), few);
}

TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR("eigh: a full batch of orders 5 to 8 is right on hard and graded spectra") {
  if (skips_if(!chooses_gpu_kernels())) return;
  for (const int n : target().effort<std::vector<int>>({5, 6, 7, 8}, {is_complex<T> ? 7 : 5, 6})) {
    CAPTURE(n);
    const auto hard = hard_spectra<T>(n);
    const Spectrum<T> found = spectrum_in_full_batch(hard);
    check_spectrum(hard, found);
    CHECK(difference(found.values, spectrum(reference, hard).values) < eigh_limit);
    if (target().is_light) continue;
    check_spectrum(hard, spectrum_in_full_batch(hard, {.select = largest(2)}));

    auto graded = with_gains(correlated<T>(3, n), 7);
    const auto expected = spectrum(reference, graded).values;
    graded(2, n - 1, 0) = Limits<T>::quiet_NaN();
    const Spectrum<T> digits = spectrum_in_full_batch(graded);
    CHECK(digits.values.all([&](auto b, auto k, auto) {
      return b == 2 || std::abs(digits.values(b, k) / expected(b, k) - 1) < 1000 * eps<T>;
    }));
    CHECK((digits.status(2) == Status::non_finite && all_nan(digits.vectors.select({2}))));
  }
}

TEST_EVERY_SCALAR("eigh: a matrix that outgrows shared memory is right") {
  if (skips_if(!chooses_gpu_kernels() || (target().is_light && is_complex<T>))) return;
  const int least = sizeof(T) == sizeof(float) ? 170 : 130;
  for (const int n : target().effort<std::vector<int>>({113, 128, least, 192, 193, 255}, {least})) {
    CAPTURE(n);
    const auto a = target().is_light ? hermitian_part(noise<T>(1, n, n)) : hard_spectra<T>(n);
    check_spectrum(a, spectrum(target(), a, {.layout = Layout::row_major}));
    if (!target().is_light) check_spectrum(a, spectrum(target(), a, {{.select = smallest(3)}}));
  }
}

TEST_EVERY_SCALAR("eigh: a large matrix is not harmed by those that its block took before") {
  if (skips_if(!chooses_gpu_kernels() || target().is_light)) return;
  constexpr int n = 241;
  auto few = hermitian_part(noise<T>(5, n, n));
  const auto graded = with_gains(correlated<T>(1, n), 7);
  few.assign([&](auto b, auto i, auto j) { return b == 1 ? graded(0, i, j) : few(b, i, j); });
  few(3, n - 1, 0) = Limits<T>::quiet_NaN();
  const Spectrum<T> first = period_of_spectrum(spectrum(target(), repeated(few, 140)), few);
  check_spectrum(few.select({0, 1, 2, 4}), first.select({0, 1, 2, 4}));
  CHECK((first.status(3) == Status::non_finite && all_nan(first.vectors.select({3}))));
  CHECK(identical(spectrum(target(), few, {.values_only = true}).values, first.values));
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
