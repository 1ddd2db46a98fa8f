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

/// Returns one eigenvalue to each of the first n threads, and writes the vectors from index `first`
/// on to the `z.columns` columns of `z`. If `z` has any columns, it has room for n. Unless it
/// `writes`, a subgroup only keeps in lockstep with its warp. The caller has a barrier before, and
/// needs one after.
template <int BandRows, int Abreast, Group G, class R>
COVEY_DEVICE Eigenvalue<R> divide_and_conquer(Subgroup<G> group, const Tridiagonal<R>& t, int first,
                                              Tile<R> z, bool writes) {
  const auto scratch = t.template borrow<MergeScratch<R>>();
  const bool present = group.thread_rank() < t.n;
  const bool wants_vectors = z.columns > 0;
  Eigenpair<R> pair{};
  if (present) pair = leaf(t, group.thread_rank());
  if (present && wants_vectors && writes)
    RowBand<R, 2>{pair.first, pair.last}.store(z, group.thread_rank() & -2, group.thread_rank());

  Eigenvalue<R> own;
  // Even a single leaf goes through one level, which puts its vectors in order.
  COVEY_UNROLL_BY(1)
  for (int half = 2;; half *= 2) {
    const bool is_top = 2 * half >= t.n;
    Merge merge(group, scratch, t.e, t.n, half, pair);
    own.value = pair.value = merge.solve(pair.value, own.converged);
    if (is_top) own.index = sorted_index(group, scratch.secular.keys, t.n, own.value);
    if (is_top && !wants_vectors) return own;

    const MergedVector<R> merged = merge.mix(pair);
    const int column = is_top ? own.index - first : group.thread_rank();
    if (present && column >= 0) scratch.vectors[column] = merged;
    group.sync();  // The merged vectors are posted, and the ends read, before the next step.
    if (wants_vectors) {
      const Tile<R> mixed{z.data, z.rows, is_top ? z.columns : t.n, z.leading};
      mix_vectors<BandRows, Abreast>(group, scratch.vectors,
                                     EigenvectorMixer<R>{scratch.terms, mixed}, t.n, mixed.columns,
                                     half, writes);
    }
    if (is_top) return own;
  }
}

}  // namespace covey::kernels
