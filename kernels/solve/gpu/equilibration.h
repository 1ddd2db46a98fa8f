// Loads and equilibrates a general matrix in a tile, as `kernels/solve/scaling.h` explains. Each
// thread takes whole rows, and the columns of the same numbers.
#pragma once

#include <cstdint>

#include "kernels/primitives/gpu/loading.h"
#include "kernels/runtime/cuda/tile.h"
#include "kernels/solve/gpu/right_hand_side.h"

namespace covey::kernels {

/// The matrix begins in the tile's row and column `first`. Before those are zeros. `shifts` has
/// room for twice the tile's rows, and the second half is scratch.
template <Group G, class T>
class Equilibration {
  using R = Real<T>;

 public:
  COVEY_DEVICE Equilibration(Subgroup<G> group, Tile<T> a, int first, Shifts* shifts)
      : group_(group), a_(a), first_(first), shifts_(shifts), columns_first_(shifts + a.rows) {}

  /// Returns `non_finite`, or `rank_deficient` for a row of zeros, to all threads. One that
  /// `retries` takes the other order. The caller has a barrier before, and needs one before a
  /// thread reads another's rows.
  COVEY_DEVICE Verdict<> apply(bool is_loaded, R loading, bool retries) {
    if (is_loaded) {
      load_ = DiagonalLoad<R>::of(group_, loading, a_.rows - first_,
                                  [&](auto visit) { for_own([&](int i) { visit(a_(i, i)); }); });
    }
    int least = Format<R>::bias;
    int greatest = is_finite<R>(magnitude(loading)) ? no_exponent<R> : Format<R>::bias + 1;
    for_own([&](int i) {
      Magnitude peak = 0;
      COVEY_UNROLL_BY(8)
      for (int j = 0; j < a_.columns; ++j) peak = max(peak, magnitude(a_(i, j)));
      const int own = exponent<R>(peak);
      const int loaded =
          is_finite<R>(peak) ? min(load_.loaded_exponent(own), +Format<R>::bias) : own;
      least = min(least, loaded);
      greatest = max(greatest, loaded);
      shifts_[i] = {0, 0};
    });
    least = -group_.reduce(-least, Max{});
    greatest = group_.reduce(greatest, Max{});

    Verdict<> verdict;
    const bool is_even = has_even_rows<R>(least, greatest);
    const bool scales = retries || !is_even;
    if (!group_.warp().all(!scales)) verdict.flag(scale(is_even, retries), Status::rank_deficient);
    verdict.flag(greatest > Format<R>::bias, Status::non_finite);
    if (is_loaded) {
      for_own([&](int i) {
        a_(i, i) = a_(i, i) + T{load_.times_power_of_two(shifts_[i].row + shifts_[i].column)};
      });
    }
    return verdict;
  }

 private:
  template <class Visit>
  COVEY_DEVICE void for_own(Visit visit) const {
    for_own_rows(group_, first_, a_.rows, visit);
  }

  /// Exact for a subnormal number too.
  COVEY_DEVICE static int exponent_of(T x) {
    const int own = exponent<R>(magnitude(x));
    if (own > -Format<R>::bias) return own;
    const Magnitude lifted = magnitude(x * power_of_two<R>(Format<R>::digits));
    return lifted == 0 ? no_exponent<R> : exponent<R>(lifted) - Format<R>::digits;
  }

  /// The shift that brings the largest entry of row or column k near 1, once the entries `across`
  /// it have been shifted.
  template <bool IsRow, class Across>
  COVEY_DEVICE std::int16_t shift_of(int k, Across across) const {
    int largest = load_.loaded_exponent(no_exponent<R>) + across(k);
    COVEY_UNROLL_BY(2)
    for (int t = first_; t < a_.rows; ++t)
      largest = max(largest, exponent_of(IsRow ? a_(k, t) : a_(t, k)) + across(t));
    return static_cast<std::int16_t>(largest < no_exponent<R> / 2 ? of_zeros : -largest);
  }

  /// Returns whether a row is all zeros. With even rows, a subgroup only keeps in lockstep until it
  /// `retries`.
  COVEY_DEVICE bool scale(bool is_even, bool retries) const {
    const auto for_scaled = [&](auto visit) {
      if (retries || !is_even) for_own(visit);
    };
    const auto none = [](int) { return 0; };
    bool has_zero_row = false;
    for_scaled([&](int k) {
      shifts_[k].row = shift_of<true>(k, none);
      columns_first_[k].column = shift_of<false>(k, none);
      has_zero_row = has_zero_row || shifts_[k].row == of_zeros;
    });
    group_.sync();  // Both orders' first shifts are written before other threads add to them.

    int lead = 0;
    int spared = 0;
    for_scaled([&](int k) {
      Shifts& own = shifts_[k];
      Shifts& other = columns_first_[k];
      own.column = shift_of<false>(k, [&](int i) { return shifts_[i].row; });
      other.row = shift_of<true>(k, [&](int j) { return columns_first_[j].column; });
      COVEY_UNROLL_BY(2)
      for (int t = first_; t < a_.rows; ++t) {
        if (!is_zero(a_(k, t))) lead += other.row - own.row;
        if (!is_zero(a_(t, k))) lead += other.column - own.column;
      }
      spared += own.column - other.row;
    });
    lead = group_.reduce(lead, Plus{});
    spared = group_.reduce(spared, Plus{});
    const bool takes_columns_first = prefers_columns_first(lead, spared) != retries && !is_even;
    group_.sync();  // The first shifts and the entries have been read before they are overwritten.
    if (takes_columns_first) for_scaled([&](int k) { shifts_[k] = columns_first_[k]; });
    group_.sync();  // The chosen shifts are written before other threads scale by them.

    for_scaled([&](int i) {
      const int of_row = shifts_[i].row;
      COVEY_UNROLL_BY(2)
      for (int j = first_; j < a_.columns; ++j)
        a_(i, j) = times_power_of_two(a_(i, j), of_row + shifts_[j].column);
    });
    return group_.any(has_zero_row);
  }

  /// The shift of a row or column of zeros. No number needs so negative a one.
  static constexpr int of_zeros = -3 * Format<R>::bias;

  Subgroup<G> group_;
  Tile<T> a_;
  int first_;
  Shifts* shifts_;  ///< Until an order is chosen, these are for scaling the rows first.
  Shifts* columns_first_;
  DiagonalLoad<R> load_{};
};

}  // namespace covey::kernels
