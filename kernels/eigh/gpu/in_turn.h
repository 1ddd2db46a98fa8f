// How a block that has a matrix to itself takes its share of the batch, and moves each matrix
// between the caller's memory and its tiles.
#pragma once

#include <cstdint>

#include "kernels/eigh/gpu/driver.h"
#include "kernels/eigh/gpu/hermitian.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/runtime/cuda/transfer.h"
#include "lib/operations/eigh.h"

namespace covey::kernels {

template <class T>
COVEY_HOST_DEVICE PencilScratch<T> take_pencil(Arena& arena, int n, int leading) {
  return {take_tile<T>(arena, n, n, leading), arena.take<Real<T>>(n), arena.take<PencilRow>(n)};
}

/// Sets `to(i, j)` to `from(i, j)`, with neighbouring lanes on neighbouring i. Both lie in global
/// memory, so each thread has many loads in flight before it stores.
template <Group G, class From, class To>
COVEY_DEVICE void copy_in_bursts(G group, int rows, int columns, From from, To to) {
  for_each_column(group, 8, rows, columns, [&](int j, RowRange range) {
    in_bursts<16>(
        range.lane, range.width, range.end, [&](int i) { return from(i, j); },
        [&](int i, const auto& entry) { to(i, j) = entry; });
  });
}

template <Space Where, Group G, class T>
COVEY_DEVICE void fetch_hermitian(G group, View<const T> from, Tile<T> to) {
  if constexpr (Where == Space::shared) {
    fetch_lower_twice(group, from, tiles_of(to));
  } else {
    copy_in_bursts(
        group, to.rows, to.columns, [&](int i, int j) { return from(0, max(i, j), min(i, j)); },
        to);
  }
}

template <Space Where, Group G, class T>
COVEY_DEVICE void store_vectors(G group, Tile<T> from, View<T> to) {
  if constexpr (Where == Space::shared) {
    store(group, tiles_of(from), to);
  } else {
    const bool by_rows = runs_along_rows(to);
    const View<T> lines = by_rows ? to.transposed() : to;
    copy_in_bursts(
        group, static_cast<int>(lines.rows), static_cast<int>(lines.columns),
        [&](int i, int j) { return by_rows ? from(j, i) : from(i, j); },
        [&](int i, int j) -> T& { return lines(0, i, j); });
  }
}

/// A block solves every `blocks`th matrix. Its tiles lie `Where`.
template <Space Where, Group G, class T, class Reduction>
COVEY_DEVICE void solve_in_turn(G group, const BlockContext& context, Reduction& reduction,
                                const PencilScratch<T>& pencil,
                                const detail::EighProblem<T>& problem) {
  const Subgroup<G> subgroup(group);
  for (std::int64_t matrix = context.block; matrix < problem.a.batch; matrix += context.blocks) {
    fetch_hermitian<Where>(group, problem.a.slice(matrix, 1), reduction.matrix());
    fetch_hermitian<Where>(group, problem.b.slice(matrix, 1), pencil.b);
    group.sync();  // Every thread's entries have arrived before others read them.
    const Tile<T> v = solve_hermitian(subgroup, reduction, pencil, problem, matrix, true);
    group.sync();  // The vectors are final before they are stored, and B is read before the next.
    store_vectors<Where>(group, v, columns_of(problem.eigenvectors.slice(matrix, 1), 0, v.columns));
  }
}

}  // namespace covey::kernels
