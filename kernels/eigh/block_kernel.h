// The Hermitian eigenproblem in the block tier: one block per matrix, which it keeps in shared
// memory or, where that is too small, in its part of the workspace.
#pragma once

#include <cstdint>

#include "covey/detail/eigh_problem.h"
#include "kernels/eigh/hermitian.h"
#include "kernels/eigh/in_memory.h"
#include "kernels/eigh/solve.h"
#include "kernels/group/launch.h"
#include "kernels/group/transfer.h"

namespace covey::kernels {

template <class T, Home Where>
struct BlockEigh {
  static constexpr int registers = sizeof(Real<T>) == sizeof(double) ? 128 : 96;
  static constexpr bool one_warp = false;

  detail::EighProblem<T> problem;
  BlockEighLayout<T> layout;

  /// One for each eigenpair. The tests, which cut blocks down on host threads, keep so many.
  int least_threads() const { return threads_for(layout.n); }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const Place& place) const {
    const Crew<G> crew(group);
    T* const memory = memory_at<Where, T>(place);
    const Tile<T> b{memory + layout.b(), layout.n, layout.n, layout.leading};
    BlockReduction<G, T> reduction(group, layout, memory, memory + layout.a());

    for (std::int64_t matrix = place.block; matrix < problem.a.batch; matrix += place.blocks) {
      fetch_lower_twice<Where>(group, problem.a.slice(matrix, 1), stack_of(reduction.matrix()));
      fetch_lower_twice<Where>(group, problem.b.slice(matrix, 1), stack_of(b));
      group.sync();  // Every thread's entries have arrived before others read them.
      const Tile<T> v = solve_hermitian(crew, reduction, b, problem, matrix, true);
      group.sync();  // The vectors are final before they are stored, and B is read before the next.
      store(group, stack_of(v), columns_of(problem.eigenvectors.slice(matrix, 1), 0, v.columns));
    }
  }
};

}  // namespace covey::kernels
