// One step of divide and conquer for a bidiagonal matrix, as in LAPACK's lasd1.
//
// A position is a column. A subproblem has one row fewer than columns, unless it ends the matrix.
// So it has a right null vector, which lies at its last position, with a value of zero and a left
// vector of its own in the missing row. The row that joins two halves takes the place of the first
// half's missing one. In the halves' vectors the whole is then
//
//   M = diag(values), with the row of the *junction* replaced by z.
//
// The squares of M's singular values are the roots of a secular equation with poles values^2 and
// weights z^2. For a root x, the right vector is z / (values^2 - x), and the left one is M times
// that. The two null vectors share a pole at zero: a rotation gives all of their weight to the
// junction, and leaves the null vector of the whole.
#pragma once

#include <cmath>

#include "kernels/primitives/gpu/row_bands.h"
#include "kernels/svd/gpu/bidiagonal.h"
#include "kernels/svd/truncation.h"

namespace covey::kernels {

/// What one position adds to the merged vectors.
template <class R>
struct alignas(16) Term {
  /// Keeps the squares of the coefficients in range. Normalising undoes it.
  static constexpr R damping = R{1} / (1 << 20);

  R pole;
  R weight;  ///< The signed root of its implied weight, damped.
  R value;   ///< The root of the pole.
};

/// The singular value that a root stands for.
template <class R>
COVEY_DEVICE Root<R> value_at(SecularRoot<R> x) {
  return root(x.origin + x.offset);
}

/// A pair of singular vectors of a merge, as combinations of the halves' own.
template <class R>
struct MergedPair {
  /// If the pair has deflated, these are instead the shares of its own right vector, or of the two
  /// null vectors, in the first half and in the second.
  SecularRoot<R> root;
  R inverse_norm;  ///< Of the right vector. It is 0 for a pair that has deflated.
  int position;

  COVEY_DEVICE R coefficient(const Term<R>& term) const {
    return term.weight * quick_reciprocal(root.distance_to(term.pole));
  }
};

template <class R>
struct SvdMergeScratch {
  Term<R>* terms;
  MergedPair<R>* pairs;
  SecularScratch<R> secular;

  COVEY_HOST_DEVICE constexpr SvdMergeScratch(Arena& arena, int capacity)
      : terms(arena.take<Term<R>>(capacity)),
        pairs(arena.take<MergedPair<R>>(capacity)),
        secular(arena, capacity) {}
};

template <class R, int Rows>
struct TwoBands {
  RowBand<R, Rows> left;
  RowBand<R, Rows> right;

  COVEY_DEVICE void store(const RealVectors<R>& z, int top, int column) const {
    left.store(z.left, top, column);
    right.store(z.right, top, column);
  }
};

/// See `mix_vectors`. Only one half's vectors are non-zero in a band.
template <class R>
struct SingularVectorMixer {
  const Term<R>* terms;
  RealVectors<R> z;

  template <int Rows>
  COVEY_DEVICE TwoBands<R, Rows> band(const MergedPair<R> (&pairs)[1], int top, int half) const {
    const MergedPair<R>& merged = pairs[0];
    using Band = RowBand<R, Rows>;
    const int begin = top & -half;
    const int end = min(begin + half, z.left.rows);
    const bool in_first_half = (top & half) == 0;
    TwoBands<R, Rows> sum{};
    if (merged.inverse_norm == 0) {
      const bool is_own_half = (merged.position & -half) == begin;
      const int source = is_own_half ? merged.position : end - 1;
      sum.right.add(in_first_half ? merged.root.origin : merged.root.offset,
                    Band::at(z.right, top, source));
      if (is_own_half) sum.left = Band::at(z.left, top, source);
      return sum;
    }
    // M's rows have unit vectors on both sides, so the left norm is the value times the right one.
    const R inverse_value = value_at(merged.root).inverse;
    COVEY_UNROLL_BY(2)
    for (int k = begin; k < end; ++k) {
      const Term<R> term = terms[k];
      const R coefficient = merged.coefficient(term) * merged.inverse_norm;
      sum.right.add(coefficient, Band::at(z.right, top, k));
      sum.left.add(coefficient * (term.value * inverse_value), Band::at(z.left, top, k));
    }
    if (in_first_half && top + Rows == end)
      sum.left.row[Rows - 1] = -Term<R>::damping * merged.inverse_norm * inverse_value;
    return sum;
  }
};

/// One thread's part in a merge. Its steps come in the order below, and all threads take each. A
/// `pair` is a singular value and the ends of its right vector.
template <Group G, class R>
class SvdMerge {
 public:
  COVEY_DEVICE SvdMerge(Subgroup<G> group, SvdMergeScratch<R> scratch, const Bidiagonal<R>& b,
                        int half, const Eigenpair<R>& pair)
      : group_(group), scratch_(scratch), secular_(group, scratch.secular, b.n, half) {
    const Subproblem& rows = secular_.rows();
    const int position = group.thread_rank();
    merges_ = secular_.is_present() && rows.middle < rows.end;
    has_null_ = merges_ && rows.end < b.n;
    is_junction_ = merges_ && position == rows.middle - 1;
    is_null_ = has_null_ && position == rows.end - 1;
    const R alpha = merges_ ? b.d[rows.middle - 1] : 0;
    const R beta = merges_ ? b.e[rows.middle - 1] : 0;
    z_ = secular_.in_first_half() ? alpha * pair.last : beta * pair.first;
    // Each half's row of ends is a unit vector.
    reach_ = R(1.0625) * (alpha * alpha + beta * beta) + 4 * least_pole;

    R* const posted = scratch.secular.ordered;
    if (is_junction_ || is_null_) posted[position] = z_;
    group.sync();  // The null vectors' weights are posted before each reads the other's.
    if (is_junction_ || is_null_)
      rotate_nulls(posted[rows.middle - 1], has_null_ ? posted[rows.end - 1] : 0);
    is_active_ = is_junction_ || (merges_ && !is_null_ && std::abs(z_) > rounding / 2);
  }

