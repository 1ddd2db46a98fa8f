// The Hermitian eigenproblem of a matrix that is too large for the block tier's shared memory. Each
// multiprocessor has a block or two, which keep there what they read most, and the rest in the
// workspace.
#pragma once

#include "kernels/eigh/gpu/in_turn.h"
#include "kernels/eigh/gpu/reduction_in_blocks.h"

namespace covey::kernels {

template <class T, class Class>
struct PanelEigh {
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = false;

  struct Workspace {
    COVEY_HOST_DEVICE Workspace(Arena& arena, const detail::EighProblem<T>& problem, int n)
        : reduction(arena, n, static_cast<int>(problem.eigenvectors.columns)),
          a(take_tile<T>(arena, n, n, n)),
          pencil(take_pencil<T>(arena, static_cast<int>(problem.b.rows), n)) {}

    BlockedWorkspace<T, Class> reduction;
    Tile<T> a;
    PencilScratch<T> pencil;
  };

  detail::EighProblem<T> problem;
  Card card;

  bool fits() const { return problem.a.rows <= Class::rows; }

  Launch launch() const {
    const Card room{card.multiprocessors * hopper::panel_eigh_blocks(registers), 0};
    Launch launch = block_launch(Space::workspace, room, problem.status.batch, Class::threads,
                                 bytes_for<Workspace>(problem, static_cast<int>(problem.a.rows)));
    launch.shared_bytes = sizeof(BlockedScratch<T, Class>);
    return launch;
  }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    const auto workspace =
        scratch_at<Workspace>(context.workspace, problem, static_cast<int>(problem.a.rows));
    BlockedReduction<G, T, Class> reduction(
        group, *Arena(context.shared).take<BlockedScratch<T, Class>>(1), workspace.reduction,
        workspace.a);
    solve_in_turn<Space::workspace>(group, context, reduction, workspace.pencil, problem);
  }
};

}  // namespace covey::kernels
