// How an executor runs an operation's `plan`, and lays out the workspace for it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "covey/detail/call.h"
#include "covey/executor.h"
#include "kernels/runtime/arena.h"
#include "kernels/runtime/cuda/launch.h"

namespace covey::kernels {

/// What a plan is given as `go`.
template <class OnLaunch>
struct Launcher {
  const OnLaunch& on_launch;
  Arena& kept;  ///< Workspace that lasts from one of the call's kernels to the next.
  int parts = 1;

  template <class Body>
  void operator()(const Body& body, Launch launch) const {
    launch.parts = parts;
    on_launch(body, launch);
  }

  /// Gives every launch its blocks so many times over. See `BlockContext::part`.
  Launcher in_parts(int count) const { return {on_launch, kept, count}; }
};

/// Calls `on_launch(kernel, launch)` for each kernel of the call, in order, and returns how many
/// bytes those keep at `workspace`.
template <class Problem, class OnLaunch>
std::size_t plan_call(const Problem& problem, const Card& card, Kernel allowed,
                      std::byte* workspace, const OnLaunch& on_launch) {
  Arena kept(workspace);
  plan(problem, card, allowed, Launcher<OnLaunch>{on_launch, kept});
  return round_up(kept.used(), memory_alignment);
}

/// What a call's kernels keep comes first, and then the blocks' own memory.
struct WorkspaceLayout {
  std::size_t kept_bytes = 0;
  std::size_t blocks_bytes = 0;

  /// With room to align it.
  std::size_t bytes() const {
    return kept_bytes + blocks_bytes == 0 ? 0 : kept_bytes + blocks_bytes + memory_alignment;
  }
};

template <class Problem>
WorkspaceLayout workspace_layout(const Problem& problem, const Card& card, Kernel allowed) {
  WorkspaceLayout layout;
  layout.kept_bytes =
      plan_call(problem, card, allowed, nullptr, [&](const auto& /*body*/, const Launch& launch) {
        layout.blocks_bytes = max(layout.blocks_bytes, launch.all_workspace_bytes());
      });
  return layout;
}

/// It serves every smaller batch too. Very tall matrices are split the more finely the fewer they
/// are, and that changes only where the batch passes a power of two.
template <class Problem>
std::size_t workspace_for_batches(Problem problem, const Card& card, Kernel allowed) {
  std::size_t bytes = workspace_layout(problem, card, allowed).bytes();
  if constexpr (requires { problem.dense(); }) {
    if (problem.dense().rows <= detail::max_rows) return bytes;
    const std::int64_t batch = problem.status.batch;
    for (problem.status.batch = 1; problem.status.batch < batch; problem.status.batch *= 2)
      bytes = max(bytes, workspace_layout(problem, card, allowed).bytes());
  }
  return bytes;
}

}  // namespace covey::kernels
