// The eigenproblem of any square matrix in a tile: with part of a warp for each, or with a block.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/eig/driver.h"
#include "kernels/eig/gpu/tile_worker.h"
#include "kernels/runtime/cuda/transfer.h"

namespace covey::kernels {

template <Space Where, int Lanes, Group G, class T>
COVEY_DEVICE void solve_in_tile(Subgroup<G> group, const detail::EigProblem<T>& problem,
                                bool has_vectors, std::int64_t matrix, std::byte* memory) {
  const bool in_batch = matrix < problem.a.batch;
  const auto scratch =
      scratch_at<EigScratch<T>>(memory, static_cast<int>(problem.a.rows), has_vectors);
  fetch<Where>(group, problem.a.slice(min(matrix, problem.a.batch - 1), 1),
               tiles_of(scratch.h.tile));
  group.sync();  // Every thread's entries have arrived before others read them.
  TileWorker<G, T, Lanes> worker(group, scratch, {problem, matrix}, in_batch);
  const Status status = solve_eig(worker, most_sweeps_for(worker.n())).status();
  if (in_batch && group.thread_rank() == 0) problem.status(matrix) = status;
}

/// A block is one warp. Fewer lanes for a matrix repeat less of the serial work, but leave the
/// shared memory room for fewer warps.
template <class T, class Class, bool HasVectors>
struct WarpEigKernel {
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = true;
  static constexpr int lanes = Class::lanes;
  static_assert(2 <= lanes && lanes <= warp_size);

  /// An odd multiple of what one matrix's lanes read at once keeps the matrices in other banks.
  static int bytes_for_order(int n) {
    constexpr std::size_t unit = lanes * sizeof(T);
    return static_cast<int>((ceil_div(bytes_for<EigScratch<T>>(n, HasVectors), unit) | 1) * unit);
  }

  detail::EigProblem<T> problem;
  int bytes_each = bytes_for_order(static_cast<int>(problem.a.rows));

  bool fits() const { return problem.a.rows <= Class::rows && problem.has_vectors() == HasVectors; }

  Launch launch() const {
    return {ceil_div<std::int64_t>(problem.a.batch, Class::matrices), warp_size,
            static_cast<std::size_t>(Class::matrices * bytes_each)};
  }

  template <Group G>
  COVEY_DEVICE void operator()(G warp, const BlockContext& context) const {
    const int own = warp.thread_rank() / lanes;
    solve_in_tile<Space::shared, lanes>(Subgroup<G>(warp, lanes), problem, HasVectors,
                                        context.block * Class::matrices + own,
                                        context.shared + own * bytes_each);
  }
};

template <class T, class Class>
using WarpEig = WarpEigKernel<T, Class, true>;
template <class T, class Class>
using WarpEigvals = WarpEigKernel<T, Class, false>;

template <class T, Space Where>
struct BlockEig {
  static constexpr int registers = 128;
  static constexpr bool one_warp = false;

  detail::EigProblem<T> problem;

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    for (std::int64_t matrix = context.block; matrix < problem.a.batch; matrix += context.blocks) {
      solve_in_tile<Where, 0>(Subgroup<G>(block), problem, problem.has_vectors(), matrix,
                              memory_of<Where>(context));
    }
  }
};

}  // namespace covey::kernels
