// The Cpu executor's memory, and how its threads share the work.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "covey/executor.h"
#include "kernels/runtime/cpu/backend.h"
#include "kernels/runtime/threads.h"
#include "kernels/tuning/zen.h"
#include "lib/call/checkpoint.h"

namespace covey {
namespace kernels::cpu {
namespace {

int threads_for(const char* function, const Cpu& cpu, std::int64_t packs) {
  if (cpu.threads < 1)
    detail::fail(function, "threads is ", cpu.threads, ", but must be 1 or more");
  // Not the calling thread's affinity, which may change after the workspace has been sized.
  static const std::int64_t processors = sysconf(_SC_NPROCESSORS_CONF);
  return static_cast<int>(std::clamp<std::int64_t>(std::min(packs, processors), 1, cpu.threads));
}

/// Where a thread's memory starts.
std::size_t offset_of(int thread, std::size_t each) {
  return thread * (each + zen::thread_gap_bytes);
}

/// With room to align it.
std::size_t total_bytes(std::size_t each, int threads) {
  return offset_of(threads - 1, each) + each + memory_alignment;
}

/// Hands out a problem's packs, a piece at a time, to every thread that calls it.
class PackQueue {
 public:
  PackQueue(const Plan& plan, const void* problem, int threads)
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
  static std::int64_t piece_for(const Plan& plan, int threads) {
    const auto quick = static_cast<std::int64_t>((std::size_t{256} << 10) / (plan.bytes + 1));
    return std::max<std::int64_t>(
        threads > 1 ? std::min(quick, plan.packs / (32 * threads)) : quick, 1);
  }

  const Plan& plan_;
  const void* problem_;
  std::int64_t piece_;
  std::atomic<std::int64_t> next_ = 0;
};

}  // namespace

InstructionSet widest_set() {
#ifdef __x86_64__
  __builtin_cpu_init();  // A call may come from a static initialiser.
  if (__builtin_cpu_supports("x86-64-v4")) return InstructionSet::avx512;
  if (__builtin_cpu_supports("x86-64-v3")) return InstructionSet::avx2;
#endif
  return InstructionSet::baseline;
}

std::size_t workspace_needed(const char* function, const Cpu& cpu, std::int64_t packs,
                             std::size_t bytes_each) {
  return total_bytes(bytes_each, threads_for(function, cpu, packs));
}

void run_plan(const Plan& plan, const void* problem, const detail::CheckedCall& call,
              const Cpu& cpu, std::size_t needed) {
  const int threads = threads_for(call.function(), cpu, plan.packs);
  if (plan.packs == 0) return;

  std::size_t bytes = total_bytes(plan.bytes, threads);
  std::unique_ptr<std::byte[]> own;
  if (cpu.workspace.empty()) {
    own = std::make_unique_for_overwrite<std::byte[]>(bytes);
  } else {
    detail::require_workspace(call.function(), cpu.workspace, needed, call.arguments());
  }
  void* memory = own ? own.get() : cpu.workspace.data();
  std::align(memory_alignment, bytes - memory_alignment, memory, bytes);

  PackQueue queue(plan, problem, threads);
  const auto work = [&](int thread) {
    queue.solve_pieces(static_cast<std::byte*>(memory) + offset_of(thread, plan.bytes));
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

}  // namespace covey
