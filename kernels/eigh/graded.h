// The eigenpairs of a graded matrix, by the method of `kernels/math/grading.h`, in place in its
// tile.
#pragma once

#include <cstdint>

#include "kernels/eigh/cholesky.h"
#include "kernels/eigh/hermitian.h"
#include "kernels/eigh/ordering.h"
#include "kernels/eigh/tridiagonal.h"
#include "kernels/group/crew.h"
#include "kernels/group/tile.h"
#include "kernels/math/grading.h"

namespace covey::kernels {

/// Whether no entry is too large for a positive definite matrix. This quick test spares nearly
/// every indefinite matrix the attempt to factor it.
template <Group G, class T>
COVEY_DEVICE bool has_definite_minors(Crew<G> crew, Tile<T> a) {
  const int i = crew.rank();
  bool fails = false;
  COVEY_UNROLL_BY(1)
  for (int j = 0; i < a.rows && j < i; ++j) fails |= abs2(a(i, j)) > a.diagonal(i) * a.diagonal(j);
  return !crew.any(fails);
}

/// Every thread of the crew makes each call, and a crew whose matrix is not `wanted` only goes
/// through the motions with its warp.
///
/// The rows are taken in order of falling gain, which makes the sweeps few. They do not move:
/// thread k works on the row that stands at place k of that order.
template <Group G, class T>
class GradedSolver {
  using R = Real<T>;

 public:
  /// `a` is as `fetch_lower_twice` leaves it. The arrays borrow the scratch of `spare`.
  COVEY_DEVICE GradedSolver(Crew<G> crew, Tile<T> a, const Tridiagonal<R>& spare)
      : crew_(crew),
        a_(a),
        n_(a.rows),
        keys_(spare.scratch),
        gains_(keys_ + spare.capacity),
        inverse_pivots_(gains_ + spare.capacity),
        scales_(inverse_pivots_ + spare.capacity),
        order_(reinterpret_cast<std::int32_t*>(scales_ + spare.capacity)) {}

  /// Overwrites the matrix with G, and returns true. If it is not firmly positive definite, leaves
  /// it as it was. The caller has a barrier before, and needs one after.
  COVEY_DEVICE bool factor(bool wanted) {
    order_by_gain();
    const int k = crew_.rank();
    const bool has_row = wanted && k < n_;
    if (has_row) scale_to_unit_diagonal(k);
    cholesky(crew_, n_, [this](int i, int j) -> T& { return at(i, j); }, inverse_pivots_, wanted);
    const bool is_firm = !crew_.any(k < n_ && !is_firm_pivot(inverse_pivots_[k]));
    if (has_row && is_firm) form_row_of_g(k);
    if (has_row && !is_firm) restore_row(k);
    return wanted && is_firm;
  }

  /// Returns one eigenvalue to each of the first n threads, and leaves the vectors of those ranked
  /// from `first` on in the tile's first columns. The caller has a barrier before, and needs one
  /// after.
  COVEY_DEVICE Eigenvalue<R> diagonalise(bool wanted, int first) const {
    Eigenvalue<R> own{.converged = orthogonalise(wanted)};
    const int k = crew_.rank();
    const int column = k < n_ ? order_[k] : 0;
    if (wanted && k < n_)
      own.value = diagonal_ * (normalise(a_.column(column)) / abs2(inverse_pivots_[k]));
    // A value that has overflowed still ranks last.
    own.rank = rank_of(crew_, keys_, n_, min(own.value, Format<R>::greatest));
    if (k < n_) order_[own.rank - first + (own.rank < first ? n_ : 0)] = column;
    crew_.sync();  // The new order is written before any thread moves its row's entries into it.
    if (wanted && k < n_) permute(&a_(k, 0), a_.leading, n_, [&](int j) { return order_[j]; });
    return own;
  }

 private:
  COVEY_DEVICE T& at(int i, int j) const { return a_(order_[i], order_[j]); }

