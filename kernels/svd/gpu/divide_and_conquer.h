// The SVD of a real upper bidiagonal matrix, by a subgroup of at least n threads.
//
// As in LAPACK's bdsdc, the matrix is cut into leaves, here of two columns, which are merged level
// by level. Both sets of vectors are orthogonal at any rank. The values never depend on the
// vectors, so they are the same bits with them or without.
#pragma once

#include <cmath>

#include "kernels/svd/gpu/merge.h"

namespace covey::kernels {

/// What the solver hands to one thread.
template <class R>
struct SingularValue {
  R value = 0;
  int index = no_index;  ///< In descending order.
  bool converged = true;
  /// Over all threads, these multiply to the determinants of both sets of vectors.
  R orientation = 1;
};

/// Scales the matrix, and returns by which exponent. One that is not `is_finite` becomes zeros. The
/// caller has a barrier before, and needs one after.
template <Group G, class R>
COVEY_DEVICE int scale_bidiagonal(Subgroup<G> group, const Bidiagonal<R>& b, bool is_finite) {
  const int k = group.thread_rank();
  const R d = is_finite && k < b.n ? b.d[k] : 0;
  const R e = is_finite && k < b.n - 1 ? b.e[k] : 0;
  const Scaling<R> scaling(group.reduce(max(magnitude(d), magnitude(e)), Max{}),
                           bidiagonal_exponent);
  if (k < b.n) {
    b.d[k] = d * scaling.factor();
    b.e[k] = e * scaling.factor();
  }
  return scaling.shift();
}

/// The triplet at one position of a leaf [f g; 0 h]. The larger comes first.
template <class R>
struct Leaf {
  RowBand<R, 2> left;
  Eigenpair<R> right;
  R orientation = 1;

  /// The first right vector comes from B^T B, and the first left one from that. Each second vector
  /// is at right angles to the first.
  COVEY_DEVICE Leaf(const Bidiagonal<R>& b, int position) {
    const int top = position & -2;
    const R f = b.d[top];
    const R g = b.e[top];
    const bool has_two_rows = top + 2 == b.n;
    const R h = has_two_rows ? b.d[top + 1] : 0;
    const R spread = (f * f - (g * g + h * h)) / 2;
    const R joint = f * g;
    const R far = std::abs(spread) + root(spread * spread + joint * joint + tiny * tiny).value;
    const Direction v = spread >= 0 ? Direction(far, joint) : Direction(joint, far);
    const Direction u(f * v.x + g * v.y, h * v.y);
    const R larger = u.x * (f * v.x + g * v.y) + u.y * (h * v.y);
    const R smaller = u.x * (h * v.x) - u.y * (g * v.x - f * v.y);
    const R sign = (position == top ? larger : smaller) < 0 ? -1 : 1;
    // With one row, the left vectors are just the first one's first entry.
    orientation = position == top && !has_two_rows && u.x < 0 ? -sign : sign;
    if (position == top) {
      left = {u.x * sign, u.y * sign};
      right = {std::abs(larger), v.x, v.y};
    } else {
      left = {-u.y * sign, u.x * sign};
      right = {std::abs(smaller), -v.y, v.x};
    }
  }

 private:
  /// Its square is the least that counts.
  static constexpr R tiny = sizeof(R) == sizeof(float) ? R(0x1p-50) : R(0x1p-480);

  /// A unit vector. One with no length lies along x.
  struct Direction {
    R x = 1;
    R y = 0;

    COVEY_DEVICE Direction(R along_x, R along_y) {
      const R length2 = along_x * along_x + along_y * along_y;
      if (length2 < Format<R>::least_square) return;
      const R inverse = root(length2).inverse;
      x = along_x * inverse;
      y = along_y * inverse;
    }
  };
};

/// Returns one singular value to each of the first n threads, and writes the vectors of the largest
/// to the columns of `z`. If `z` has any columns, it has room for n. The caller has a barrier
/// before, and needs one after.
template <int BandRows, Group G, class R>
COVEY_DEVICE SingularValue<R> divide_and_conquer(Subgroup<G> group, const Bidiagonal<R>& b,
                                                 RealVectors<R> z) {
  const auto scratch = b.template borrow<SvdMergeScratch<R>>();
  const int position = group.thread_rank();
  const bool is_present = position < b.n;
  const bool wants_vectors = z.left.columns > 0;
  SingularValue<R> own;
  Eigenpair<R> pair{};
  if (is_present) {
    const Leaf<R> leaf(b, position);
    pair = leaf.right;
    own.orientation = leaf.orientation;
    if (wants_vectors)
      TwoBands<R, 2>{leaf.left, {pair.first, pair.last}}.store(z, position & -2, position);
  }

  // Even a single leaf goes through one level, which puts its vectors in order.
  COVEY_UNROLL_BY(1)
  for (int half = 2;; half *= 2) {
    const bool is_top = 2 * half >= b.n;
    SvdMerge merge(group, scratch, b, half, pair);
    own.orientation *= merge.orientation();
    own.value = pair.value = merge.solve(pair.value, own.converged);
    if (is_top) own.index = sorted_index(group, scratch.secular.keys, b.n, -own.value);
    if (is_top && !wants_vectors) return own;

    const MergedPair<R> merged = merge.mix(pair);
    if (is_present) scratch.pairs[is_top ? own.index : position] = merged;
    group.sync();  // The merged pairs are posted before other threads form their vectors.
    if (wants_vectors) {
      mix_vectors<BandRows, 1>(group, scratch.pairs, SingularVectorMixer<R>{scratch.terms, z}, b.n,
                               is_top ? z.left.columns : b.n, half);
    }
    if (is_top) return own;
  }
}

}  // namespace covey::kernels
