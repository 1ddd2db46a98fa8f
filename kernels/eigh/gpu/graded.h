// The eigenpairs of a graded matrix, by the method of `kernels/eigh/grading.h`, in place in its
// tile.
#pragma once

#include <cstdint>

#include "kernels/eigh/gpu/hermitian.h"
#include "kernels/eigh/gpu/ordering.h"
#include "kernels/eigh/gpu/tridiagonal.h"
#include "kernels/eigh/grading.h"
#include "kernels/primitives/gpu/cholesky.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/runtime/cuda/team.h"

namespace covey::kernels {

/// Whether no entry is too large for a positive definite matrix. This quick test spares nearly
/// every indefinite matrix the attempt to factor it.
template <Group G, class T>
COVEY_DEVICE bool has_definite_minors(Subgroup<G> group, Tile<T> a) {
  const int i = group.thread_rank();
  bool fails = false;
  COVEY_UNROLL_BY(1)
  for (int j = 0; i < a.rows && j < i; ++j) fails |= abs2(a(i, j)) > a.diagonal(i) * a.diagonal(j);
  return !group.any(fails);
}

/// Every thread of the subgroup makes each call, and a subgroup whose matrix is not `wanted` only
/// keeps in lockstep with its warp.
///
/// The rows are taken in order of falling gain, which makes the sweeps few. They do not move:
/// thread k works on the row that stands at place k of that order.
template <Group G, class T>
class GradedSolver {
  using R = Real<T>;

 public:
  /// `a` is as `fetch_lower_twice` leaves it. The arrays borrow the memory of `spare`.
  COVEY_DEVICE GradedSolver(Subgroup<G> group, Tile<T> a, const Tridiagonal<R>& spare)
      : group_(group), a_(a), n_(a.rows), scratch_(spare.template borrow<Scratch>()) {}

  /// Overwrites the matrix with G, and returns true. If it is not firmly positive definite, leaves
  /// it as it was. The caller has a barrier before, and needs one after.
  COVEY_DEVICE bool factor(bool wanted) {
    order_by_gain();
    const int k = group_.thread_rank();
    const bool has_row = wanted && k < n_;
    if (has_row) scale_to_unit_diagonal(k);
    cholesky(
        group_, n_, [this](int i, int j) -> T& { return at(i, j); }, scratch_.inverse_pivots,
        wanted);
    const bool is_firm = !group_.any(k < n_ && !is_firm_pivot(scratch_.inverse_pivots[k]));
    if (has_row && is_firm) form_row_of_g(k);
    if (has_row && !is_firm) restore_row(k);
    return wanted && is_firm;
  }

  /// Returns one eigenvalue to each of the first n threads, and leaves the vectors from index
  /// `first` on in the tile's first columns. The caller has a barrier before, and needs one after.
  COVEY_DEVICE Eigenvalue<R> diagonalise(bool wanted, int first) const {
    Eigenvalue<R> own{.converged = orthogonalise(wanted)};
    const int k = group_.thread_rank();
    const int column = k < n_ ? scratch_.order[k] : 0;
    if (wanted && k < n_)
      own.value = diagonal_ * (normalise(a_.column(column)) / abs2(scratch_.inverse_pivots[k]));
    // A value that has overflowed still sorts last.
    own.index = sorted_index(group_, scratch_.keys, n_, min(own.value, Format<R>::greatest));
    if (k < n_) scratch_.order[own.index - first + (own.index < first ? n_ : 0)] = column;
    group_.sync();  // The new order is written before any thread moves its row's entries into it.
    if (wanted && k < n_)
      permute(&a_(k, 0), a_.leading, n_, [&](int j) { return scratch_.order[j]; });
    return own;
  }

 private:
  struct Scratch {
    COVEY_HOST_DEVICE constexpr Scratch(Arena& arena, int capacity)
        : keys(arena.take<R>(capacity)),
          gains(arena.take<R>(capacity)),
          inverse_pivots(arena.take<R>(capacity)),
          scales(arena.take<R>(capacity)),
          order(arena.take<std::int32_t>(capacity)) {}

    R* keys;
    R* gains;           ///< By place.
    R* inverse_pivots;  ///< By place: the reciprocals of L's diagonal.
    R* scales;          ///< By column.
    std::int32_t* order;
  };

  COVEY_DEVICE T& at(int i, int j) const { return a_(scratch_.order[i], scratch_.order[j]); }

  COVEY_DEVICE void order_by_gain() const {
    const int i = group_.thread_rank();
    const R diagonal = i < n_ ? a_.diagonal(i) : 0;
    const int place = sorted_index(group_, scratch_.keys, n_, -diagonal);
    if (i < n_) {
      scratch_.order[place] = i;
      scratch_.gains[place] = gain_of(diagonal);
    }
    group_.sync();  // The order and the gains are written before other threads read them.
  }

