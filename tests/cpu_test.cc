// What is particular to the CPU: its packs, its threads and its memory.
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <span>
#include <thread>
#include <vector>

#include "covey/covey.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/hard_spectra.h"
#include "tests/support/power_calls.h"
#include "tests/support/solver_calls.h"

static thread_local int allocations = 0;

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* const memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
// AddressSanitizer would otherwise supply this one, and refuse to `free` its memory.
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("cpu");

/// Two packs of the widest twins and part of a third, made of three different matrices.
std::vector<std::int64_t> repeating() {
  std::vector<std::int64_t> numbers(69);
  for (std::size_t b = 0; b < numbers.size(); ++b) numbers[b] = static_cast<std::int64_t>(b % 3);
  return numbers;
}

/// `solve(layout)` gives one result for each matrix, in whichever lane, pack and layout.
template <class Solve>
auto check_every_place(const Solve& solve) {
  const auto plain = solve(Layout::column_major);
  for (const Layout layout : every_layout) {
    CAPTURE(layout);
    CHECK(identical(solve(layout), plain.select(repeating())));
  }
  return plain.select({0, 1, 2});
}

TEST_EVERY_SCALAR("cpu: full and partial packs give the same bits in every layout") {
  for (const Extents shape : {Extents{1, 1}, {2, 2}, {3, 3}, {7, 5}, {4, 9}, {19, 17}, {35, 2}}) {
    CAPTURE(shape);
    const auto three = well_conditioned<T>(3, shape.rows, shape.columns);
    const auto a = three.select(repeating());
    const auto b = noise<T>(3, shape.rows, 9).select(repeating());
    const auto factors = [&](Layout layout) {
      return factor(target(), a.in(layout), Form::complete, layout);
    };
    check_factors(three,
                  {check_every_place([&](Layout layout) { return factors(layout).q; }),
                   check_every_place([&](Layout layout) { return factors(layout).r; }),
                   check_every_place([&](Layout layout) { return factors(layout).status; })});
    check_against_reference(a, b);
    check_every_place([&](Layout layout) {
      return solved(target(), a.in(layout), b.in(layout), {.layout = layout});
    });

    const auto r = upper_triangle(noise<T>(3, shape.columns, shape.columns), shape.columns)
                       .select(repeating());
    const auto update = check_every_place(
        [&](Layout layout) { return updated(target(), r.in(layout), a.in(layout)); });
    const auto expected = updated(reference, r, a).x.select({0, 1, 2});
    CHECK(difference(product(adjoint(update.x), update.x), product(adjoint(expected), expected)) <
          qr_limit);
  }
}

TEST_EVERY_SCALAR("cpu: eigenpairs are the same bits in every lane, pack and layout") {
  for (const int n : {1, 2, 3, 4, 5, 8, 19}) {
    CAPTURE(n);
    const auto three = with_clear_gap<T>(3, n);
    const auto a = three.select(repeating());
    check_eigenpairs(three, check_every_place([&](Layout layout) {
                       return dominant(target(), a.in(layout), {}, {0, 0, 0}, layout);
                     }));
    check_spectrum(hermitian_part(three), check_every_place([&](Layout layout) {
                     return spectrum(target(), only(Triangle::lower, hermitian_part(a)).in(layout),
                                     {.layout = layout});
                   }));
  }
}

TEST_EVERY_SCALAR("cpu: a lane that has converged is not moved by its neighbours' sweeps") {
  const auto a = hard_spectra<T>(9);
  const Spectrum<T> together = spectrum(target(), a);
  for (std::int64_t b = 0; b < a.count(); ++b) {
    const std::vector alone(a.count(), b);
    CHECK(identical(spectrum(target(), a.select(alone)), together.select(alone)));
  }
}

TEST_EVERY_SCALAR("cpu: a tridiagonal matrix is right wherever it splits") {
  constexpr int n = 7;
  const auto x = hermitian_part(noise<T>(1 << (n - 1), n, n));
  // A lower block is also swept with the shift of the first, which may be far larger or smaller.
  for (const double growth : {1.0, 30.0, 1 / 30.0}) {
    CAPTURE(growth);
    const auto a = Batch(x).assign([&](auto b, int i, int j) {
      const int k = std::min(i, j);
      const bool is_kept = i == j || (std::abs(i - j) == 1 && (b >> k) % 2 == 1);
      return is_kept ? x(b, i, j) * static_cast<Real<T>>(std::pow(growth, k)) : T{};
    });
    const Spectrum<T> together = spectrum(target(), a);
    check_spectrum(a, together);
    const std::vector<std::int64_t> alone(a.count(), 0b110110);
    CHECK(identical(spectrum(target(), a.select(alone)), together.select(alone)));
  }
}