  COVEY_DEVICE void order_by_gain() const {
    const int i = crew_.rank();
    const R diagonal = i < n_ ? a_.diagonal(i) : 0;
    const int place = rank_of(crew_, keys_, n_, -diagonal);
    if (i < n_) {
      order_[place] = i;
      gains_[place] = gain_of(diagonal);
    }
    crew_.sync();  // The order and the gains are written before other threads read them.
  }

  /// Only up to the diagonal. The entries beyond it stay as the copy that `restore_row` needs.
  COVEY_DEVICE void scale_to_unit_diagonal(int k) {
    diagonal_ = real(at(k, k));
    at(k, k) = 1;
    for (int j = 0; j < k; ++j) {
      at(k, j) = hermitian_entry(at(k, j), order_[k], order_[j]) * reciprocal(gains_[j]) *
                 reciprocal(gains_[k]);
    }
  }

  COVEY_DEVICE void restore_row(int k) const {
    at(k, k) = diagonal_;
    for (int j = 0; j < k; ++j) at(k, j) = at(j, k);
  }

  /// G = D L. Each column's scale is its diagonal entry.
  COVEY_DEVICE void form_row_of_g(int k) const {
    scales_[order_[k]] = gains_[k] / inverse_pivots_[k];
    for (int j = 0; j < k; ++j)
      at(k, j) = at(k, j) * (inverse_pivots_[j] * (gains_[k] * reciprocal(gains_[j])));
    for (int j = k + 1; j < n_; ++j) at(k, j) = 0;
  }

  /// Returns whether the columns have become orthogonal.
  COVEY_DEVICE bool orthogonalise(bool wanted) const {
    const int pairs = ceil_div(n_, 2);
    bool has_turned = true;
    COVEY_UNROLL_BY(1)
    for (int sweep = 0; sweep < most_jacobi_sweeps && !crew_.warp().all(!has_turned); ++sweep) {
      has_turned = false;
      COVEY_UNROLL_BY(1)
      for (int round = 0; round < 2 * pairs - 1; ++round) {
        has_turned |= rotate_pairs(round, pairs, wanted);
        crew_.sync();  // Each column has been rotated before it meets its next partner.
      }
      has_turned = crew_.any(has_turned);
    }
    return !has_turned;
  }

  /// One round of a tournament, in which the last column stays put and the others circle. If n is
  /// odd, that column is missing. Returns whether this thread has rotated a pair.
  COVEY_DEVICE bool rotate_pairs(int round, int pairs, bool wanted) const {
    const int last = 2 * pairs - 1;
    const auto circling = [&](int place) { return place < last ? place : place - last; };
    const int width = 1 << log2_of(min(small_quotient(crew_.size(), pairs), warp_size));
    bool has_turned = false;
    for_each_team(crew_, width, pairs, [&](int pair, Team team) {
      const int second = pair == 0 ? last : circling(round + last - pair);
      team.has_column = team.has_column && wanted && second < n_;
      has_turned |= rotate(team, order_[circling(round + pair)], order_[min(second, n_ - 1)]);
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
    x_norm2 = team_sum(crew_, team.width, x_norm2);
    y_norm2 = team_sum(crew_, team.width, y_norm2);
    dot = team_sum(crew_, team.width, dot);
    if (!JacobiRotation<T>::is_needed(x_norm2, y_norm2, dot, n_)) return false;
    const JacobiRotation<T> rotation({scales_[p], x_norm2}, {scales_[q], y_norm2}, dot, true);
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

  Crew<G> crew_;
  Tile<T> a_;
  int n_;
  R* keys_;
  R* gains_;           ///< By place.
  R* inverse_pivots_;  ///< By place: the reciprocals of L's diagonal.
  R* scales_;          ///< By column.
  std::int32_t* order_;
  R diagonal_ = 0;  ///< Of this thread's row.
};

}  // namespace covey::kernels
