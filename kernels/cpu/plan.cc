// Chooses how to pack a problem. This is compiled for each scalar type and instruction set.
#include "kernels/cpu/plan.h"

#include <cstddef>
#include <cstdint>

#include "covey/detail/problems.h"
#include "kernels/cpu/apply.h"
#include "kernels/cpu/eigh.h"
#include "kernels/cpu/lstsq.h"
#include "kernels/cpu/power.h"
#include "kernels/cpu/qr.h"
#include "kernels/cpu/update.h"

namespace covey::kernels::cpu {
namespace {

using Chunk = Wide<COVEY_SCALAR>;
using V = Real<Chunk>;

template <class S, int Span, class Problem>
COVEY_ROUTINE void solve_packs(const Problem& problem, std::int64_t begin, std::int64_t end,
                               std::byte* memory) {
  Arena<Span> arena(memory);
  const Solver<Problem, S, Span> solver(problem, arena);
  for (std::int64_t pack = begin; pack < end; ++pack) solver.solve({pack, problem.status.batch});
}

template <class S, int Span, class Problem>
Plan<Problem> plan_for_span(const Problem& problem) {
  Arena<Span> counter;
  const Solver<Problem, S, Span> solver(problem, counter);
  return {ceil_div<std::int64_t>(problem.status.batch, Pack<Real<S>, Span>::matrices),
          round_up(counter.used(), memory_alignment), round_up(counter.busy(), memory_alignment),
          solve_packs<S, Span, Problem>};
}

/// Twins gain less and less as their pack outgrows the first-level cache: measured on a Zen 3. In a
/// short batch, the idle lanes of the last pack would cost more than they gain.
template <class Problem>
Plan<Problem> with_twins_if_better(const Problem& problem, const Plan<Problem>& across) {
  if constexpr (waits_on_roots<Problem>) {
    using Twins = Wide<COVEY_SCALAR, Lanes<simd::Twin<decltype(V::all)>>>;
    if (across.packs >= 4 && across.busy_bytes <= 32 * 1024)
      return plan_for_span<Twins, 1>(problem);
  }
  return across;
}

}  // namespace

template <InstructionSet Set, class Problem>
COVEY_ROUTINE Plan<Problem> plan_with(const Problem& problem, Packing packing) {
  const Plan<Problem> across = plan_for_span<Chunk, 1>(problem);
  const Effort effort = Solver<Problem, Chunk, 1>::effort(problem);
  // The chunks that each way takes for one column of every matrix that would share a pack.
  const std::int64_t singly = min<std::int64_t>(problem.status.batch, V::size) *
                              (ceil_div<std::int64_t>(effort.rows, V::size) + effort.overhead);
  const bool across_pays = across.busy_bytes <= effort.most_bytes && effort.rows <= singly;
  const bool goes_across = packing == Packing::automatic ? across_pays : packing == Packing::across;
  return goes_across ? with_twins_if_better(problem, across)
                     : plan_for_span<Chunk, V::size>(problem);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type.
#define COVEY_PLAN(Problem) \
  template Plan<Problem> plan_with<InstructionSet::COVEY_SET>(const Problem&, Packing)

COVEY_FOR_EVERY_PROBLEM_OF(COVEY_SCALAR, COVEY_PLAN);

}  // namespace covey::kernels::cpu
