// The plans for cards with less shared memory, run on this one.
#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "covey/covey.h"
#include "tests/support/eig_calls.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/power_calls.h"
#include "tests/support/solver_calls.h"
#include "tests/support/square_calls.h"
#include "tests/support/svd_calls.h"

namespace covey::testing {
namespace {

/// `solve(target)` must give with each cap what it gives without, which the other tests check.
template <class Solve>
void check_every_cap(const char* operation, const Solve& solve) {
  CAPTURE(operation);
  const auto expected = solve(target());
  for (const std::size_t kibibytes : {48, 64, 99}) {
    CAPTURE(kibibytes);
    Target capped = target();
    capped.shared_bytes = (kibibytes - 1) * 1024;  // The rest is for static shared memory.
    CHECK(difference(solve(capped), expected) < qr_limit * std::max<double>(expected.rows(), 4));
  }
}

TEST_SUITE_BEGIN("gpu");

TEST_EVERY_SCALAR("smaller cards: every order works with 48, 64 and 99 KiB of shared memory") {
  // The automatic choice falls back on the other tiers itself.
  if (skips_if(target().kernel != Kernel::automatic)) return;
  for (int n = 1; n <= detail::max_columns; ++n) {
    CAPTURE(n);
    const int m = n % 16 == 1 ? std::clamp<int>(65'536 / n, n, detail::max_rows) : n;
    const auto a = well_conditioned<T>(1, m, n);
    const auto b = noise<T>(1, m, 1 + n % 2);
    const auto sides = noise<T>(1, n, 1 + n % 2);
    const Packed<T> packed = factor_in_place(target(), a);
    // Its eigenvalues lie far apart, which makes its vectors firm.
    auto spread = noise<T>(1, n, n);
    spread.assign(
        [&](auto, auto i, auto j) { return i == j ? T(i + 1) : spread(0, i, j) / T(n + 8); });

    check_every_cap("qr", [&](const Target& on) { return factor(on, a).q; });
    check_every_cap("apply_q", [&](const Target& on) { return times_q(on, packed, b, true).x; });
    check_every_cap("lstsq", [&](const Target& on) { return solved(on, a, b).x; });
    check_every_cap("qr_update", [&](const Target& on) { return updated(on, spread, a).x; });
    check_every_cap("eigh", [&](const Target& on) { return spectrum(on, spread).vectors; });
    for (const bool is_definite : {false, true}) {
      check_every_cap("solve", [&](const Target& on) {
        return answer(on, {.is_definite = is_definite}, spread, sides).x;
      });
    }
    check_every_cap("power_iteration", [&](const Target& on) {
      return dominant(on, spread, {.tolerance = 0, .max_iterations = 3}).vectors;
    });
  }
}

TEST_EVERY_SCALAR("smaller cards: the SVD works with 48, 64 and 99 KiB of shared memory") {
  if (skips_if(target().kernel != Kernel::automatic)) return;
  for (const Extents shape : {Extents{6, 6}, {32, 32}, {256, 16}, {48, 48}, {64, 64}, {100, 90}}) {
    CAPTURE(shape);
    const auto a = well_conditioned<T>(2, shape.rows, shape.columns);
    check_every_cap("pinv",
                    [&](const Target& on) { return decomposed(on, {ViaSvd::pinv}, a).left; });
  }
}

TEST_EVERY_SCALAR("smaller cards: eig works with 48, 64 and 99 KiB of shared memory") {
  if (skips_if(target().kernel != Kernel::automatic)) return;
  for (const int n : {8, 16, 32, 48, 64, 100}) {
    CAPTURE(n);
    const auto a = with_clear_gap<T>(2, n);
    check_every_cap("eig", [&](const Target& on) {
      const Eigensystem<T> found = eigensystem(on, a);
      check_eigensystem(a, found);
      return Batch<ComplexOf<T>>(a.count(), n, 1).assign(found.vectors);
    });
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
