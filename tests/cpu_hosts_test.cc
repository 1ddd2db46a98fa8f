// Calls on the host as guests in somebody else's program: its floating-point modes, its one
// workspace, and its wish to stop.
#include <array>
#include <cfenv>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "lib/call/checkpoint.h"
#include "tests/support/fixtures.h"
#include "tests/support/hard_spectra.h"
#include "tests/support/suite.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace covey::testing {
namespace {

/// Every operation, on a sound matrix, a subnormal one, one of zeros and one with NaN, in turn.
class Frame {
 public:
  Frame(int count, int n)
      : a_(positive_definite<float>(count, n)),
        results_(count, n, 9 * n + 8),
        status_(count, 1, 1) {
    a_.assign([&](auto b, auto i, auto j) {
      return a_(b, i, j) * std::array{1.0F, 1e-40F, 0.0F, Limits<float>::quiet_NaN()}.at(b % 4);
    });
    results_.assign([](auto...) { return 0; });
  }

  void operator()(const auto& on) {
    const auto a = a_.view();
    const auto status = status_.view();
    std::int64_t used = 0;
    const auto output = [&](std::int64_t rows, std::int64_t columns) {
      View<float> part = results_.view();
      part.data += std::exchange(used, used + columns) * part.column_stride;
      part.rows = rows;
      part.columns = columns;
      return part;
    };
    const std::int64_t n = a.rows;
    qr(on, a, output(n, n), output(n, n), status);
    qr_update(on, a, output(n, n), status, {.forget = 0.3});
    lstsq(on, a, a, output(n, n), output(n, 1), status);
    gram_solve(on, a, a, output(n, n), status, {.ridge = 1e-80});
    solve(on, a, a, output(n, n), status, {.loading = 0.1});
    cholesky(on, a, output(n, n), status, {.loading = 8});
    slogdet(on, a, output(1, 1), output(1, 1), status);
    pinv(on, a, output(n, n), status);
    eigh(on, a, output(n, 1), output(n, n), status);
    eigvalsh(on, a, output(n, 1), status, {.b = a, .loading = 0.1});
    power_iteration(on, a, output(1, 1), output(n, 1), status, {.max_iterations = 40});
  }

  const Batch<float>& results() const { return results_; }

 private:
  Batch<float> a_;
  Batch<float> results_;
  Batch<Status> status_;
};

/// The modes that a host program may have chosen.
std::vector<std::function<void()>> odd_modes() {
  return {
      [] { std::fesetround(FE_TOWARDZERO); },
#ifdef __x86_64__
      [] { feenableexcept(FE_ALL_EXCEPT); },
      [] { _mm_setcsr(_mm_getcsr() | 0x8040); }  // Flush to zero, and read subnormals as zero.
#endif
  };
}

/// The thread's modes, and the exceptions that it has seen.
auto environment() {
#ifdef __x86_64__
  // Without the flag for a subnormal operand, which C does not know.
  const unsigned vector_unit = _mm_getcsr() & ~2U;
#else
  const unsigned vector_unit = 0;
#endif
  return std::tuple(std::fegetround(), fegetexcept(), std::fetestexcept(FE_ALL_EXCEPT),
                    vector_unit);
}

template <class Executor>
void check_in_every_mode(const Executor& on) {
  Frame plain(70, 5);
  plain(on);
  for (const auto& choose_mode : odd_modes()) {
    Frame frame(70, 5);
    std::fesetenv(FE_DFL_ENV);
    choose_mode();
    const auto before = environment();
    frame(on);
    const auto after = environment();
    std::fesetenv(FE_DFL_ENV);
    CHECK(before == after);
    CHECK(identical(frame.results(), plain.results()));
  }
}

TEST_SUITE_BEGIN("interface");

TEST_CASE("hosts: traps, rounding and flushing change no bit, and are left as they were") {
  check_in_every_mode(Cpu{});
  check_in_every_mode(Cpu{.threads = 2});
  check_in_every_mode(Reference{});
}

TEST_CASE("hosts: a workspace for one batch serves every smaller batch") {
  for (const int n : {1, 3, 12, 40}) {
    for (const int threads : {1, 2}) {
      std::size_t of_smaller = 0;
      for (const int count : {1, 2, 3, 5, 9, 16, 17, 33, 64, 65, 130}) {
        INFO(count, " matrices of order ", n, " on ", threads, " threads");
        Frame frame(count, n);
        std::vector<std::byte> scratch(workspace_bytes(Cpu{threads}, [&](auto on) { frame(on); }));
        CHECK(scratch.size() >= std::exchange(of_smaller, scratch.size()));
        Frame single(1, n);
        CHECK_NOTHROW(single(Cpu{threads, scratch}));
      }
    }
  }
}

TEST_CASE("hosts: a call that would take hours stops when its thread's poll throws") {
  struct Asked : std::exception {};
  const auto a = noise<float>(64, 3, 3);
  Batch<float> values(64, 1, 1);
  Batch<float> vectors(64, 3, 1);
  Batch<Status> status(64, 1, 1);
  const auto call = [&](const auto& on) {
    int polls = 0;
    const detail::Poller poller([&] {
      if (++polls == 3) throw Asked{};
    });
    power_iteration(on, a.view(), values.view(), vectors.view(), status.view(),
                    {.tolerance = 0, .max_iterations = 2'000'000'000});
  };
  CHECK_THROWS_AS(call(Cpu{}), Asked);
  CHECK_THROWS_AS(call(Cpu{.threads = 2}), Asked);
  CHECK_THROWS_AS(call(Reference{}), Asked);
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
