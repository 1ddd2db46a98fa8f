// The Cpu executor: picks the instruction set, finds the memory, and deals packs out to threads.
#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "covey/detail/arguments.h"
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

// A forked child has none of its parent's threads, and OpenMP would wait for them for ever, whoever
// in the parent had started them.
void release_threads() noexcept { omp_pause_resource_all(omp_pause_soft); }
[[maybe_unused]] const int before_each_fork = pthread_atfork(release_threads, nullptr, nullptr);

template <class Problem>
void solve_in_parallel(const Plan<Problem>& plan, const Problem& problem, int threads,
                       std::byte* memory) {
  // A caller that flushes subnormals to zero must get the same bits from every thread.
  std::fenv_t callers;
  std::fegetenv(&callers);
  // Several pieces for each thread even out matrices that take longer, and cores that are busy.
  const std::int64_t piece = std::max<std::int64_t>(plan.packs / (32 * threads), 1);
#pragma omp parallel num_threads(threads)
  {
    std::fenv_t own;
    std::fegetenv(&own);
    std::fesetenv(&callers);
#pragma omp for schedule(dynamic) nowait
    for (std::int64_t begin = 0; begin < plan.packs; begin += piece) {
      plan.solve(problem, begin, std::min(begin + piece, plan.packs),
                 memory + offset_of(omp_get_thread_num(), plan.bytes));
    }
    std::fesetenv(&own);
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
  const Plan<Problem> chosen = plan(set, packing, problem);
  return bytes_for(chosen.bytes, threads_for(problem.function, cpu, chosen.packs));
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
    detail::require_workspace(problem.function, cpu.workspace, bytes, problem.arguments());
  }
  void* memory = own ? own.get() : cpu.workspace.data();
  std::align(memory_alignment, bytes - memory_alignment, memory, bytes);

  if (threads == 1) {
    chosen.solve(problem, 0, chosen.packs, static_cast<std::byte*>(memory));
  } else {
    solve_in_parallel(chosen, problem, threads, static_cast<std::byte*>(memory));
  }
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
