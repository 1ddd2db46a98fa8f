// The eigenpairs of a real symmetric tridiagonal matrix, by a subgroup of at least n threads.
//
// As in LAPACK's stedc, the matrix is torn into leaves, here of 2 x 2, which are merged level by
// level. Unlike the QL iteration this has no serial recurrence, and unlike inverse iteration it
// needs no care for clusters. The eigenvalues never depend on the vectors, so they are the same
// bits with them or without.
#pragma once

#include <cmath>

#include "kernels/eigh/gpu/merge.h"
#include "kernels/eigh/gpu/ordering.h"
#include "kernels/eigh/gpu/tridiagonal.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/runtime/cuda/tile.h"

namespace covey::kernels {

/// The vectors' leading dimension: whole bands of rows, and a packet more to spread columns over
/// the banks.
template <class R>
COVEY_HOST_DEVICE constexpr int eigenvector_leading(int n, int band) {
  constexpr int packet = 16 / sizeof(R);
  return (ceil_div(round_up(n, band), packet) | 1) * packet;
}

/// `Rows` neighbouring entries of a vector, moved in the widest accesses.
template <class R, int Rows>
struct alignas(min<int>(16, Rows * sizeof(R))) RowBand {
  R row[Rows];
};

/// The eigenpair at `position` of its 2 x 2 leaf, by one Jacobi rotation.
template <class R>
COVEY_DEVICE Eigenpair<R> leaf(const Tridiagonal<R>& t, int position) {
  const int top = position & -2;
  const R a = t.d[top] - std::abs(t.off_diagonal(top - 1));
  const R b = t.off_diagonal(top);
  const R c = top + 1 < t.n ? t.d[top + 1] - std::abs(t.off_diagonal(top + 1)) : 0;
  const R spread = (c - a) / 2;
  const R radius2 = spread * spread + b * b;
  const R tangent = radius2 < Format<R>::least_square
                        ? 0
                        : b * reciprocal(spread + std::copysign(root(radius2).value, spread));
  const R cosine = root(1 + tangent * tangent).inverse;
  if (position == top) return {a - tangent * b, cosine, -tangent * cosine};
  return {c + tangent * b, tangent * cosine, cosine};
}

/// The rows from `top` on of a merged vector. They lie in one half of the subproblem, and only that
/// half's vectors are non-zero there.
template <int Rows, class R>
COVEY_DEVICE RowBand<R, Rows> merged_band(const MergedVector<R>& merged, const Pole<R>* terms,
                                          Tile<R> z, int top, int half) {
  const auto band_of = [&](int k) {
    return *reinterpret_cast<const RowBand<R, Rows>*>(&z(top, k));
  };
  const int begin = top & -half;
  RowBand<R, Rows> sum{};
  if (merged.inverse_norm == 0)
    return (merged.position & -half) == begin ? band_of(merged.position) : sum;
  COVEY_UNROLL_BY(2)
  for (int k = begin; k < min(begin + half, z.rows); ++k) {
    const R coefficient = merged.coefficient(terms[k]) * merged.inverse_norm;
    const RowBand<R, Rows> old = band_of(k);
    COVEY_UNROLL
    for (int i = 0; i < Rows; ++i) sum.row[i] += coefficient * old.row[i];
  }
  return sum;
}

/// Overwrites the first `columns` of `z` with the merged vectors. A row of the new
/// vectors depends only on that row of the old, so they are replaced a band of rows at a time.
/// Threads beyond one for each column take further bands.
template <int Rows, Group G, class R>
COVEY_DEVICE void mix_vectors(Subgroup<G> group, const MergeScratch<R>& scratch, Tile<R> z,
                              int columns, int half, bool writes) {
  if constexpr (Rows > 2) {
    if (half < Rows) {
      mix_vectors<Rows / 2>(group, scratch, z, columns, half, writes);
      return;
    }
  }
  const int shift = log2_of(2 * columns - 1);
  const int column = group.thread_rank() & ((1 << shift) - 1);
  const int turns = max(group.size() >> shift, 1);
  const int turn = group.thread_rank() >> shift;
  const MergedVector<R> merged = scratch.vectors[min(column, columns - 1)];
  const Subproblem rows(merged.position, half, z.rows);
  COVEY_UNROLL_BY(1)
  for (int done = 0; done < min(2 * half, z.rows); done += turns * Rows) {
    const int top = rows.begin + done + turn * Rows;
    const bool works = writes && column < columns && turn < turns && top < rows.end;
    RowBand<R, Rows> band;
    if (works) band = merged_band<Rows>(merged, scratch.terms, z, top, half);
    group.sync();  // These rows of the old vectors have been read before they are overwritten.
    if (works) *reinterpret_cast<RowBand<R, Rows>*>(&z(top, column)) = band;
  }
}

/// Returns one eigenvalue to each of the first n threads, and writes the vectors from index `first`
/// on to the `z.columns` columns of `z`. If `z` has any columns, it has room for n. Unless it
/// `writes`, a subgroup only keeps in lockstep with its warp. The caller has a barrier before, and
/// needs one after.
template <int BandRows, Group G, class R>
COVEY_DEVICE Eigenvalue<R> divide_and_conquer(Subgroup<G> group, const Tridiagonal<R>& t, int first,
                                              Tile<R> z, bool writes) {
  const auto scratch = t.template borrow<MergeScratch<R>>();
  const bool present = group.thread_rank() < t.n;
  const bool wants_vectors = z.columns > 0;
  Eigenpair<R> pair{};
  if (present) pair = leaf(t, group.thread_rank());
  if (present && wants_vectors && writes) {
    *reinterpret_cast<RowBand<R, 2>*>(&z(group.thread_rank() & -2, group.thread_rank())) = {
        pair.first, pair.last};
  }

  Eigenvalue<R> own;
  // Even a single leaf goes through one level, which puts its vectors in order.
  COVEY_UNROLL_BY(1)
  for (int half = 2;; half *= 2) {
    const bool is_top = 2 * half >= t.n;
    Merge merge(group, scratch, t.e, t.n, half, pair);
    own.value = pair.value = merge.solve(pair.value, own.converged);
    if (is_top) own.index = sorted_index(group, scratch.keys, t.n, own.value);
    if (is_top && !wants_vectors) return own;

    const MergedVector<R> merged = merge.mix(pair);
    const int column = is_top ? own.index - first : group.thread_rank();
    if (present && column >= 0) scratch.vectors[column] = merged;
    group.sync();  // The merged vectors are posted, and the ends read, before the next step.
    if (wants_vectors)
      mix_vectors<BandRows>(group, scratch, z, is_top ? z.columns : t.n, half, writes);
    if (is_top) return own;
  }
}

}  // namespace covey::kernels