  /// Only up to the diagonal. The entries beyond it stay as the copy that `restore_row` needs.
  COVEY_DEVICE void scale_to_unit_diagonal(int k) {
    diagonal_ = real(at(k, k));
    at(k, k) = 1;
    for (int j = 0; j < k; ++j) {
      at(k, j) = hermitian_entry(at(k, j), scratch_.order[k], scratch_.order[j]) *
                 reciprocal(scratch_.gains[j]) * reciprocal(scratch_.gains[k]);
    }
  }

  COVEY_DEVICE void restore_row(int k) const {
    at(k, k) = diagonal_;
    for (int j = 0; j < k; ++j) at(k, j) = at(j, k);
  }

  /// G = D L. Each column's scale is its diagonal entry.
  COVEY_DEVICE void form_row_of_g(int k) const {
    scratch_.scales[scratch_.order[k]] = scratch_.gains[k] / scratch_.inverse_pivots[k];
    for (int j = 0; j < k; ++j)
      at(k, j) = at(k, j) *
                 (scratch_.inverse_pivots[j] * (scratch_.gains[k] * reciprocal(scratch_.gains[j])));
    for (int j = k + 1; j < n_; ++j) at(k, j) = 0;
  }

  /// Returns whether the columns have become orthogonal.
  COVEY_DEVICE bool orthogonalise(bool wanted) const {
    const int pairs = ceil_div(n_, 2);
    bool has_turned = true;
    COVEY_UNROLL_BY(1)
    for (int sweep = 0; sweep < most_jacobi_sweeps && !group_.warp().all(!has_turned); ++sweep) {
      has_turned = false;
      COVEY_UNROLL_BY(1)
      for (int round = 0; round < 2 * pairs - 1; ++round) {
        has_turned |= rotate_pairs(round, pairs, wanted);
        group_.sync();  // Each column has been rotated before it meets its next partner.
      }
      has_turned = group_.any(has_turned);
    }
    return !has_turned;
  }

  /// One round of a tournament, in which the last column stays put and the others circle. If n is
  /// odd, that column is missing. Returns whether this thread has rotated a pair.
  COVEY_DEVICE bool rotate_pairs(int round, int pairs, bool wanted) const {
    const int last = 2 * pairs - 1;
    const auto circling = [&](int place) { return place < last ? place : place - last; };
    const int width = 1 << log2_of(min(small_quotient(group_.size(), pairs), warp_size));
    bool has_turned = false;
    for_each_team(group_, width, pairs, [&](int pair, Team team) {
      const int second = pair == 0 ? last : circling(round + last - pair);
      team.has_column = team.has_column && wanted && second < n_;
      has_turned |=
          rotate(team, scratch_.order[circling(round + pair)], scratch_.order[min(second, n_ - 1)]);
    });
    return has_turned;
  }

  COVEY_DEVICE bool rotate(Team team, int p, int q) const {
    T* const x = a_.column(p);
    T* const y = a_.column(q);
    R x_norm2 = 0;
    R y_norm2 = 0;
    T dot = 0;
    team.for_each_own(0, n_, [&](int i) {
      x_norm2 = add_abs2(x_norm2, x[i]);
      y_norm2 = add_abs2(y_norm2, y[i]);
      dot = add_product(dot, conj(x[i]), y[i]);
    });
    x_norm2 = team_sum(group_, team.width, x_norm2);
    y_norm2 = team_sum(group_, team.width, y_norm2);
    dot = team_sum(group_, team.width, dot);
    if (!JacobiRotation<T>::is_needed(x_norm2, y_norm2, dot, n_)) return false;
    const JacobiRotation<T> rotation({scratch_.scales[p], x_norm2}, {scratch_.scales[q], y_norm2},
                                     dot, true);
    team.for_each_own(0, n_, [&](int i) { rotation.apply(x[i], y[i]); });
    return true;
  }

  /// Returns the squared norm that x had.
  COVEY_DEVICE R normalise(T* x) const {
    R norm2 = 0;
    for (int i = 0; i < n_; ++i) norm2 = add_abs2(norm2, x[i]);
    const R factor = root(norm2).inverse;
    for (int i = 0; i < n_; ++i) x[i] = x[i] * factor;
    return norm2;
  }

  Subgroup<G> group_;
  Tile<T> a_;
  int n_;
  Scratch scratch_;
  R diagonal_ = 0;  ///< Of this thread's row.
};

}  // namespace covey::kernels
