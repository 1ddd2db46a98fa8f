// The SVD of a matrix that a group of the user's kernel holds, and which is reduced where it lies.
#pragma once

#include "covey/status.h"
#include "kernels/device/arguments.h"
#include "kernels/svd/gpu/driver.h"
#include "kernels/svd/gpu/reduction_in_memory.h"
#include "lib/operations/svd.h"

namespace covey::kernels {

template <class T>
struct DeviceSvd {
  struct Scratch {
    COVEY_HOST_DEVICE constexpr Scratch(Arena& arena, int rows, int columns, bool with_vectors)
        : reduction(arena,
                    BlockSvdLayout<T>{rows, columns, 1, rows, with_vectors ? columns : 0, 0}),
          status(arena.take<Status>(1)) {}

    BidiagonalisationScratch<T> reduction;
    Status* status;
  };

  COVEY_HOST_DEVICE static constexpr std::size_t bytes(int rows, int columns, bool with_vectors) {
    return device_scratch_bytes<Scratch>(rows, columns, with_vectors);
  }

  /// Unless `vh` is empty, U overwrites `a`.
  template <Group G>
  COVEY_DEVICE static Status solve(G group, Tile<T> a, Real<T>* values, Tile<T> vh, void* memory) {
    COVEY_REQUIRE(a.rows >= a.columns, "covey::device: svd needs at least as many rows as columns");
    COVEY_REQUIRE(a.columns <= group.size(), "covey::device: svd needs a thread for each column");
    const bool with_vectors = vh.columns > 0;
    const auto scratch = scratch_at<Scratch>(memory, a.rows, a.columns, with_vectors);
    detail::SvdProblem<T> problem{};
    problem.form = with_vectors ? detail::SvdForm::factors : detail::SvdForm::values;
    problem.a = as_view<const T>(a.data, a.rows, a.columns, a.leading);
    problem.values = as_view(values, a.columns);
    problem.long_result = as_view(a.data, a.rows, vh.columns, a.leading);
    problem.short_result = as_view(vh.data, vh.rows, vh.columns, vh.leading).transposed();
    problem.status = as_view(scratch.status);

    group.sync();  // The caller has written the matrix, and is done with the scratch.
    BlockBidiagonalisation<G, T> reduction(group, width_for(group, a), scratch.reduction, a);
    solve_svd(Subgroup<G>(group), reduction, problem, {0});
    return shared_status(group, problem.status(0));
  }
};

}  // namespace covey::kernels
