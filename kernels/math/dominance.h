// When power iteration may stop, on every back end.
//
// A small residual shows only that the pair is exact for a matrix near A. It may still be another
// pair than the dominant one or, where A's entries have unequal units, far from any of A's own. So
// one of two things must hold besides:
//
// - The eigenvalue is plainly dominant. The squares of all eigenvalues add up to at most |A|_F^2,
//   so there is no room for a larger one.
// - It has settled, relative to its own size, and does so again, at no lesser value, after the
//   vector has been disturbed. Each entry of the vector must be at rest too: in small units, a
//   stronger pair can hide there for hundreds of steps, too faint for any norm to see.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "covey/detail/power_problem.h"
#include "kernels/math/roots.h"
#include "kernels/math/scalar.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// The matrix is scaled to 2^headroom, which leaves room for an eigenvalue far below its entries.
/// A shift is cut off at 2 to this, where it all but leaves the vector as it is, and its square is
/// still in range.
template <class R>
inline constexpr int most_shift_exponent = Format<R>::headroom + 20;

/// Whether a number at that scale, with this square, is large enough to be iterated on and judged.
template <class R>
COVEY_DEVICE auto is_measurable(R size2) {
  return size2 >= Format<R>::least_square / Format<R>::epsilon;
}

/// Whether an eigenvalue lies so far below the largest entry that the least ones may decide it.
template <class T>
COVEY_DEVICE auto is_far_below_entries(T value, T shift) {
  using R = Real<T>;
  const auto level =
      power_of_two<std::remove_const_t<decltype(Format<R>::epsilon)>>(Format<R>::headroom - 8);
  return max(abs2(value), abs2(value - shift)) < level * level;
}

/// Whether an entry of the caller's is too small, once scaled, to have had its effect on `value`.
/// An eigenvalue of zero can also come from a product that is too small to follow.
template <class T>
COVEY_DEVICE auto is_lost(T entry, Real<T> factor, T value) {
  const T scaled = entry * factor;
  return !is_zero(entry) &&
         (abs(real(scaled)) + abs(imag(scaled)) < Format<Real<T>>::least_normal ||
          (is_zero(value) && !is_measurable(abs2(scaled))));
}

/// Entry i of the n that are added to a unit vector at a step. Their norm is about a half.
COVEY_DEVICE float disturbance(int i, int n, int step) {
  return (detail::default_start(i, step) - 0.75F) * 2 * root(static_cast<float>(n)).inverse;
}

template <class T>
class StoppingRule {
  using R = Real<T>;
  using Mask = decltype(R{} < R{});

 public:
  struct Verdict {
    Mask accepts;
    Mask disturbs;  ///< The next vector is to have `disturbance` added.
  };

  /// `norm2` is |A|_F^2, for A of order n.
  COVEY_DEVICE StoppingRule(R norm2, int n, R tolerance, T shift, int max_iterations)
      : norm2_(norm2),
        n_(n),
        tolerance_(tolerance),
        shift_(shift),
        max_iterations_(max_iterations) {}

  /// Takes the Rayleigh quotient and the squared residual of every step from 1 on. Of `vectors`,
  /// `largest(score)` is the largest `score(x_i, z_i)` over the unit vector and its image, and
  /// `any_matrix(holds)` says whether that holds for some matrix in step with this one.
  template <class Vectors>
  COVEY_DEVICE Verdict judge(int step, T value, R residual2, const Vectors& vectors) {
    const Mask is_pair = residual2 <= norm2_ * tolerance_ * tolerance_;
    const Mask is_plain = is_pair && is_plainly_dominant(value);
    if (step == 1) opening_value_ = value;
    drift2_ = max(drift2_, abs2(value - opening_value_));
    const R size2 = max(abs2(value), abs2(value - shift_));
    if (vectors.any_matrix(is_pair && !is_plain))
      unrest_ += select(is_pair, unrest_of_entries(value, size2, vectors), R{0});
    if (step % window != 0) return {is_plain, Mask(false)};

    const Mask has_settled = close_window(value, size2, residual2) && is_pair;
    const Mask has_returned = abs2(value - shift_) >= candidate2_;
    // An entry that long moves to no effect, and shrinks now and then, is rounding noise.
    const Mask hides_nothing = unrest_ == 0 || (unrest_ < window && idle_windows_ >= 32);
    const Mask accepts = is_plain || (has_settled && has_returned && hides_nothing);
    // With too few steps left to return, a disturbance would only spoil the last estimate.
    const Mask disturbs = has_settled && !accepts && Mask(max_iterations_ - step >= 2 * window) &&
                          (hides_nothing || candidate2_ == Format<R>::infinity);
    candidate2_ = select(disturbs, abs2(value - shift_) * steady_share2(), candidate2_);
    least_error2_ = select(disturbs, R{Format<R>::infinity}, least_error2_);
    // The first window after a disturbance never counts, which gives a hidden pair time to grow.
    drift2_ = select(disturbs, R{Format<R>::infinity}, R{0});
    opening_value_ = value;
    unrest_ = 0;
    return {accepts, disturbs};
  }

