// The Cpu executor: picks the instruction set, finds the memory, and deals packs out to threads.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "covey/detail/arguments.h"
#include "covey/detail/checkpoint.h"
#include "covey/detail/problems.h"
#include "covey/executor.h"
#include "kernels/cpu/plan.h"

namespace covey {
namespace kernels::cpu {
namespace {

template <class Problem>
Plan<Problem> plan([[maybe_unused]] InstructionSet set, Packing packing, const Problem& problem) {
#ifdef __x86_64__
  if (set == InstructionSet::avx512) return plan_with<InstructionSet::avx512>(problem, packing);
  if (set == InstructionSet::avx2) return plan_with<InstructionSet::avx2>(problem, packing);
#endif
  return plan_with<InstructionSet::baseline>(problem, packing);
}

int threads_for(const char* function, const Cpu& cpu, std::int64_t packs) {
  if (cpu.threads < 1)
    detail::fail(function, "threads is ", cpu.threads, ", but must be 1 or more");
  // Not the calling thread's affinity, which may change after the workspace has been sized.
  static const std::int64_t processors = sysconf(_SC_NPROCESSORS_CONF);
  return static_cast<int>(std::clamp<std::int64_t>(std::min(packs, processors), 1, cpu.threads));
}

/// Where a thread's memory starts. The gap is for the prefetchers, which would run on into the next
/// thread's memory and take its lines away: on a Zen 5, that cost up to a fifth of the speed.
std::size_t offset_of(int thread, std::size_t each) {
  constexpr std::size_t gap = std::size_t{64} << 10;
  return thread * (each + gap);
}

/// With room to align it.
std::size_t bytes_for(std::size_t each, int threads) {
  return offset_of(threads - 1, each) + each + memory_alignment;
}

/// Deals out a problem's packs, a piece at a time, to every thread that calls it.
template <class Problem>
class Dealer {
 public:
  Dealer(const Plan<Problem>& plan, const Problem& problem, int threads)
      : plan_(plan), problem_(problem), piece_(piece_for(plan, threads)) {}

  void solve_pieces(std::byte* memory) {
    for (std::int64_t begin = 0; (begin = next_.fetch_add(piece_)) < plan_.packs;) {
      if (begin > 0) detail::checkpoint();
      plan_.solve(problem_, begin, std::min(begin + piece_, plan_.packs), memory);
    }
  }

 private:
  /// A piece is soon done, so that a call can be stopped. Several for each thread also even out
  /// matrices that take longer, and cores that are busy.
  static std::int64_t piece_for(const Plan<Problem>& plan, int threads) {
    const auto quick = static_cast<std::int64_t>((std::size_t{256} << 10) / (plan.busy_bytes + 1));
    return std::max<std::int64_t>(
        threads > 1 ? std::min(quick, plan.packs / (32 * threads)) : quick, 1);
  }

  const Plan<Problem>& plan_;
  const Problem& problem_;
  std::int64_t piece_;
  std::atomic<std::int64_t> next_ = 0;
};

/// Calls `work(number)` on the calling thread and on others that live for this call alone. A pool,
/// such as OpenMP's, would be shared with the host program, and would not survive a fork. The new
/// threads inherit the floating-point environment.
void on_threads(int threads, const std::function<void(int)>& work) {
  struct Stopped : std::exception {};
  std::vector<std::future<void>> results;
  std::vector<std::jthread> others;
  for (int number = 1; number < threads; ++number) {
    std::packaged_task<void(std::stop_token)> task([&work, number](const std::stop_token& token) {
      const detail::Poller poller([&] {
        if (token.stop_requested()) throw Stopped{};
      });
      work(number);
    });
    std::future<void> result = task.get_future();
    try {
      others.emplace_back(std::move(task));
    } catch (const std::system_error&) {
      break;  // Outputs are already being written, and the threads that there are can finish them.
    }
    results.push_back(std::move(result));
  }
  try {
    work(0);
    for (std::future<void>& result : results) {
      while (result.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
        detail::checkpoint();
      result.get();
    }
  } catch (...) {
    // All are asked before the first is waited for.
    for (std::jthread& other : others) other.request_stop();
    throw;
  }
}

}  // namespace

InstructionSet widest_set() {
#ifdef __x86_64__
  __builtin_cpu_init();  // A call may come from a static initialiser.
  if (__builtin_cpu_supports("x86-64-v4")) return InstructionSet::avx512;
  if (__builtin_cpu_supports("x86-64-v3")) return InstructionSet::avx2;
#endif
  return InstructionSet::baseline;
}

template <class Problem>
std::size_t scratch_bytes_with(InstructionSet set, Packing packing, const Cpu& cpu,
                               const Problem& problem) {
  // It must serve every smaller batch too. That may go a matrix at a time, which can take more
  // memory, and more threads, than this one's packs.
  Problem single = problem;
  single.status.batch = 1;
  const std::size_t each =
      std::max(plan(set, packing, problem).bytes, plan(set, packing, single).bytes);
  return bytes_for(each, threads_for(problem.function, cpu, problem.status.batch));
}

template <class Problem>
void run_with(InstructionSet set, Packing packing, const Cpu& cpu, const Problem& problem) {
  const Plan<Problem> chosen = plan(set, packing, problem);
  const int threads = threads_for(problem.function, cpu, chosen.packs);
  if (chosen.packs == 0) return;

  std::size_t bytes = bytes_for(chosen.bytes, threads);
  std::unique_ptr<std::byte[]> own;
  if (cpu.workspace.empty()) {
    own = std::make_unique_for_overwrite<std::byte[]>(bytes);
  } else {
    detail::require_workspace(problem.function, cpu.workspace,
                              scratch_bytes_with(set, packing, cpu, problem), problem.arguments());
  }
  void* memory = own ? own.get() : cpu.workspace.data();
  std::align(memory_alignment, bytes - memory_alignment, memory, bytes);

  Dealer dealer(chosen, problem, threads);
  const auto work = [&](int thread) {
    dealer.solve_pieces(static_cast<std::byte*>(memory) + offset_of(thread, chosen.bytes));
  };
  on_threads(threads, std::cref(work));
}

}  // namespace kernels::cpu

std::string simd_name() {
#ifdef __x86_64__
  constexpr std::array names{"SSE2", "AVX2", "AVX-512"};
  return names.at(static_cast<std::size_t>(kernels::cpu::widest_set()));
#elif defined(__aarch64__)
  return "NEON";
#else
  return "the compiler's default";
#endif
}

namespace detail {

template <class Problem>
void run(const Cpu& executor, const Problem& problem) {
  run_with(kernels::cpu::widest_set(), kernels::cpu::Packing::automatic, executor, problem);
}

template <class Problem>
std::size_t scratch_bytes(const Cpu& executor, const Problem& problem) {
  return scratch_bytes_with(kernels::cpu::widest_set(), kernels::cpu::Packing::automatic, executor,
                            problem);
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define COVEY_CPU_BACKEND(Problem)                                                           \
  template void detail::run(const Cpu&, const Problem&);                                     \
  template std::size_t detail::scratch_bytes(const Cpu&, const Problem&);                    \
  template void kernels::cpu::run_with(InstructionSet, Packing, const Cpu&, const Problem&); \
  template std::size_t kernels::cpu::scratch_bytes_with(InstructionSet, Packing, const Cpu&, \
                                                        const Problem&)
// NOLINTEND(bugprone-macro-parentheses)

COVEY_FOR_EVERY_PROBLEM(COVEY_CPU_BACKEND);

}  // namespace covey
