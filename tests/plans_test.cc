// What the plans ask of a card that is not at hand.
#include <cstddef>
#include <cstdint>

#include "covey/covey.h"
#include "kernels/cuda/apply_plan.h"
#include "kernels/cuda/eigh_plan.h"
#include "kernels/cuda/lstsq_plan.h"
#include "kernels/cuda/power_plan.h"
#include "kernels/cuda/qr_plan.h"
#include "kernels/cuda/update_plan.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

/// Plans for a Turing card, which has the least shared memory of any, and launches nothing.
struct SmallestCard {
  Kernel allowed;
};

template <class Problem>
std::size_t scratch_bytes(const SmallestCard& on, const Problem& problem) {
  const kernels::Card card{.multiprocessors = 40, .shared_bytes = std::size_t{63} * 1024};
  std::size_t bytes = 0;
  plan(kernels::native(problem), card, on.allowed,
       [&](const auto& /*kernel*/, const kernels::Launch& launch) {
         CHECK(launch.shared_bytes <= card.shared_bytes);
         bytes = launch.workspace_bytes;
       });
  return bytes;
}

TEST_SUITE_BEGIN("interface");

TEST_EVERY_SCALAR("plans: small problems need no workspace on the smallest card") {
  constexpr std::int64_t count = 1000;
  const auto matrices = [](int m, int n) { return row_major<T>(nullptr, count, m, n); };
  const auto reals = [](int n) { return vectors<Real<T>>(nullptr, count, n); };
  const auto status = scalars<Status>(nullptr, count);
  for (const Kernel allowed : {Kernel::automatic, Kernel::block}) {
    const auto bytes = [&](int m, int n, int k) {
      return workspace_bytes(SmallestCard{allowed}, [&](const auto& on) {
        qr(on, matrices(m, n), matrices(m, m), matrices(m, n), status);
        apply_q(on, matrices(m, n), matrices(n, 1), matrices(m, k), matrices(m, k), status);
        lstsq(on, matrices(m, n), matrices(m, k), matrices(n, k), reals(k), status);
        gram_solve(on, matrices(m, n), matrices(n, k), matrices(n, k), status);
        qr_update(on, matrices(m, n), matrices(n, n), status);
        power_iteration(on, matrices(n, n), matrices(1, 1), matrices(n, 1), status);
        eigh(on, matrices(16, 16), reals(16), matrices(16, 16), status, {.b = matrices(16, 16)});
      });
    };
    for (const int k : {1, 16, 1000}) CHECK(bytes(64, 32, k) == 0);
    CHECK(bytes(256, 256, 1) > 0);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
