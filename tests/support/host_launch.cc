// The build compiles this once for each operation, whose plan and problem it names.
#include "tests/support/host_launch.h"

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <type_traits>

#include COVEY_PLAN_HEADER
#include "kernels/runtime/cuda/launcher.h"
#include "tests/support/host_blocks.h"
#include "tests/support/host_group.h"

namespace covey::testing {
namespace {

using kernels::BlockContext;
using kernels::Launch;

/// Block-tier kernels take any number of warps. This many finds their races in a fraction of
/// the time.
constexpr int most_block_tier_threads = 3 * warp_size;

}  // namespace

template <class Problem>
void run_on_host_threads(const kernels::Card& card, Kernel allowed, const Problem& problem) {
  const auto native = kernels::native(problem);
  // Not `workspace_layout`: this file may have other size classes than the GPU's back end, and the
  // linker would keep one of the two instances for both.
  Scratch kept(plan_call(native, card, allowed, nullptr, [](const auto&, const Launch&) {}));
  plan_call(native, card, allowed, kept.data(), [&]<class Work>(const Work& work, Launch launch) {
    if (launch.threads > kernels::max_threads || launch.shared_bytes > card.shared_bytes) {
      throw std::logic_error("the plan asks for more than the card has");
    }
    if constexpr (requires { work.layout; }) {
      launch.threads = std::min(launch.threads, most_block_tier_threads);
      // From shared memory, a block takes a second matrix only in a batch of billions.
      launch.blocks = std::min<std::int64_t>(launch.blocks, card.multiprocessors);
    }
    if constexpr (requires { work.least_threads(); })
      launch.threads = std::max(launch.threads, work.least_threads());
    run_blocks(launch, [&](ThreadState& state, const BlockContext& context) {
      work(std::conditional_t<Work::one_warp, HostWarp, HostBlock>(state), context);
    });
  });
  kept.check_and_spoil();
}

template <class Problem>
Launch planned_launch(const kernels::Card& card, Kernel allowed, const Problem& problem) {
  Launch planned{};
  plan_call(kernels::native(problem), card, allowed, nullptr,
            [&](const auto& /*kernel*/, const Launch& launch) { planned = launch; });
  return planned;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define COVEY_ON_HOST_THREADS(Problem)                                             \
  template void run_on_host_threads(const kernels::Card&, Kernel, const Problem&); \
  template Launch planned_launch(const kernels::Card&, Kernel, const Problem&)
// NOLINTEND(bugprone-macro-parentheses)

COVEY_FOR_EACH_SCALAR(COVEY_ON_HOST_THREADS, COVEY_PROBLEM);

}  // namespace covey::testing