 private:
  /// The eigenvalue must stand still for so many steps. One step could do so by chance.
  static constexpr int window = 8;

  /// Whether |value - shift| >= others + |shift|, for the bound on the other eigenvalues.
  COVEY_DEVICE Mask is_plainly_dominant(T value) const {
    const R others2 = max(norm2_ - abs2(value), R{0});
    const R lead = abs2(value) - others2 - 2 * real(conj(shift_) * value);
    return lead >= 2 * root(max(others2, R{Format<R>::least_square})).value * shift_size_;
  }

  /// A squared size that keeps more than this share counts as not having fallen.
  COVEY_DEVICE R steady_share2() const { return 1 - 2 * root(tolerance_).value; }

  /// A product can favour one entry over another by about |A|_F / (sqrt(n) |value|), and by nothing
  /// if A is normal. Returns the inverse square of that.
  COVEY_DEVICE R disfavour2_at(R size2) const {
    return min(size2 * R(n_) * reciprocal(norm2_), R{1});
  }

  /// 0 if every entry is at rest, a half if those that move are shrinking, and otherwise 1. A faint
  /// entry that shrinks counts if one product could have hidden it, and any other if eight could.
  template <class Vectors>
  COVEY_DEVICE R unrest_of_entries(T value, R size2, const Vectors& vectors) const {
    const R disfavour2 = disfavour2_at(size2);
    const R faint2 = size2 * abs2(max(tolerance_, R{0x1p-20F}));
    const R least_shrinking2 = faint2 * disfavour2;
    const R least_other2 = faint2 * abs2(abs2(abs2(disfavour2)));
    const R steady2 = abs2(value - shift_) * steady_share2();
    return vectors.largest([&](T x, T z) {
      const Mask shrinks = abs2(add_product(z, -shift_, x)) < steady2 * abs2(x);
      const R least2 = select(shrinks, least_shrinking2, least_other2);
      const Mask moves =
          abs2(add_product(z, -value, x)) > max(least2, size2 * tolerance_ * abs2(x));
      return select(moves, select(shrinks, R{0.5}, R{1}), R{0});
    });
  }

  /// Returns whether the eigenvalue has settled. Far from a normal matrix, rounding errors can keep
  /// it from the tolerance. A small error that has long neither fallen nor grown is put down to
  /// them.
  COVEY_DEVICE Mask close_window(T value, R size2, R residual2) {
    const R error2 = max(drift2_, residual2);
    idle_windows_ = select(error2 < least_error2_, R{0}, idle_windows_ + 1);
    least_error2_ = min(least_error2_, error2);
    const R allowed2 = size2 * tolerance_ * tolerance_;
    const Mask has_stalled = idle_windows_ >= 4 && error2 <= 4 * least_error2_;
    const Mask may_be_rounding =
        error2 * abs2(disfavour2_at(size2)) <= allowed2 && 64 * error2 <= tolerance_ * size2;
    return (error2 <= allowed2 || (has_stalled && may_be_rounding)) &&
           (is_measurable(size2) || is_zero(value));
  }

  R norm2_;
  int n_;
  R tolerance_;
  T shift_;
  int max_iterations_;
  R shift_size_ =
      select(is_zero(shift_), R{0}, root(max(abs2(shift_), R{Format<R>::least_square})).value);
  T opening_value_{};  ///< Of this window.
  R drift2_ = 0;       ///< From that, at most.
  R unrest_ = 0;       ///< Summed over this window.
  R least_error2_ = Format<R>::infinity;
  R idle_windows_ = 0;  ///< Since the least error.
  /// Just below |value - shift|^2 before the last disturbance.
  R candidate2_ = Format<R>::infinity;
};

}  // namespace covey::kernels
