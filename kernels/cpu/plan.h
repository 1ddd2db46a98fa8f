// What passes between the back end and the code that is compiled for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

#include "covey/executor.h"

namespace covey::kernels::cpu {

/// The baseline is what every CPU of the architecture has: SSE2 on x86-64, and NEON on ARM.
enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

/// How a chunk is filled. Only the tests force one way.
enum class Packing : std::uint8_t { automatic, across, along };

/// A thread's memory starts on a multiple of the widest chunk: a complex twin on AVX-512.
inline constexpr std::size_t memory_alignment = 256;

template <class Problem>
struct Plan {
  std::int64_t packs;
  std::size_t bytes;       ///< For each thread.
  std::size_t busy_bytes;  ///< Those that an ordinary pack touches.
  void (*solve)(const Problem& problem, std::int64_t begin, std::int64_t end, std::byte* memory);
};

/// May be called only on a CPU that has the set.
template <InstructionSet Set, class Problem>
Plan<Problem> plan_with(const Problem& problem, Packing packing);

InstructionSet widest_set();

/// `detail::run` for the Cpu executor, with the choices that it makes left to the caller.
template <class Problem>
void run_with(InstructionSet set, Packing packing, const Cpu& cpu, const Problem& problem);

template <class Problem>
std::size_t scratch_bytes_with(InstructionSet set, Packing packing, const Cpu& cpu,
                               const Problem& problem);

}  // namespace covey::kernels::cpu
