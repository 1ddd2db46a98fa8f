// The default phase of an eigenvector: its first entry within 10 dB of the largest is positive.
#include <cmath>
#include <complex>

#include "covey/covey.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/power_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR("phase: a steering vector keeps its phase from frame to frame") {
  constexpr int n = 8;
  const auto steering = Batch<T>(target().effort(40, 3), n, 1).assign([](auto, auto i, auto) {
    const Wide entry = is_complex<T> ? std::polar(1.0, 0.7 * i) : Wide(i % 3 == 1 ? -1 : 1);
    return narrow<T>(entry / std::sqrt(n));
  });
  const auto jitter = hermitian_part(noise<T>(steering.count(), n, n));
  auto a = product(steering, adjoint(steering));
  a.assign([&](auto... at) { return a(at...) + jitter(at...) / Real<T>{1000}; });
  for_each_caller([&](const Target& on) {
    CHECK(difference(spectrum(on, a, {{.select = largest(1)}}).vectors, steering) * eps<T> < 0.02);
    CHECK(difference(dominant(on, a).vectors, steering) * eps<T> < 0.02);
  });
}

TEST_EVERY_SCALAR("phase: an entry more than 10 dB below the largest is passed over") {
  // Their first entries lie 9.5 dB and 10.5 dB down.
  const auto u = Batch<T>(2, 2, 1).assign([](auto b, auto i, auto) {
    return narrow<T>(i == 1 ? -1 : std::pow(10, b == 0 ? -0.475 : -0.525));
  });
  const auto a = product(u, adjoint(u));
  for (const auto& v :
       {spectrum(target(), a, {{.select = largest(1)}}).vectors, dominant(target(), a).vectors}) {
    CHECK(std::real(v(0, 0)) > 0);
    CHECK(std::real(v(1, 1)) > 0);
  }
}

TEST_EVERY_SCALAR("phase: entries that tie for the largest do not flip a sign at any scale") {
  const auto a = Batch<T>(target().effort(33, 9), 3, 3).assign([](auto b, auto i, auto j) {
    return narrow<T>(static_cast<double>((b + 1) * (2 - std::abs(i - j))));
  });
  const Batch<T> vectors = spectrum(target(), a).vectors;
  const auto first = Batch(vectors).assign([&](auto, auto i, auto j) { return vectors(0, i, j); });
  CHECK(difference(vectors, first) < eigh_limit);
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
