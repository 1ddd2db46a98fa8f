// The Cpu executor. It picks the instruction set, and runs the plan for that on threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "covey/executor.h"
#include "lib/call/submit.h"

namespace covey::kernels::cpu {

/// The baseline is what every CPU of the architecture has: SSE2 on x86-64, and NEON on ARM.
enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

/// How a chunk is filled. Only the tests force one way.
enum class Packing : std::uint8_t { automatic, across, along };

/// A thread's memory starts on a multiple of the widest chunk: a complex twin on AVX-512.
inline constexpr std::size_t memory_alignment = 256;

/// What the code for one instruction set hands to the executor.
struct Plan {
  std::int64_t packs;
  std::size_t bytes;  ///< For each thread.
  void (*solve)(const void* problem, std::int64_t begin, std::int64_t end, std::byte* memory);
};

/// May be called only on a CPU that has the set.
template <InstructionSet Set, class Problem>
Plan plan_with(const Problem& problem, Packing packing);

InstructionSet widest_set();

/// The workspace for so many packs, where a thread needs `bytes_each`.
std::size_t workspace_needed(const char* function, const Cpu& cpu, std::int64_t packs,
                             std::size_t bytes_each);

/// If the executor has a workspace, that must have `needed` bytes.
void run_plan(const Plan& plan, const void* problem, const detail::CheckedCall& call,
              const Cpu& cpu, std::size_t needed);

template <class Problem>
Plan plan_on([[maybe_unused]] InstructionSet set, Packing packing, const Problem& problem) {
#ifdef __x86_64__
  if (set == InstructionSet::avx512) return plan_with<InstructionSet::avx512>(problem, packing);
  if (set == InstructionSet::avx2) return plan_with<InstructionSet::avx2>(problem, packing);
#endif
  return plan_with<InstructionSet::baseline>(problem, packing);
}

/// It serves every smaller batch too. A small batch may be solved a matrix at a time, which can
/// take more memory, and more threads, than this batch's packs.
template <class Problem>
std::size_t scratch_bytes_with(InstructionSet set, Packing packing, const Cpu& cpu,
                               const Problem& problem) {
  Problem single = problem;
  single.status.batch = 1;
  return workspace_needed(
      problem.call->function(), cpu, problem.status.batch,
      std::max(plan_on(set, packing, problem).bytes, plan_on(set, packing, single).bytes));
}

template <class Problem>
void run_with(InstructionSet set, Packing packing, const Cpu& cpu, const Problem& problem) {
  run_plan(plan_on(set, packing, problem), &problem, *problem.call, cpu,
           cpu.workspace.empty() ? 0 : scratch_bytes_with(set, packing, cpu, problem));
}

}  // namespace covey::kernels::cpu

namespace covey::detail {

template <class Problem>
void run(const Cpu& executor, const Problem& problem) {
  run_with(kernels::cpu::widest_set(), kernels::cpu::Packing::automatic, executor, problem);
}

template <class Problem>
std::size_t scratch_bytes(const Cpu& executor, const Problem& problem) {
  return scratch_bytes_with(kernels::cpu::widest_set(), kernels::cpu::Packing::automatic, executor,
                            problem);
}

}  // namespace covey::detail
