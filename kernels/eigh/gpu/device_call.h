// The Hermitian eigenproblem of a matrix that a group of the user's kernel holds, and which is
// reduced where it lies.
#pragma once

#include "covey/status.h"
#include "kernels/device/arguments.h"
#include "kernels/eigh/gpu/driver.h"
#include "kernels/eigh/gpu/reduction_in_memory.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "lib/operations/eigh.h"

namespace covey::kernels {

template <class T>
struct DeviceEigh {
  struct Scratch {
    COVEY_HOST_DEVICE constexpr Scratch(Arena& arena, int n, bool with_vectors)
        : reduction(arena, BlockEighLayout<T>{n, 1, n, with_vectors ? n : 0, 0}),
          status(arena.take<Status>(1)) {}

    ReductionScratch<T> reduction;
    Status* status;
  };

  COVEY_HOST_DEVICE static constexpr std::size_t bytes(int n, bool with_vectors) {
    return device_scratch_bytes<Scratch>(n, with_vectors);
  }

  /// The eigenvectors, if the problem has any, overwrite `a`.
  template <Group G>
  COVEY_DEVICE static Status solve(G group, Tile<T> a, detail::EighProblem<T> problem,
                                   void* memory) {
    const int width = width_for(group, a);
    const auto scratch = scratch_at<Scratch>(memory, a.rows, problem.eigenvectors.columns > 0);
    problem.status = as_view(scratch.status);

    group.sync();  // The caller has written its triangle before other threads mirror it.
    for_each_column(group, width, a.rows, a.columns, [&](int j, RowRange range) {
      range.for_each_row(j + 1, [&](int i) {
        (problem.conjugated ? a(i, j) : a(j, i)) = problem.conjugated ? a(j, i) : a(i, j);
      });
    });
    BlockReduction<G, T> reduction(group, width, scratch.reduction, a);
    group.sync();  // Both triangles are written before teams read their columns.
    const Tile<T> v =
        solve_hermitian(Subgroup<G>(group), reduction, PencilScratch<T>{}, problem, 0, true);
    group.sync();  // The vectors are final before other threads copy them.
    assign(group, width, a.first_columns(v.columns), [&](int i, int j) { return v(i, j); });
    return shared_status(group, problem.status(0));
  }
};

}  // namespace covey::kernels
