// Moves matrices between the caller's layout and tiles. Neighbouring threads take neighbouring
// addresses whichever way the caller's matrices lie, so row-major is as fast as column-major.
#pragma once

#include <cstdint>

#include "covey/view.h"
#include "kernels/group/group.h"
#include "kernels/group/launch.h"
#include "kernels/group/tile.h"

namespace covey::kernels {

/// Up to `Matrices` tiles, `stride` apart. Where one has too few entries to occupy a warp,
/// `Abreast` of them are moved side by side.
template <class T, int Matrices = 1, int Abreast = 1>
struct Stack {
  T* data;
  int leading;
  int stride = 0;
};

template <class T>
COVEY_DEVICE Stack<T> stack_of(Tile<T> tile) {
  return {tile.data, tile.leading};
}

/// Up to `count` columns, from `first` on.
template <class T>
COVEY_DEVICE View<T> columns_of(View<T> view, std::int64_t first, int count) {
  view.data += first * view.column_stride;
  view.columns = min<std::int64_t>(count, view.columns - first);
  return view;
}

/// Whether the entries of a row lie closer together than those of a column.
template <class T>
COVEY_HOST_DEVICE bool runs_along_rows(const View<T>& view) {
  const auto distance = [](std::int64_t stride) { return max(stride, -stride); };
  return view.columns > 1 &&
         (view.rows == 1 || distance(view.column_stride) < distance(view.row_stride));
}

/// Calls `visit(entry of view, entry of stack, row, column)` once for every entry of `view`.
template <Group G, class U, class T, int Matrices, int Abreast, class Visit>
COVEY_DEVICE void for_each_entry(G group, View<U> view, Stack<T, Matrices, Abreast> stack,
                                 Visit visit) {
  const bool transposed = runs_along_rows(view);
  const View<U> walk = transposed ? view.transposed() : view;
  const auto length = static_cast<unsigned>(walk.rows);
  if (length == 0) return;

  // A thread finds its place once, and then visits that entry of each of its matrices.
  const unsigned lanes = group.size() / Abreast;
  const unsigned lane = Abreast == 1 ? group.rank() : group.rank() % lanes;
  const int first = Abreast == 1 ? 0 : static_cast<int>(group.rank() / lanes);
  const int remaining = static_cast<int>(view.batch) - first;
  unsigned along = lane % length;
  unsigned across = lane / length;
  COVEY_UNROLL_BY(1)
  while (across < static_cast<unsigned>(walk.columns)) {
    const auto i = static_cast<int>(transposed ? across : along);
    const auto j = static_cast<int>(transposed ? along : across);
    U* global = &walk(first, along, across);
    T* const local = stack.data + first * stack.stride + j * stack.leading + i;
    COVEY_UNROLL
    for (int matrix = 0; matrix < Matrices; matrix += Abreast) {
      if (Matrices == 1 || matrix < remaining) visit(*global, local[matrix * stack.stride], i, j);
      global += Abreast * view.batch_stride;
    }
    along += lanes % length;
    across += lanes / length;
    if (along >= length) {
      along -= length;
      ++across;
    }
  }
}

/// A copy into shared memory is only started, so that all of a thread's are in flight at once.
template <Home Where, Group G, class T>
COVEY_DEVICE void fetch_entry(G group, T& local, const T& global) {
  if constexpr (Where == Home::shared) {
    group.fetch(local, global);
  } else {
    local = global;
  }
}

template <Home Where, Group G, class T, int Matrices, int Abreast>
COVEY_DEVICE void start_fetch(G group, View<const T> from, Stack<T, Matrices, Abreast> to) {
  for_each_entry(group, from, to, [&](const T& global, T& local, int, int) {
    fetch_entry<Where>(group, local, global);
  });
}

/// Also waits for the fetches that this thread started before.
template <Home Where, Group G, class T, int Matrices, int Abreast>
COVEY_DEVICE void fetch(G group, View<const T> from, Stack<T, Matrices, Abreast> to) {
  start_fetch<Where>(group, from, to);
  group.await_fetches();
}

template <Group G, class T, int Matrices, int Abreast>
COVEY_DEVICE void store(G group, Stack<T, Matrices, Abreast> from, View<T> to) {
  for_each_entry(group, to, from, [](T& global, const T& local, int, int) { global = local; });
}

/// For one flagged matrix, of any size. This is rare, and need not be quick.
template <Group G, class T>
COVEY_DEVICE void fill(G group, View<T> view, T value) {
  for (std::int64_t j = 0; j < view.columns; ++j) {
    for (std::int64_t i = group.rank(); i < view.rows; i += group.size()) view(0, i, j) = value;
  }
}

}  // namespace covey::kernels
