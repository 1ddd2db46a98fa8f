// What an operation supplies to run on the CPU, and the choice of how to pack its matrices. This is
// compiled for each instruction set, which the build names in COVEY_SET.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "kernels/runtime/cpu/backend.h"
#include "kernels/runtime/cpu/pack.h"
#include "kernels/tuning/zen.h"

namespace covey::kernels::cpu {

/// What decides between packing across the batch and along a column.
struct PackingCosts {
  std::int64_t rows;  ///< Of the columns that the inner loops run down.
  int column_overhead = zen::column_overhead;
  std::size_t max_pack_bytes = zen::max_pack_bytes;
  std::size_t max_bytes_for_twins = zen::first_level_cache_bytes;
  std::optional<std::size_t> pack_bytes{};  ///< By default, all that the solver takes.
  bool streams_rows = false;                ///< That is done only along.
};

/// Each operation has one, for chunks of type S:
///
///   Solver::costs(problem)     its PackingCosts
///   Solver(problem, arena)     takes all the memory that it will need, and does not touch it
///   solve(pack)                loads the pack's inputs, and stores its results
template <class Problem, class S, int Span>
class Solver;

/// Whether a solver is also compiled for twice the lanes, as `kernels/runtime/cpu/twin.h` explains.
template <class Problem>
inline constexpr bool waits_on_roots = false;

template <class S, int Span, class Problem>
COVEY_ROUTINE void solve_packs(const void* given, std::int64_t begin, std::int64_t end,
                               std::byte* memory) {
  const auto& problem = *static_cast<const Problem*>(given);
  ChunkArena<Span> arena(memory);
  const Solver<Problem, S, Span> solver(problem, arena);
  for (std::int64_t pack = begin; pack < end; ++pack) solver.solve({pack, problem.status.batch});
}

template <class S, int Span, class Problem>
Plan plan_for_span(const Problem& problem) {
  static_assert(alignof(S) <= memory_alignment);
  ChunkArena<Span> counter;
  const Solver<Problem, S, Span> solver(problem, counter);
  return {ceil_div<std::int64_t>(problem.status.batch, Pack<Real<S>, Span>::matrices),
          round_up(counter.used(), memory_alignment), solve_packs<S, Span, Problem>};
}

/// An operation may overload this, for problems that its `Solver` would be slow on.
template <class S, class Problem>
std::optional<Plan> special_plan(const Problem& /*problem*/, Packing /*packing*/) {
  return std::nullopt;
}

template <InstructionSet Set, class Problem>
COVEY_ROUTINE Plan plan_with(const Problem& problem, Packing packing) {
  static_assert(Set == InstructionSet::COVEY_SET, "the linker could prefer this narrower copy");
  using T = typename detail::ScalarOf<Problem>::type;
  using Chunk = Wide<T>;
  using V = Real<Chunk>;
  if (const auto special = special_plan<Chunk>(problem, packing)) return *special;
  const PackingCosts costs = Solver<Problem, Chunk, 1>::costs(problem);
  if (costs.streams_rows) return plan_for_span<Chunk, V::size>(problem);
  const Plan across = plan_for_span<Chunk, 1>(problem);
  // One column of every matrix of a pack takes `rows` chunks across, and so many along.
  const std::int64_t along = min<std::int64_t>(problem.status.batch, V::size) *
                             (ceil_div<std::int64_t>(costs.rows, V::size) + costs.column_overhead);
  const std::size_t pack_bytes = costs.pack_bytes.value_or(across.bytes);
  const bool across_pays = pack_bytes <= costs.max_pack_bytes && costs.rows <= along;
  if (packing == Packing::automatic ? !across_pays : packing == Packing::along)
    return plan_for_span<Chunk, V::size>(problem);

  if constexpr (waits_on_roots<Problem>) {
    if (across.packs >= zen::min_packs_for_twins && pack_bytes <= costs.max_bytes_for_twins)
      return plan_for_span<Wide<T, Lanes<simd::Twin<decltype(V::all)>>>, 1>(problem);
  }
  return across;
}

}  // namespace covey::kernels::cpu

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define COVEY_PLAN(Set, Problem)                                                           \
  template covey::kernels::cpu::Plan                                                       \
  covey::kernels::cpu::plan_with<covey::kernels::cpu::InstructionSet::Set>(const Problem&, \
                                                                           Packing)

// The executor itself must run on any CPU, so it goes with the baseline.
#ifdef COVEY_BASELINE
#define COVEY_EMIT_CPU(Problem)       \
  extern COVEY_PLAN(avx2, Problem);   \
  extern COVEY_PLAN(avx512, Problem); \
  COVEY_PLAN(baseline, Problem);      \
  COVEY_EMIT_BACKEND(Cpu, Problem)
#else
#define COVEY_EMIT_CPU(Problem) COVEY_PLAN(COVEY_SET, Problem)
#endif
// NOLINTEND(bugprone-macro-parentheses)

/// Compiles an operation's `Solver`, and the way to it from its public functions.
#define COVEY_CPU_BACKEND(Problem) COVEY_FOR_EACH_SCALAR(COVEY_EMIT_CPU, Problem)
