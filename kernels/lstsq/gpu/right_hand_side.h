// What a team of lanes does to one right-hand side, given the factors. Each entry stays with the
// lane that owns its row, and lanes meet only in sums, so there is no barrier.
#pragma once

#include <cmath>

#include "kernels/math/scaling.h"
#include "kernels/primitives/gpu/stacked_factors.h"
#include "kernels/primitives/gpu/triangular_solve_in_memory.h"
#include "kernels/runtime/cuda/group.h"
#include "kernels/runtime/cuda/team.h"

namespace covey::kernels {

/// A vector that is stacked as the matrix is: an entry for each column, over one for each dense
/// row.
template <Group G, class T>
class RightHandSide {
  using R = Real<T>;

 public:
  /// The top or the bottom. The top's rows are scaled as the matrix's columns are.
  struct Segment {
    T* data;
    int length;
    bool is_top;
  };

  COVEY_DEVICE RightHandSide(G group, Team team, const StackedFactors<T>& f, T* memory)
      : group_(group),
        team_(team),
        f_(f),
        n_(f.tails.columns),
        top_(memory),
        bottom_(memory + n_) {}

  COVEY_DEVICE Segment top() const { return {top_, n_, true}; }
  COVEY_DEVICE Segment bottom() const { return {bottom_, f_.tails.rows, false}; }

  /// Scales the segment that was given to suit the factors, and returns the magnitude that it had.
  COVEY_DEVICE Magnitude scale(Segment given, bool conjugates) {
    Magnitude peak = 0;
    int largest = -4 * Format<R>::bias;
    for_each_own(given, [&](int i, T& x) {
      peak = max(peak, magnitude(x));
      if (!is_zero(x)) largest = max(largest, exponent<R>(magnitude(x)) + row_shift(given, i));
    });
    shift_ = Format<R>::headroom - group_.warp().reduce(team_.width, largest, Max{});
    for_each_own(given, [&](int i, T& x) {
      x = times_power_of_two(conjugates ? conj(x) : x, row_shift(given, i) + shift_);
    });
    return peak;
  }

  /// Returns the segment that holds the solution to the caller's scale, and its magnitude.
  COVEY_DEVICE Magnitude unscale(Segment solution, bool conjugates) const {
    Magnitude peak = 0;
    for_each_own(solution, [&](int i, T& x) {
      x = times_power_of_two(conjugates ? conj(x) : x, row_shift(solution, i) - shift_);
      peak = max(peak, magnitude(x));
    });
    return peak;
  }

  /// `weight` times the norm of a segment, at the caller's scale.
  COVEY_DEVICE R norm(Segment segment, R weight) const {
    R sum = 0;
    for_each_own(segment, [&](int, T& x) { sum = add_abs2(sum, x); });
    const Scaling<R> scaling(magnitude(weight));
    return std::ldexp(weight * scaling.factor() * std::sqrt(team_sum(group_, team_.width, sum)),
                      -shift_ - scaling.shift());
  }

  /// R is scaled to 2^headroom, so a solve leaves the top that much smaller. This undoes that.
  COVEY_DEVICE void regain_headroom() {
    shift_ += Format<R>::headroom;
    for_each_own(top(), [](int, T& x) { x = x * power_of_two<R>(Format<R>::headroom); });
  }

  COVEY_DEVICE void clear(Segment segment) const {
    for_each_own(segment, [](int, T& x) { x = 0; });
  }

  /// [top; bottom] = Q^H [0; bottom].
  COVEY_DEVICE void apply_q_adjoint() const {
    for (int k = 0; k < n_; ++k) {
      const T above = f_.reflect(group_, team_, k, true, 0, bottom_);
      if (team_.owns(k)) top_[k] = above;
    }
  }

  /// [top; bottom] = Q [top; bottom]. Unless `with_top`, the top is taken as zero and not written.
  COVEY_DEVICE void apply_q(bool with_top) const {
    for (int k = n_ - 1; k >= 0; --k) {
      const bool has_top = with_top && team_.owns(k);
      const T above = f_.reflect(group_, team_, k, false, has_top ? top_[k] : T{0}, bottom_);
      if (has_top) top_[k] = above;
    }
  }

  /// top = R^-1 top, or R^-H top.
  template <bool Adjoint>
  COVEY_DEVICE void solve_r() const {
    substitute<Adjoint>(group_, team_, f_, n_, top_);
  }

 private:
  template <class Visit>
  COVEY_DEVICE void for_each_own(Segment segment, Visit visit) const {
    team_.for_each_own(0, segment.length, [&](int i) { visit(i, segment.data[i]); });
  }

  COVEY_DEVICE int row_shift(Segment segment, int i) const {
    return segment.is_top ? f_.scalings[i].shift() : 0;
  }

  G group_;
  Team team_;
  StackedFactors<T> f_;
  int n_;
  T* top_;
  T* bottom_;
  int shift_ = 0;
};

}  // namespace covey::kernels