  /// The determinant of this merge's left vectors times that of its right ones, in one thread, and
  /// 1 in the others. With no second null vector, the rotation is only a change of sign.
  COVEY_DEVICE R orientation() const { return is_junction_ && !has_null_ && cosine_ < 0 ? -1 : 1; }

  /// Returns this thread's singular value of the whole, given that of its half.
  COVEY_DEVICE R solve(R value, bool& converged) {
    // The junction's pole stays the lowest, and always has some weight.
    const Pole<R> own{is_junction_ ? 0 : max(value * value, +least_pole),
                      max(z_ * z_, +least_pole)};
    converged &= secular_.solve(is_active_, own, least_pole / Format<R>::epsilon, reach_);
    if (!is_active_) return value;
    // A junction that is alone keeps its own weight, and so an exact zero.
    return secular_.active_poles() == 1 ? z_ : value_at(secular_.root()).value;
  }

  /// Updates both ends of this thread's right vector, and returns how to form the rest.
  COVEY_DEVICE MergedPair<R> mix(Eigenpair<R>& pair) const {
    const int position = group_.thread_rank();
    group_.sync();  // The roots are written before any thread multiplies over them.
    if (secular_.is_present()) {
      post_term();
      scratch_.secular.keys[position] = secular_.in_first_half() ? pair.first : pair.last;
    }
    group_.sync();  // The terms and the ends are written before any thread sums over them.

    MergedPair<R> merged{secular_.root(), 0, position};
    if (is_active_) {
      merged.inverse_norm =
          secular_.mix_ends(pair, [&](int k) { return merged.coefficient(scratch_.terms[k]); });
    } else if (is_null_) {
      merged.root = {-sine_, cosine_};
      pair.first = -sine_ * scratch_.secular.keys[secular_.rows().middle - 1];
      pair.last *= cosine_;
    } else {
      merged.root = secular_.in_first_half() ? SecularRoot<R>{1, 0} : SecularRoot<R>{0, 1};
      if (merges_) (secular_.in_first_half() ? pair.last : pair.first) = 0;
    }
    return merged;
  }

 private:
  static constexpr R rounding = Format<R>::epsilon * (1 << bidiagonal_exponent);
  /// The least pole, weight and gap. With less, the secular function's curvature could overflow.
  static constexpr R least_pole = (rounding / 16) * (rounding / 16);

  COVEY_DEVICE void rotate_nulls(R of_first, R of_second) {
    const R length2 = of_first * of_first + of_second * of_second;
    z_ = 0;
    if (length2 < Format<R>::least_square) return;
    const Root<R> length = root(length2);
    cosine_ = of_first * length.inverse;
    sine_ = of_second * length.inverse;
    z_ = length.value;
  }

  /// The junction posts for both null vectors.
  COVEY_DEVICE void post_term() const {
    if (is_null_) return;
    const R weight =
        is_active_ ? std::copysign(root(secular_.implied_weight()).value, z_) * Term<R>::damping
                   : 0;
    const R pole = secular_.pole();
    scratch_.terms[group_.thread_rank()] = {pole, weight * cosine_,
                                            is_active_ && !is_junction_ ? root(pole).value : 0};
    if (is_junction_ && has_null_) scratch_.terms[secular_.rows().end - 1] = {0, weight * sine_, 0};
  }

  Subgroup<G> group_;
  SvdMergeScratch<R> scratch_;
  SecularMerge<G, R> secular_;
  bool merges_;
  bool has_null_;
  bool is_junction_;
  bool is_null_;
  bool is_active_;
  R z_;
  R reach_;
  R cosine_ = 1;
  R sine_ = 0;
};

}  // namespace covey::kernels
