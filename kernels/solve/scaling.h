// When the solves scale, and by how much, on every back end. E is int, or a vector of lanes.
//
// A general matrix is equilibrated by powers of two, as in LAPACK's geequb: rows to a largest entry
// near 1 and then columns, or the other way round. For a sparse matrix, one order can leave a far
// worse condition than the other. The order that leaves its nonzero entries larger is nearly
// always the better, and comes first. The other is tried before a matrix is flagged.
//
// Cholesky's method and substitution round alike at every scale. So a triangle is scaled only if
// its diagonal is extreme or very wide, and a right-hand side no more than it must be. Small
// entries of x then keep their own digits.
#pragma once

#include "kernels/math/scaling.h"

namespace covey::kernels {

/// Numbers from 2^-this to 2^this can be added, and their rounding errors are still normal.
template <class R>
inline constexpr int safe_exponent = Format<R>::bias - Format<R>::digits - 4;

/// Stands for the exponent of zero. No scaling brings it near that of a number.
template <class R>
inline constexpr int no_exponent = -8 * Format<R>::bias;

/// Takes the least and the greatest exponent of the rows' largest entries. Where those are close,
/// the columns come first. The QR scales those for itself, and no second pass is needed.
template <class R, class E>
COVEY_DEVICE auto has_even_rows(E least, E greatest) {
  return greatest - least <= 4 && least >= -safe_exponent<R> && greatest <= safe_exponent<R>;
}

/// Takes how much greater the shifts of the nonzero entries are in sum if the columns come first,
/// and how much less the second pass then shifts. A dominant diagonal makes the sums equal, and the
/// order that needs less of a second pass has then found the true units.
template <class E>
COVEY_DEVICE auto prefers_columns_first(E lead, E spared) {
  return lead > 0 || (lead == 0 && spared > 0);
}

/// Where the exponent of a right-hand side's largest entry must lie.
template <class E>
struct Window {
  /// The least shift that brings it there.
  COVEY_DEVICE E shift(E exponent) const {
    return min(max(E(0), least - exponent), most - exponent);
  }

  E least;
  E most;
};

/// The least and the greatest exponent on a triangle's diagonal.
template <class R, class E>
struct DiagonalRange {
  COVEY_DEVICE auto is_extreme() const {
    constexpr int most = safe_exponent<R> / 2;
    return least < -most || greatest > most || greatest - least > most;
  }

  /// It keeps b, x and the sums between them safe through one or two `substitutions`. An extreme
  /// diagonal will have been scaled to 1, or as near as a subnormal entry's exponent tells.
  COVEY_DEVICE Window<E> window(int substitutions) const {
    const E low = select(is_extreme(), E(-Format<R>::digits), least);
    const E high = select(is_extreme(), E(0), greatest);
    return {max(high - low, high * substitutions) - safe_exponent<R>,
            safe_exponent<R> - max(high - low, -low * substitutions)};
  }

  E least;
  E greatest;
};

/// Takes a diagonal entry of L and of A. A pivot below half a rounding of A's entry has no sign to
/// speak of, and counts as zero.
template <class R>
COVEY_DEVICE auto is_positive_pivot(R of_l, R of_a) {
  return of_l > 0 && of_l * of_l > of_a * (Format<R>::epsilon / 2);
}

}  // namespace covey::kernels
