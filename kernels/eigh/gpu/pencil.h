// Reduces Av = lambda Bv to the standard problem of C = L^-1 A L^-H, where B = L L^H, as in
// LAPACK's hegst. Each of a subgroup's first n threads works on one row or column.
//
// Both matrices are first scaled on both sides, by the powers of two that bring B's diagonal
// near 1. That changes no rounding, and lets sensors differ in gain by any factor.
//
// L^-1 mixes each row into the later ones. So if A is then graded, its rows are sorted with the
// least first, and C is graded too.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/eigh/gpu/hermitian.h"
#include "kernels/eigh/gpu/ordering.h"
#include "kernels/math/roots.h"
#include "kernels/math/scaling.h"
#include "kernels/math/status.h"
#include "kernels/primitives/gpu/cholesky.h"
#include "kernels/primitives/gpu/loading.h"
#include "kernels/primitives/gpu/triangular_solve_in_memory.h"
#include "kernels/runtime/cuda/subgroup.h"

namespace covey::kernels {

struct PencilRow {
  std::int16_t exponent;  ///< By which this row and column of A and B have been divided.
  std::int16_t source;    ///< The row that has been sorted to this place.
};

/// For a standard problem, B has no rows.
template <class T>
struct PencilScratch {
  Tile<T> b;
  Real<T>* inverse_diagonal;  ///< Of L.
  PencilRow* rows;
};

template <Group G, class T>
class Pencil {
  using R = Real<T>;

 public:
  COVEY_DEVICE Pencil(Subgroup<G> group, const PencilScratch<T>& scratch)
      : group_(group),
        n_(scratch.b.rows),
        l_(scratch.b),
        inverse_diagonal_(scratch.inverse_diagonal),
        rows_(scratch.rows) {}

  /// Overwrites `a` with C. Both tiles, and the result, are as `fetch_lower_twice` leaves them.
  /// The caller has a barrier before, and needs one after. For `HasRoom`, see `cholesky`.
  template <bool HasRoom>
  COVEY_DEVICE Verdict<> reduce(Tile<T> a, R loading) {
    Verdict<> verdict;
    verdict.flag(!is_finite<R>(equilibrate(a, loading)), Status::non_finite);
    sort_if_graded(a);
    cholesky<HasRoom>(group_, n_, l_, inverse_diagonal_);
    verdict.flag(!is_definite(), Status::not_positive_definite);
    for_own([&](int j) {
      substitute_alone<false, HasRoom>(l_, inverse_diagonal_, 0, n_, a.column(j));
    });
    group_.sync();  // The columns of L^-1 A are written before threads take its rows.
    const auto conjugated = [&](int i, int k) { return conj(l_(i, k)); };
    for_own([&](int i) {
      substitute_alone<false, HasRoom>(conjugated, inverse_diagonal_, 0, n_, &a(i, 0), a.leading);
    });
    group_.sync();  // The rows are final before other threads mirror entries into them.
    for_own([&](int i) {
      for (int j = 0; j < i; ++j) a(j, i) = a(i, j);
    });
    return verdict;
  }

  /// The pencil's eigenvalues are those of C, times 2^this.
  COVEY_DEVICE int exponent_of_values() const { return exponent_of_values_; }

  /// The row of C that stands for row i of A.
  COVEY_DEVICE int place_of(int i) const {
    int place = is_sorted_ ? 0 : i;
    while (is_sorted_ && rows_[place].source != i) ++place;
    return place;
  }

  /// Turns an eigenvector of C into one of the pencil, and returns its largest magnitude.
  template <bool HasRoom>
  COVEY_DEVICE Magnitude restore(T* y) const {
    substitute_alone<true, HasRoom>([&](int i, int k) { return conj(l_(k, i)); }, inverse_diagonal_,
                                    0, n_, y);
    if (is_sorted_) permute<true>(y, 1, n_, [&](int k) { return rows_[k].source; });
    Magnitude peak = 0;
    for (int i = 0; i < n_; ++i) {
      y[i] = y[i] * power_of_two<R>(-rows_[i].exponent);
      peak = max(peak, magnitude(y[i]));
    }
    return peak;
  }

 private:
  template <class Visit>
  COVEY_DEVICE void for_own(Visit visit) const {
    if (group_.thread_rank() < n_) visit(group_.thread_rank());
  }

  template <class Visit>
  COVEY_DEVICE void along_own_row(Visit visit) const {
    for_own([&](int i) {
      COVEY_UNROLL_BY(4)
      for (int j = 0; j < n_; ++j) visit(i, j);
    });
  }

