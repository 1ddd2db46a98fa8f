// Which singular values a pseudo-inverse or a least-squares solution keeps, and how it weighs them,
// on every back end.
#pragma once

#include "kernels/math/scaling.h"

namespace covey::kernels {

/// A matrix's largest entry is scaled to this power of two before it is reduced.
inline constexpr int svd_matrix_exponent = 20;
/// Likewise its bidiagonal form's, which keeps the fourth powers of its entries, and of their
/// rounding errors, in range.
inline constexpr int bidiagonal_exponent = 14;

/// Takes singular values at the bidiagonal matrix's scale. A ridge may be so much larger that its
/// square would overflow there, so it is held 2^excess times too small.
template <class R>
struct Truncation {
  R cutoff;
  R ridge_root = 0;
  R shrink = 1;  ///< 2^(-2 excess), which may underflow.

  /// A value that is subnormal here has no reciprocal, and lies far below the rounding errors.
  COVEY_DEVICE auto keeps(R value) const { return value > max(cutoff, R{Format<R>::least_normal}); }

  /// value / (value^2 + ridge), times 2^(2 excess). No value is squared, since it may be tiny.
  COVEY_DEVICE R inverse(R value) const {
    return select(keeps(value), 1 / (value * shrink + ridge_root * (ridge_root / value)), R{0});
  }

  /// The share of b, along a singular vector, that A x reproduces.
  COVEY_DEVICE R fitted(R value, R its_inverse) const { return value * its_inverse * shrink; }
};

}  // namespace covey::kernels
