#include "tests/support/guest.h"
#include "tests/support/guest_kernel.h"
#include "tests/support/host_blocks.h"
#include "tests/support/host_group.h"

namespace covey::testing {

template <class Problem>
void run_as_guest_on_host(int threads, const Problem& problem) {
  const auto foreign = with_foreign_scalars(problem);
  const GuestMemory memory = guest_memory(foreign);
  // A block of one warp meets at the same barriers as a warp does.
  run_blocks(
      {problem.status.batch, threads, memory.bytes()},
      [&](ThreadState& state, const kernels::BlockContext& context) {
        GuestKernel<HostBlock>{HostBlock(state), memory, context.shared, context.block}.solve(
            foreign);
      });
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type.
#define COVEY_EMIT_GUEST(Problem) template void run_as_guest_on_host(int, const Problem&)
COVEY_FOR_EACH_GUEST(COVEY_EMIT_GUEST);

}  // namespace covey::testing