  COVEY_DEVICE static int exponent_of(T x) { return exponent<R>(magnitude(x)); }

  /// Returns the largest magnitude in both matrices and the loading.
  COVEY_DEVICE Magnitude equilibrate(Tile<T> a, R loading) {
    R diagonal = 0;
    for_own([&](int i) { diagonal = real(l_(i, i)); });
    const auto load =
        DiagonalLoad<R>::of(group_, loading, n_, [&](auto visit) { visit(diagonal); });
    for_own(
        [&](int i) { rows_[i].exponent = static_cast<std::int16_t>(load.row_exponent(diagonal)); });
    group_.sync();  // The exponents are written before other threads scale by them.

    const auto shift = [&](int i, int j) { return -rows_[i].exponent - rows_[j].exponent; };
    int largest = -4 * Format<R>::bias;
    Magnitude peak = magnitude(loading);
    for_own([&](int i) {
      a(i, i) = a.diagonal(i);
      l_(i, i) = l_.diagonal(i);
    });
    along_own_row([&](int i, int j) {
      peak = max(peak, max(magnitude(a(i, j)), magnitude(l_(i, j))));
      largest = max(largest, exponent_of(a(i, j)) + shift(i, j));
    });
    exponent_of_values_ = group_.reduce(largest, Max{}) - pencil_exponent<R>;
    along_own_row([&](int i, int j) {
      const int own = shift(i, j);
      const T of_a = i < j ? conj(a(i, j)) : a(i, j);
      const T of_b = l_(i, j);
      a(i, j) = times_power_of_two(of_a, own - exponent_of_values_);
      l_(i, j) = times_power_of_two(of_b, own);
    });
    for_own([&](int i) { l_(i, i) = real(l_(i, i)) + load.times_power_of_two(shift(i, i)); });
    return group_.reduce(peak, Max{});
  }

  /// A lone warp's lanes read only their own diagonal entries. For several warps, the last
  /// reduction of `equilibrate` has published those.
  COVEY_DEVICE void sort_if_graded(Tile<T> a) {
    const auto key = [&](int i) { return a.diagonal(i) * quick_reciprocal(l_.diagonal(i)); };
    is_sorted_ = has_wide_diagonal(group_, n_, key);
    if (group_.warp().all(!is_sorted_)) return;

    const int own = group_.thread_rank();
    const int place = sorted_index(group_, inverse_diagonal_, n_, own < n_ ? key(own) : 0);
    const bool has_row = is_sorted_ && own < n_;
    const auto source = [&](int k) { return rows_[k].source; };
    if (has_row) rows_[place].source = static_cast<std::int16_t>(own);
    group_.sync();  // The order is written before threads sort a column each.
    if (has_row) {
      for (int i = 0; i < own; ++i) l_(i, own) = conj(l_(i, own));
      permute(a.column(own), 1, n_, source);
      permute(l_.column(own), 1, n_, source);
    }
    group_.sync();  // The columns are sorted before threads sort a row each.
    if (has_row) {
      permute(&a(own, 0), a.leading, n_, source);
      permute(&l_(own, 0), l_.leading, n_, source);
    }
  }

  /// Thread j sums column j of L^-1, which it keeps in row j of the tile, above the diagonal.
  COVEY_DEVICE bool is_definite() const {
    // With a unit diagonal, no eigenvalue is below the determinant over e. That clears most B.
    R factor = 1;
    for_own([&](int j) { factor = abs2(inverse_diagonal_[j]) * real(l_(j, j)); });
    const bool is_clear =
        is_safely_definite(3 * static_cast<R>(n_) * group_.reduce(factor, Times{}));
    if (group_.warp().all(is_clear)) return true;

    R term = 0;
    for_own([&](int j) {
      for (int i = j + 1; i < n_; ++i) l_(j, i) = l_(i, j) * -inverse_diagonal_[j];
      substitute_alone<false>(l_, inverse_diagonal_, j + 1, n_, &l_(j, 0), l_.leading);
      R norm2 = abs2(inverse_diagonal_[j]);
      for (int i = j + 1; i < n_; ++i) norm2 = add_abs2(norm2, l_(j, i));
      term = norm2 * real(l_(j, j));
    });
    return is_safely_definite(group_.reduce(term, Plus{})) || is_clear;
  }

  Subgroup<G> group_;
  int n_;
  Tile<T> l_;
  R* inverse_diagonal_;
  PencilRow* rows_;
  int exponent_of_values_ = 0;
  bool is_sorted_ = false;
};

}  // namespace covey::kernels
