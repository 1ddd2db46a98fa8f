// The eigenpairs of a real symmetric tridiagonal matrix, by a crew of at least n threads.
//
// The matrix is torn into 2 x 2 blocks, which are merged level by level. Unlike the QL iteration
// this has no serial recurrence, and unlike inverse iteration it needs no care for clusters. The
// eigenvalues never depend on the vectors, so they are the same bits with them or without.
#pragma once

#include <cmath>

#include "kernels/eigh/merge.h"
#include "kernels/eigh/ordering.h"
#include "kernels/eigh/tridiagonal.h"
#include "kernels/group/crew.h"
#include "kernels/group/tile.h"

namespace covey::kernels {

/// Room for the vectors: whole panels of rows, and a packet more to spread columns over the banks.
template <class R>
COVEY_HOST_DEVICE constexpr int eigenvector_leading(int n, int panel) {
  constexpr int packet = 16 / sizeof(R);
  return (ceil_div(round_up(n, panel), packet) | 1) * packet;
}

/// `Rows` neighbouring entries of a vector, moved in the widest accesses.
template <class R, int Rows>
struct alignas(min<int>(16, Rows * sizeof(R))) Panel {
  R row[Rows];
};

/// The eigenpair at `position` of its torn 2 x 2 block, by one Jacobi rotation.
template <class R>
COVEY_DEVICE Eigenpair<R> leaf(const Tridiagonal<R>& t, int position) {
  const int top = position & -2;
  const R a = t.d[top] - std::abs(t.joint(top - 1));
  const R b = t.joint(top);
  const R c = top + 1 < t.n ? t.d[top + 1] - std::abs(t.joint(top + 1)) : 0;
  const R spread = (c - a) / 2;
  const R radius2 = spread * spread + b * b;
  const R tangent = radius2 < Format<R>::least_square
                        ? 0
                        : b * reciprocal(spread + std::copysign(root(radius2).value, spread));
  const R cosine = root(1 + tangent * tangent).inverse;
  if (position == top) return {a - tangent * b, cosine, -tangent * cosine};
  return {c + tangent * b, tangent * cosine, cosine};
}

/// Rows from `top` on of the vector that a recipe makes. They lie in one half of its block, and
/// only that half's vectors are non-zero there.
template <int Rows, class R>
COVEY_DEVICE Panel<R, Rows> mixed_panel(const Recipe<R>& recipe, const Pole<R>* terms, Tile<R> z,
                                        int top, int half) {
  const auto panel_of = [&](int k) { return *reinterpret_cast<const Panel<R, Rows>*>(&z(top, k)); };
  const int begin = top & -half;
  Panel<R, Rows> sum{};
  if (recipe.inverse_norm == 0)
    return (recipe.position & -half) == begin ? panel_of(recipe.position) : sum;
  COVEY_UNROLL_BY(2)
  for (int k = begin; k < min(begin + half, z.rows); ++k) {
    const R amount = recipe.amount(terms[k]) * recipe.inverse_norm;
    const Panel<R, Rows> old = panel_of(k);
    COVEY_UNROLL
    for (int i = 0; i < Rows; ++i) sum.row[i] += amount * old.row[i];
  }
  return sum;
}

/// Overwrites the first `columns` of `z` with the vectors of the board's recipes. A row of the new
/// vectors depends only on that row of the old, so they are replaced a panel of rows at a time.
/// Threads beyond one for each column take further panels.
template <int Rows, Group G, class R>
COVEY_DEVICE void mix_vectors(Crew<G> crew, const MergeBoard<R>& board, Tile<R> z, int columns,
                              int half, bool writes) {
  if constexpr (Rows > 2) {
    if (half < Rows) {
      mix_vectors<Rows / 2>(crew, board, z, columns, half, writes);
      return;
    }
  }
  const int shift = log2_of(2 * columns - 1);
  const int column = crew.rank() & ((1 << shift) - 1);
  const int turns = max(crew.size() >> shift, 1);
  const int turn = crew.rank() >> shift;
  const Recipe<R> recipe = board.recipes[min(column, columns - 1)];
  const Halves block(recipe.position, half, z.rows);
  COVEY_UNROLL_BY(1)
  for (int done = 0; done < min(2 * half, z.rows); done += turns * Rows) {
    const int top = block.begin + done + turn * Rows;
    const bool works = writes && column < columns && turn < turns && top < block.end;
    Panel<R, Rows> panel;
    if (works) panel = mixed_panel<Rows>(recipe, board.terms, z, top, half);
    crew.sync();  // These rows of the old vectors have been read before they are overwritten.
    if (works) *reinterpret_cast<Panel<R, Rows>*>(&z(top, column)) = panel;
  }
}

/// Returns one eigenvalue to each of the first n threads, and writes the vectors of those ranked
/// from `first` on to the `z.columns` columns of `z`. Unless there are none, `z` has room for n.
/// A crew that `writes` nothing only goes through the motions with its warp. The caller has a
/// barrier before, and needs one after.
template <int PanelRows, Group G, class R>
COVEY_DEVICE Eigenvalue<R> divide_and_conquer(Crew<G> crew, const Tridiagonal<R>& t, int first,
                                              Tile<R> z, bool writes) {
  static_assert(MergeBoard<R>::reals_per_entry <= Tridiagonal<R>::scratch_per_row);
  const MergeBoard<R> board(t.scratch, t.capacity);
  const bool present = crew.rank() < t.n;
  const bool wants_vectors = z.columns > 0;
  Eigenpair<R> pair{};
  if (present) pair = leaf(t, crew.rank());
  if (present && wants_vectors && writes) {
    *reinterpret_cast<Panel<R, 2>*>(&z(crew.rank() & -2, crew.rank())) = {pair.first, pair.last};
  }

  Eigenvalue<R> own;
  // Even a single leaf goes through one level, which puts its vectors in order.
  COVEY_UNROLL_BY(1)
  for (int half = 2;; half *= 2) {
    const bool is_top = 2 * half >= t.n;
    Merge merge(crew, board, t.e, t.n, half, pair);
    own.value = pair.value = merge.solve(pair.value, own.converged);
    if (is_top) own.rank = rank_of(crew, board.keys, t.n, own.value);
    if (is_top && !wants_vectors) return own;

    const Recipe<R> recipe = merge.mix(pair);
    const int column = is_top ? own.rank - first : crew.rank();
    if (present && column >= 0) board.recipes[column] = recipe;
    crew.sync();  // The recipes are written before they are read, and the ends read before reuse.
    if (wants_vectors)
      mix_vectors<PanelRows>(crew, board, z, is_top ? z.columns : t.n, half, writes);
    if (is_top) return own;
  }
}

}  // namespace covey::kernels
