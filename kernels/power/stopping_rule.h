// When power iteration may stop, on every back end.
//
// A small residual shows only that the pair is exact for a matrix near A. It may still be another
// pair than the dominant one or, where A's entries have unequal units, far from any of A's own. So
// one of two things must hold besides:
//
// - The eigenvalue is plainly dominant. The squares of all eigenvalues add up to at most |A|_F^2,
//   so there is no room for a larger one.
// - The eigenvalue has settled, relative to its own size, from two independent pseudo-random
//   vectors, and no trial has settled on a larger one. A trial misses the dominant pair only if its
//   vector is all but orthogonal to it. Each entry of the vector must be at rest too: in small
//   units, a stronger pair can hide there for hundreds of steps, too faint for any norm to see.
#pragma once

#include <cmath>
#include <type_traits>

#include "kernels/math/roots.h"
#include "kernels/math/scalar.h"
#include "kernels/math/scaling.h"
#include "lib/operations/power.h"

namespace covey::kernels {

/// float or double, also where T is a vector of lanes.
template <class T>
using Precision = std::remove_const_t<decltype(Format<Real<T>>::epsilon)>;

/// The matrix is scaled to 2^headroom, which leaves room for an eigenvalue far below its entries.
/// The shift is cut off at 2^20 times that. A step then all but leaves the vector as it is, and the
/// shift's square is still in range.
template <class T>
COVEY_DEVICE T scaled_shift(T shift, Real<T> factor) {
  // NOLINTNEXTLINE(modernize-use-auto): on the CPU, the number goes to every lane.
  const Real<T> most = power_of_two<Precision<T>>(Format<Real<T>>::headroom + 20);
  return from_parts<T>(min(max(real(shift) * factor, -most), most),
                       min(max(imag(shift) * factor, -most), most));
}

/// Whether an eigenvalue or an entry of this squared size can be followed without underflow.
template <class R>
COVEY_DEVICE auto is_measurable(R size2) {
  return size2 >= Format<R>::least_square / Format<R>::epsilon;
}

/// Whether an eigenvalue lies so far below the largest entry that the least entries may decide it.
template <class T>
COVEY_DEVICE auto is_far_below_entries(T value, T shift) {
  const auto level = power_of_two<Precision<T>>(Format<Real<T>>::headroom - 8);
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

/// Entry i of the vector that is added to the unit vector, to begin a new trial at this step. It is
/// large enough that the pair just found has no head start over the others.
COVEY_DEVICE float disturbance(int i, int step) {
  return (detail::default_start(i, step) - 0.75F) * 4;
}

/// Follows one matrix, or a lane of them. All values are at the matrix's scale.
template <class T>
class StoppingRule {
  using R = Real<T>;
  using Mask = decltype(R{} < R{});

 public:
  struct Decision {
    Mask accepts;
    Mask disturbs;  ///< The next vector is to have `disturbance` added.
  };

  /// `norm2` is |A|_F^2. The default start counts as one of the two pseudo-random vectors. The
  /// caller's own does not, since it is often an eigenvector.
  template <class Problem>
  COVEY_DEVICE StoppingRule(const Problem& problem, R norm2, T shift)
      : norm2_(norm2),
        n_(static_cast<int>(problem.a.rows)),
        tolerance_(problem.tolerance),
        shift_(shift),
        max_iterations_(problem.max_iterations),
        disturbances_left_(problem.start.rows > 0 ? 2 : 1) {}

  /// Takes the Rayleigh quotient and the squared residual of every step from 1 on. Of `vectors`,
  /// `largest(score)` is the largest `score(x_i, z_i)` over the unit vector and its image, and
  /// `any_matrix(holds)` says whether that holds for some matrix in step with this one.
  template <class Vectors>
  COVEY_DEVICE Decision judge(int step, T value, R residual2, const Vectors& vectors) {
    const Mask is_pair = residual2 <= norm2_ * tolerance_ * tolerance_;
    const Mask is_plain = is_pair && is_plainly_dominant(value);
    if (step == 1) opening_value_ = value;
    drift2_ = max(drift2_, abs2(value - opening_value_));
    const R size2 = max(abs2(value), abs2(value - shift_));
    if (vectors.any_matrix(is_pair && !is_plain))
      note_motion(select(is_pair, motion_of_entries(value, size2, vectors), R{0}));
    if (step % window != 0) return {is_plain, Mask(false)};

    const Mask has_settled = close_window(value, size2, residual2) && is_pair;
    const Mask hides_nothing = entries_are_at_rest(step);
    const Mask is_last_trial = disturbances_left_ <= 0;
    const Mask is_greatest = abs2(value - shift_) >= greatest2_ * steady_ratio2();
    const Mask accepts = is_plain || (has_settled && is_last_trial && is_greatest && hides_nothing);
    const Mask is_stuck = !is_measurable(size2 + residual2);  // A has all but annulled the vector.
    const Mask ends_trial =
        (has_settled && hides_nothing) || (!is_last_trial && (has_settled || is_stuck));
    // With too few steps left to return, a disturbance would only spoil the last estimate.
    const Mask disturbs = ends_trial && !accepts && Mask(max_iterations_ - step >= 2 * window);
    greatest2_ = select(disturbs, max(greatest2_, abs2(value - shift_)), greatest2_);
    disturbances_left_ = select(disturbs, disturbances_left_ - 1, disturbances_left_);
    least_error2_ = select(disturbs, R{Format<R>::infinity}, least_error2_);
    // The first window after a disturbance never counts, which gives a hidden pair time to grow.
    drift2_ = select(disturbs, R{Format<R>::infinity}, R{0});
    opening_value_ = value;
    return {accepts, disturbs};
  }

 private:
  /// The eigenvalue must stand still for so many steps. One step could do so by chance.
  static constexpr int window = 8;
  /// The entries' motion in so many steps is compared with that in as many before.
  static constexpr int epoch = 8 * window;
  /// `motion_of_entries` ranks the entries that move towards zero below this, and the others above.
  static constexpr auto shrinking = Format<R>::least_normal * 0x1p66F;

  /// Whether |value - shift| >= others + |shift|, for the bound on the other eigenvalues.
  COVEY_DEVICE Mask is_plainly_dominant(T value) const {
    const R others2 = max(norm2_ - abs2(value), R{0});
    const R lead = abs2(value) - others2 - 2 * real(conj(shift_) * value);
    return lead >= 2 * root(max(others2, R{Format<R>::least_square})).value * shift_size_;
  }

  /// A squared size has not fallen if its ratio to the earlier one is above this.
  COVEY_DEVICE R steady_ratio2() const { return 1 - 2 * root(tolerance_).value; }

  /// n |value|^2 / |A|_F^2, at most 1. It is 1 for a normal matrix's dominant eigenvalue. Where it
  /// is small, one product can make some entries of a vector smaller than the rest by its root.
  COVEY_DEVICE R normality2(R size2) const { return min(size2 * R(n_) * reciprocal(norm2_), R{1}); }

  /// The largest |z_i - value x_i|^2 among the entries that move and do not shrink. Failing those,
  /// the largest among those that shrink, scaled to below `shrinking`: a hidden pair may be taking
  /// such an entry through zero. If no entry moves, 0. A motion is too faint to count if it is
  /// below the tolerance times what products could have scaled it by: one product for an entry that
  /// shrinks, and eight for any other.
  template <class Vectors>
  COVEY_DEVICE R motion_of_entries(T value, R size2, const Vectors& vectors) const {
    const R faint2 = size2 * abs2(max(tolerance_, R{0x1p-20F}));
    const R least_shrinking2 = faint2 * normality2(size2);
    const R least_other2 = faint2 * abs2(abs2(abs2(normality2(size2))));
    const R steady2 = abs2(value - shift_) * steady_ratio2();
    // An entry that grows by even a few times the tolerance belongs to a greater eigenvalue.
    const R growth2 = min(tolerance_, abs2(16 * tolerance_));
    const R per_size2 = reciprocal(max(size2, R{Format<R>::least_square}));
    return vectors.largest([&](T x, T z) {
      const Mask shrinks = abs2(add_product(z, -shift_, x)) < steady2 * abs2(x);
      const R motion2 = abs2(add_product(z, -value, x));
      const R least2 = max(select(shrinks, least_shrinking2, least_other2),
                           select(shrinks, tolerance_, growth2) * size2 * abs2(x));
      const R lesser = max(motion2 * per_size2 * (shrinking / 8), R{Format<R>::least_normal});
      const R score = select(shrinks, lesser, max(motion2, R{2 * shrinking}));
      return select(motion2 > least2, score, R{0});
    });
  }

  COVEY_DEVICE void note_motion(R motion2) {
    unrest_ += select(motion2 > shrinking, R{1}, select(motion2 > 0, R{0.5}, R{0}));
    epoch_motion2_ = max(epoch_motion2_, motion2);
  }

  /// Ends a window. An entry that cancels to zero keeps moving by rounding errors, so long motion
  /// counts as rest if it has not grown since the last epoch. If some entry grew at every step, the
  /// motion must not have fallen either: a fading transient could be masking a hidden pair.
  COVEY_DEVICE Mask entries_are_at_rest(int step) {
    Mask is_noise(false);
    if (step % epoch == 0) {
      const Mask is_comparable = epoch_motion2_ > shrinking || last_epoch_motion2_ <= shrinking;
      is_noise = idle_windows_ >= 32 && is_comparable && epoch_motion2_ <= last_epoch_motion2_ &&
                 (unrest_ < window || epoch_motion2_ >= last_epoch_motion2_ * R{0.99F});
      last_epoch_motion2_ = epoch_motion2_;
      epoch_motion2_ = 0;
    }
    const Mask is_still = unrest_ == 0;
    unrest_ = 0;
    return is_still || is_noise;
  }

  /// Returns whether the eigenvalue has settled. Far from a normal matrix, rounding errors can keep
  /// it from the tolerance. A small error is put down to them if it has long neither fallen nor
  /// grown, and the eigenvalue has not crept in one direction, as a defective one does.
  COVEY_DEVICE Mask close_window(T value, R size2, R residual2) {
    const R error2 = max(drift2_, residual2);
    const Mask improves = error2 < least_error2_;
    idle_windows_ = select(improves, R{0}, idle_windows_ + 1);
    best_value_ = select(improves, value, best_value_);
    least_error2_ = min(least_error2_, error2);
    const R allowed2 = size2 * tolerance_ * tolerance_;
    const Mask has_stalled = idle_windows_ >= 4 && error2 <= 4 * least_error2_ &&
                             abs2(value - best_value_) <= 4 * max(drift2_, allowed2);
    const Mask may_be_rounding = error2 * abs2(normality2(size2)) <= allowed2 &&
                                 max(64 * drift2_, residual2) <= tolerance_ * size2;
    return (error2 <= allowed2 || (has_stalled && may_be_rounding)) &&
           (is_measurable(size2) || is_zero(value));
  }

  R norm2_;
  int n_;
  R tolerance_;
  T shift_;
  int max_iterations_;
  R disturbances_left_;
  R shift_size_ =
      select(is_zero(shift_), R{0}, root(max(abs2(shift_), R{Format<R>::least_square})).value);
  R greatest2_ = 0;    ///< The greatest |value - shift|^2 on which an earlier trial settled.
  T opening_value_{};  ///< Of this window.
  R drift2_ = 0;       ///< The value's greatest squared distance from that.
  R unrest_ = 0;  ///< In this window: 1 for a step where an entry grew, a half where one moved.
  R epoch_motion2_ = 0;
  R last_epoch_motion2_ = 0;
  R least_error2_ = Format<R>::infinity;  ///< Of this trial's windows.
  T best_value_{};                        ///< At the end of the window with the least error.
  R idle_windows_ = 0;                    ///< Since then.
};

}  // namespace covey::kernels
