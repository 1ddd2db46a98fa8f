// What the plans ask of a card that is not at hand.
#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>

#include "covey/covey.h"
#include "kernels/runtime/cuda/planning.h"
#include "tests/support/suite.h"
#include "tests/support/target.h"

namespace covey::testing {
namespace {

/// Plans for a Turing card, which has the least shared memory of any, and launches nothing.
struct SmallestCard {
  Kernel allowed;
};

template <class Problem>
std::size_t scratch_bytes(const SmallestCard& on, const Problem& problem) {
  using enum kernels::Coverage;
  std::size_t most = 0;
  for (const kernels::Coverage coverage : {small, main, all}) {
    const kernels::Card card{
        .multiprocessors = 40, .shared_bytes = std::size_t{63} * 1024, .coverage = coverage};
    const kernels::Launch launch = planned_launch(card, on.allowed, problem);
    CHECK(launch.shared_bytes <= card.shared_bytes);
    most = std::max(most, launch.workspace_bytes);
  }
  return most;
}

constexpr kernels::TuningTable older_table{8,
                                           {{4, 4, 1, 4, 64, /*max_batch=*/100}, {4, 4, 1, 2, 64}}};
constexpr kernels::TuningTable fallback_table{9, {{4, 4, 1, 1, 64}}};

/// A kernel whose launch tells which size class it has.
template <class T, class Class>
struct LaneCounter {
  detail::QrProblem<T> problem;

  bool fits() const { return problem.a.rows <= Class::rows; }
  kernels::Launch launch() const { return {1, Class::lanes}; }
};

TEST_SUITE_BEGIN("guest");

TEST_EVERY_SCALAR("plans: small problems need no workspace on the smallest card") {
  constexpr std::int64_t count = 1000;
  const auto matrices = [](int m, int n) { return row_major<T>(nullptr, count, m, n); };
  const auto reals = [](int n) { return vectors<Real<T>>(nullptr, count, n); };
  const auto complexes = [](int m, int n) {
    return row_major<std::complex<Real<T>>>(nullptr, count, m, n);
  };
  const auto status = scalars<Status>(nullptr, count);
  for (const Kernel allowed : {Kernel::automatic, Kernel::block}) {
    const auto bytes = [&](int m, int n, int k) {
      return workspace_bytes(SmallestCard{allowed}, [&](const auto& on) {
        qr(on, matrices(m, n), matrices(m, m), matrices(m, n), status);
        apply_q(on, matrices(m, n), matrices(n, 1), matrices(m, k), matrices(m, k), status);
        lstsq(on, matrices(m, n), matrices(m, k), matrices(n, k), reals(k), status);
        gram_solve(on, matrices(m, n), matrices(n, k), matrices(n, k), status);
        qr_update(on, matrices(m, n), matrices(n, n), status);
        solve(on, matrices(n, n), matrices(n, k), matrices(n, k), status);
        inv(on, matrices(n, n), matrices(n, n), status, {Assume::positive_definite});
        cholesky(on, matrices(n, n), matrices(n, n), status);
        cholesky_solve(on, matrices(n, n), matrices(n, k), matrices(n, k), status);
        solve_triangular(on, matrices(n, n), matrices(n, k), matrices(n, k), status);
        det(on, matrices(n, n), matrices(1, 1), status);
        slogdet(on, matrices(n, n), matrices(1, 1), reals(1), status);
        svd(on, matrices(32, 16), matrices(32, 32), reals(16), matrices(16, 16), status);
        svdvals(on, matrices(m, n), reals(std::min(m, n)), status);
        pinv(on, matrices(32, 16), matrices(16, 32), status);
        polar(on, matrices(32, 16), matrices(32, 16), matrices(16, 16), status);
        eig(on, matrices(n, n), complexes(n, 1), complexes(n, n), status);
        eigvals(on, matrices(n, n), complexes(n, 1), status);
        power_iteration(on, matrices(n, n), matrices(1, 1), matrices(n, 1), status);
        eigh(on, matrices(16, 16), reals(16), matrices(16, 16), status, {.b = matrices(16, 16)});
      });
    };
    for (const int k : {1, 16, 1000}) CHECK(bytes(64, 32, k) == 0);
    CHECK(bytes(256, 256, 1) > 0);
    // An empty batch has no blocks to share its right-hand sides out to.
    CHECK(workspace_bytes(SmallestCard{allowed}, [&](const auto& on) {
            const auto sides = matrices(4, 5000).slice(0, 0);
            solve(on, matrices(4, 4).slice(0, 0), sides, sides, status.slice(0, 0));
          }) == 0);
    // The widest sweeps, whose shared memory is what is checked.
    workspace_bytes(SmallestCard{allowed}, [&](const auto& on) {
      qr_in_place(on, matrices(5000, 256), matrices(256, 1), status);
    });
  }
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("interface");

TEST_CASE("plans: a size class is chosen by the card's generation and the batch") {
  const auto lanes_for = [](int generation, std::int64_t batch, int n) {
    detail::QrProblem<float> problem{};
    problem.a = row_major<float>(nullptr, batch, n, n);
    problem.status.batch = batch;
    int lanes = 0;
    kernels::try_register_tier<LaneCounter, older_table, fallback_table>(
        problem, {.multiprocessors = 1, .shared_bytes = 1, .generation = generation},
        [&](const auto& /*kernel*/, const kernels::Launch& launch) { lanes = launch.threads; });
    return lanes;
  };
  CHECK(lanes_for(8, 100, 4) == 4);
  CHECK(lanes_for(8, 101, 4) == 2);
  CHECK(lanes_for(8, 100, 5) == 0);
  CHECK(lanes_for(9, 100, 4) == 1);
  CHECK(lanes_for(12, 100, 4) == 1);
}

TEST_CASE("plans: a size class that the card's code lacks gives way to the next") {
  using enum kernels::Coverage;
  // A class for small batches is only in the code that has them all.
  const auto lanes_for = [](kernels::Coverage coverage) {
    detail::QrProblem<float> problem{};
    problem.a = row_major<float>(nullptr, 1, 4, 4);
    int lanes = 0;
    kernels::try_register_tier<LaneCounter, older_table>(
        problem, {.multiprocessors = 1, .shared_bytes = 1, .coverage = coverage},
        [&](const auto& /*kernel*/, const kernels::Launch& launch) { lanes = launch.threads; });
    return lanes;
  };
  CHECK(lanes_for(all) == 4);
  CHECK(lanes_for(main) == 2);
  CHECK(lanes_for(small) == 2);
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
