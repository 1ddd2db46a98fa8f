// Moves matrices between the caller's layout and tiles. Neighbouring threads take neighbouring
// addresses whichever way the caller's matrices lie, so row-major is as fast as column-major.
#pragma once

#include <cstdint>

#include "covey/view.h"
#include "kernels/math/roots.h"
#include "kernels/math/views.h"
#include "kernels/runtime/cuda/group.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/runtime/cuda/team.h"
#include "kernels/runtime/cuda/tile.h"

namespace covey::kernels {

/// Up to `Matrices` tiles, `stride` apart. Where one tile has too few entries to occupy a warp,
/// `Abreast` tiles are moved at once.
template <class T, int Matrices = 1, int Abreast = 1>
struct Tiles {
  T* data;
  int leading;
  int stride = 0;
};

template <class T>
COVEY_DEVICE Tiles<T> tiles_of(Tile<T> tile) {
  return {tile.data, tile.leading};
}

/// Whether the entries of a row lie closer together than those of a column.
template <class T>
COVEY_HOST_DEVICE bool runs_along_rows(const View<T>& view) {
  const auto distance = [](std::int64_t stride) { return max(stride, -stride); };
  return view.columns > 1 &&
         (view.rows == 1 || distance(view.column_stride) < distance(view.row_stride));
}

/// `count` places on one axis, and how far apart they lie in the caller's memory and in the tiles.
struct Stride {
  int count;
  std::int64_t global;
  int local;

