// One sweep of the implicit QR iteration on a real upper bidiagonal matrix, as in LAPACK's bdsqr.
// R is a number, or a vector with a matrix in each lane.
//
// It differs from LAPACK's in having no branch. Every sweep runs downwards and starts anew below
// each split, with the shift of the last block. A zero on the diagonal would stop the bulge, so it
// is raised to a fraction of a rounding error, where LAPACK takes a sweep with no shift. The
// singular values are thus accurate beside the largest, and not each beside itself.
#pragma once

#include "kernels/math/roots.h"
#include "kernels/svd/truncation.h"

namespace covey::kernels {

/// Fewer than three sweeps for each singular value are the rule.
inline constexpr int most_sweeps_per_value = 30;

template <class R>
struct PlaneRotation {
  R cosine;
  R sine;

  template <class T>
  COVEY_DEVICE void apply(T& x, T& y) const {
    const T old_x = x;
    x = x * cosine + y * sine;
    y = y * cosine - old_x * sine;
  }
};

/// The matrix is scaled to 2^bidiagonal_exponent.
template <class R>
class Chase {
  using Mask = decltype(R{} > R{});

 public:
  /// Whether an entry above the diagonal still couples its two rows.
  COVEY_DEVICE static Mask joins(R entry) { return abs(entry) > 2 * rounding; }

  /// Takes the last block's last two rows. The shift is Wilkinson's for B B^T. It is held in two
  /// parts, so that in a cluster the small part is not rounded away.
  COVEY_DEVICE Chase(R upper, R coupling, R lower) : lower_(lower) {
    const R spread = ((upper - lower) * (upper + lower) + coupling * coupling) * R{0.5};
    const R joint2 = abs2(coupling * lower);
    const R radius = root(spread * spread + joint2 + Format<R>::least_square).value;
    below_lower2_ = joint2 * reciprocal(spread + copysign(radius, spread));
  }

  struct Rotations {
    PlaneRotation<R> of_rows;
    PlaneRotation<R> of_columns;
  };

  /// Takes the bulge through the rows of `upper` and `lower`, and finishes the entry above the
  /// first. Where their `coupling` does not join them, both rotations are the identity.
  COVEY_DEVICE Rotations step(R& above, R& upper, R coupling, R& lower) {
    const Mask is_joined = joins(coupling);
    upper = select(is_joined && !was_joined_, raised(upper), upper);
    lower = select(is_joined, raised(lower), lower);
    R kept = select(was_joined_, pending_, (upper - lower_) * (upper + lower_) + below_lower2_);
    const PlaneRotation<R> of_columns =
        annul(kept, select(was_joined_, last_.sine, upper) * coupling, is_joined);
    above = select(was_joined_, kept, R{0});

    pending_ = coupling * last_.cosine;
    of_columns.apply(upper, pending_);
    last_ = annul(upper, lower * of_columns.sine, is_joined);
    lower = lower * of_columns.cosine;
    last_.apply(pending_, lower);
    was_joined_ = is_joined;
    return {last_, of_columns};
  }

  /// Ends the sweep, or a block, and returns the last entry above the diagonal.
  COVEY_DEVICE R finish() {
    const R entry = select(was_joined_, pending_, R{0});
    was_joined_ = Mask(false);
    last_.cosine = 1;
    return entry;
  }

 private:
  static constexpr auto rounding = Format<R>::epsilon * (1 << bidiagonal_exponent);

  COVEY_DEVICE static R raised(R x) { return copysign(max(abs(x), R{rounding / 16}), x); }

  /// Rotates y into x. A bulge whose square underflows is dropped.
  COVEY_DEVICE static PlaneRotation<R> annul(R& x, R y, Mask wanted) {
    const R length2 = x * x + y * y;
    const Root<R> length = root(max(length2, R{Format<R>::least_square}));
    const Mask turns = wanted && length2 >= Format<R>::least_square;
    const PlaneRotation<R> rotation{select(turns, x * length.inverse, R{1}),
                                    select(turns, y * length.inverse, R{0})};
    x = select(turns, length.value, x);
    return rotation;
  }

  R lower_;
  R below_lower2_;  ///< The shift is the square of `lower_`, less this.
  R pending_ = 0;   ///< The last step's entry above the diagonal.
  PlaneRotation<R> last_{1, 0};
  Mask was_joined_{false};
};

}  // namespace covey::kernels