TEST_EVERY_SCALAR("cpu: hard spectra are right through every shape of divide and conquer's tree") {
  for (const int n : target().effort<std::vector<int>>({17, 40, 49, 81, 129, 145, 256}, {17, 49})) {
    CAPTURE(n);
    const auto a = hard_spectra<T>(n);
    const Spectrum<T> found = spectrum(target(), a);
    check_spectrum(a, found);
    if (n > 128)
      CHECK(identical(spectrum(target(), a, {.values_only = true}).values, found.values));
  }
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("interface");

struct Frame {
  Batch<float> a = hermitian_part(noise<float>(500, 6, 6));
  Batch<float> values{500, 6, 1};
  Batch<float> vectors{500, 6, 6};
  Batch<Status> status{500, 1, 1};

  void operator()(const auto& on) {
    eigh(on, a.view(), values.view(), vectors.view(), status.view());
  }
};

Batch<float> vectors_on(const Cpu& cpu) {
  Frame frame;
  frame(cpu);
  return frame.vectors;
}

TEST_CASE("cpu: any number of threads gives the same bits") {
  for (const int threads : {2, 3, 1'000'000})
    CHECK(identical(vectors_on({threads}), vectors_on({})));
}

TEST_CASE("cpu: a workspace that a pinned thread has sized will do for any") {
  Frame frame;
  const auto bytes = [&] { return workspace_bytes(Cpu{2}, [&](const auto& on) { frame(on); }); };
  std::size_t when_pinned = 0;
  std::jthread([&] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    if (sched_setaffinity(0, sizeof one, &one) == 0) when_pinned = bytes();
  }).join();
  CHECK(when_pinned == bytes());
}

TEST_CASE("cpu: several threads keep inside their workspace, however it is aligned") {
  constexpr std::size_t margin = 4096;
  constexpr std::byte mark{0xa5};
  const auto is_mark = [&](std::byte byte) { return byte == mark; };
  Frame frame;
  const std::size_t bytes = workspace_bytes(Cpu{2}, [&](const auto& on) { frame(on); });
  for (std::size_t start = margin; start < margin + 256; start += 5) {
    std::vector memory(start + bytes + margin, mark);
    const std::span all(memory);
    CHECK(identical(vectors_on({2, all.subspan(start, bytes)}), vectors_on({})));
    CHECK(std::ranges::all_of(all.first(start), is_mark));
    CHECK(std::ranges::all_of(all.last(margin), is_mark));
  }
}

TEST_CASE("cpu: threads still work in a forked child") {
  const Batch<float> expected = vectors_on({.threads = 2});
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(identical(vectors_on({.threads = 2}), expected) ? 0 : 1);
  }
  int outcome = -1;
  waitpid(child, &outcome, 0);
  CHECK(outcome == 0);
  CHECK(identical(vectors_on({.threads = 2}), expected));
}

TEST_EVERY_SCALAR("cpu: the scratch of a very tall matrix hardly grows with its rows") {
  const auto bytes = [](int m, int n) {
    return workspace_bytes(Cpu{}, [&](const auto& on) {
      const auto matrices = [](int rows, int columns) {
        return row_major<T>(nullptr, 99, rows, columns);
      };
      const auto status = scalars<Status>(nullptr, 99);
      qr(on, matrices(m, n), matrices(m, n), matrices(n, n), status);
      qr_update(on, matrices(m, n), matrices(n, n), status);
      lstsq(on, matrices(m, n), matrices(m, 9), matrices(n, 9), vectors<Real<T>>(nullptr, 99, 9),
            status);
    });
  };
  CHECK(bytes(1 << 20, 8) < std::size_t{1} << 20);
  CHECK(bytes(1 << 20, 256) < 3 * bytes(4096, 256));
}

TEST_EVERY_SCALAR("cpu: with a workspace, no call allocates") {
  for (const int count : {1, 40}) {
    auto a = well_conditioned<T>(count, 20, 20);
    const auto b = positive_definite<T>(count, 20);
    Batch<T> x(count, 20, 20);
    Batch<T> tau(count, 20, 1);
    Batch<T> value(count, 1, 1);
    Batch<Real<T>> reals(count, 20, 1);
    Batch<Status> status(count, 1, 1);
    const auto calls = [&](const auto& on) {
      lstsq(on, a.view(), b.view(), x.view(), reals.view(), status.view());
      eigh(on, a.view(), reals.view(), x.view(), status.view(), {.b = b.view()});
      power_iteration(on, b.view(), value.view(), tau.view(), status.view(), {.max_iterations = 3});
      solve(on, a.view(), b.view(), x.view(), status.view());
      cholesky(on, b.view(), x.view(), status.view());
      pinv(on, a.view(), x.view(), status.view());
      qr_update(on, b.view(), x.view(), status.view());
      qr_in_place(on, a.view(), tau.view(), status.view());
      form_q(on, a.view(), tau.view(), x.view(), status.view());
    };
    std::vector<std::byte> scratch(workspace_bytes(Cpu{}, calls));
    const int before = allocations;
    calls(Cpu{.workspace = scratch});
    const int given = allocations - before;
    calls(Cpu{});
    const int left_alone = allocations - before;
    CHECK(given == 0);
    CHECK(left_alone == 9);
  }
}

TEST_CASE("cpu: a wrong executor is refused before anything is written") {
  Frame frame;
  std::vector<std::byte> scratch(workspace_bytes(Cpu{}, [&](const auto& on) { frame(on); }) - 1);
  CHECK_THROWS_WITH_AS(frame(Cpu{.threads = 0}), doctest::Contains("threads is 0"), Error);
  CHECK_THROWS_WITH_AS(frame(Cpu{.workspace = scratch}),
                       doctest::Contains("see covey::workspace_bytes"), Error);
  const auto of_output = std::as_writable_bytes(frame.vectors.storage());
  CHECK_THROWS_WITH_AS(frame(Cpu{.workspace = of_output}),
                       doctest::Contains("workspace overlaps eigenvectors"), Error);
  CHECK((frame.vectors.untouched() && frame.status.untouched()));
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