  /// Calls `visit(global, local, number)` at each, starting from the two pointers.
  template <int Unroll, class U, class T, class Visit>
  COVEY_DEVICE void walk(U* in_view, T* in_tile, Visit visit) const {
    COVEY_UNROLL_BY(Unroll)
    for (int number = 0; number < count; ++number, in_view += global, in_tile += local)
      visit(in_view, in_tile, number);
  }
};

/// Calls `visit(entry of view, entry of tiles, row, column)` once for every entry of `view`.
///
/// A small matrix has few operations per entry, so the instructions here count. A thread keeps its
/// place along the lines in which the matrix lies, and the innermost loop only adds strides.
template <Group G, class U, class T, int Matrices, int Abreast, class Visit>
COVEY_DEVICE void for_each_entry(G group, View<U> view, Tiles<T, Matrices, Abreast> tiles,
                                 Visit visit) {
  const bool transposed = runs_along_rows(view);
  const View<U> lines = transposed ? view.transposed() : view;
  const auto length = static_cast<int>(lines.rows);
  const auto line_count = static_cast<int>(lines.columns);
  if (length == 0 || line_count == 0) return;
  const int local_along = transposed ? tiles.leading : 1;
  const int local_across = transposed ? 1 : tiles.leading;

  const int lanes = group.size() / Abreast;
  const int lane = Abreast == 1 ? group.thread_rank() : group.thread_rank() % lanes;
  const int first_matrix = Abreast == 1 ? 0 : group.thread_rank() / lanes;
  const int span = min(length, lanes);
  const int at_once = small_quotient(lanes, span);
  const int first_line = small_quotient(lane, span);
  if (first_line >= at_once) return;
  const Stride across{small_quotient(line_count - first_line + at_once - 1, at_once),
                      at_once * lines.column_stride, at_once * local_across};
  const Stride batch{
      Matrices == 1 ? 1 : ceil_div(static_cast<int>(view.batch) - first_matrix, Abreast),
      Abreast * view.batch_stride, Abreast * tiles.stride};

  COVEY_UNROLL_BY(1)
  for (int along = lane - first_line * span; along < length; along += span) {
    U* const global = &lines(first_matrix, along, first_line);
    T* const local =
        tiles.data + first_matrix * tiles.stride + along * local_along + first_line * local_across;
    const auto visit_line = [&](U* in_view, T* in_tile, int number) {
      const int line = first_line + number * at_once;
      visit(*in_view, *in_tile, transposed ? line : along, transposed ? along : line);
    };
    // The longer of the two loops goes inside.
    if constexpr (Matrices >= 8 * Abreast) {
      across.walk<1>(global, local, [&](U* in_view, T* in_tile, int number) {
        batch.walk<8>(in_view, in_tile, [&](U* x, T* y, int) { visit_line(x, y, number); });
      });
    } else {
      batch.walk<1>(global, local, [&](U* in_view, T* in_tile, int) {
        across.walk<8>(in_view, in_tile, visit_line);
      });
    }
  }
}

/// As the `Matrices` of tiles whose number and size are both chosen at launch.
inline constexpr int any_number = 0;

/// The same for so few entries that it would cost more to set up the loops than to find each one.
template <Group G, class U, class T, class Visit>
COVEY_DEVICE void for_each_of_few(G group, View<U> view, Tiles<T, any_number> tiles, Visit visit) {
  const auto columns = static_cast<int>(view.columns);
  const int each = static_cast<int>(view.rows) * columns;
  COVEY_UNROLL_BY(1)
  for (int number = group.thread_rank(); number < each * static_cast<int>(view.batch);
       number += group.size()) {
    const int matrix = small_quotient(number, each);
    const int i = small_quotient(number - matrix * each, columns);
    const int j = number - matrix * each - i * columns;
    visit(view(matrix, i, j), tiles.data[matrix * tiles.stride + j * tiles.leading + i], i, j);
  }
}

/// What the inner loop of a copy runs over. A visitor that uses the row and column is quicker if
/// that is known when compiling.
enum class Inner : std::uint8_t { longer, matrices, lines };

/// The same for such tiles. How many matrices go abreast is chosen at run time.
template <Inner Over = Inner::longer, Group G, class U, class T, class Visit>
COVEY_DEVICE void for_each_entry(G group, View<U> view, Tiles<T, any_number> tiles, Visit visit) {
  if (static_cast<int>(view.batch) * static_cast<int>(view.rows) * static_cast<int>(view.columns) <=
      2 * group.size()) {
    for_each_of_few(group, view, tiles, visit);
    return;
  }
  const bool transposed = runs_along_rows(view);
  const View<U> lines = transposed ? view.transposed() : view;
  const auto length = static_cast<int>(lines.rows);
  const auto line_count = static_cast<int>(lines.columns);
  const int local_along = transposed ? tiles.leading : 1;
  const int local_across = transposed ? 1 : tiles.leading;

  const int span = min(length, group.size());
  const int at_once = min(small_quotient(group.size(), span), line_count);
  const int abreast = small_quotient(group.size(), span * at_once);
  const int place = small_quotient(group.thread_rank(), span);
  const int first_matrix = small_quotient(place, at_once);
  const int first_line = place - first_matrix * at_once;
  if (first_matrix >= abreast) return;
  Stride inner{small_quotient(line_count - first_line + at_once - 1, at_once),
               at_once * lines.column_stride, at_once * local_across};
  Stride outer{small_quotient(static_cast<int>(view.batch) - first_matrix + abreast - 1, abreast),
               abreast * view.batch_stride, abreast * tiles.stride};
  const bool batch_is_inner = Over == Inner::longer
                                  ? static_cast<int>(view.batch) * at_once > line_count * abreast
                                  : Over == Inner::matrices;
  if (batch_is_inner) exchange(inner, outer);

  COVEY_UNROLL_BY(1)
  for (int along = group.thread_rank() - place * span; along < length; along += span) {
    T* const local =
        tiles.data + first_matrix * tiles.stride + along * local_along + first_line * local_across;
    outer.walk<1>(
        &lines(first_matrix, along, first_line), local, [&](U* in_view, T* in_tile, int of_outer) {
          inner.walk<Over == Inner::matrices ? 4 : 8>(
              in_view, in_tile, [&](U* x, T* y, int of_inner) {
                const int line = first_line + (batch_is_inner ? of_outer : of_inner) * at_once;
                visit(*x, *y, transposed ? line : along, transposed ? along : line);
              });
        });
  }
}

/// Calls `visit(entry of view, entry of own)` for a vector of the one matrix that `group` solves.
template <Group G, class U, class T, class Visit>
COVEY_DEVICE void for_each_of_vector(G group, View<U> view, std::int64_t matrix, T* own,
                                     Visit visit) {
  U* global = &view(matrix, group.thread_rank());
  COVEY_UNROLL_BY(1)
  for (int i = group.thread_rank(); i < static_cast<int>(view.rows); i += group.size()) {
    visit(*global, own[i]);
    global += group.size() * view.row_stride;
  }
}

/// A copy into shared memory is only started, so that all of a thread's are in flight at once.
template <Space Where, Group G, class T>
COVEY_DEVICE void fetch_entry(G group, T& local, const T& global) {
  if constexpr (Where == Space::shared) {
    group.fetch(local, global);
  } else {
    local = global;
  }
}

template <Space Where, Group G, class T, int Matrices, int Abreast>
COVEY_DEVICE void start_fetch(G group, View<const T> from, Tiles<T, Matrices, Abreast> to) {
  for_each_entry(group, from, to, [&](const T& global, T& local, int, int) {
    fetch_entry<Where>(group, local, global);
  });
}

/// Also waits for the fetches that this thread started before.
template <Space Where, Group G, class T, int Matrices, int Abreast>
COVEY_DEVICE void fetch(G group, View<const T> from, Tiles<T, Matrices, Abreast> to) {
  start_fetch<Where>(group, from, to);
  group.await_fetches();
}

template <Group G, class T, int Matrices, int Abreast>
COVEY_DEVICE void store(G group, Tiles<T, Matrices, Abreast> from, View<T> to) {
  for_each_entry(group, to, from, [](T& global, const T& local, int, int) { global = local; });
}

/// For one flagged matrix, of any size. This is rare, and need not be quick.
template <Group G, class T>
COVEY_DEVICE void fill(G group, View<T> view, T value) {
  for (std::int64_t j = 0; j < view.columns; ++j) {
    for (std::int64_t i = group.thread_rank(); i < view.rows; i += group.size())
      view(0, i, j) = value;
  }
}

}  // namespace covey::kernels
