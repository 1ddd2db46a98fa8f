// What a team of lanes does to one right-hand side, given the factors. Each entry stays with the
// lane that owns its row, and lanes meet only in sums, so there is no barrier.
#pragma once

#include <cmath>

#include "kernels/group/group.h"
#include "kernels/group/tile.h"
#include "kernels/math/scaling.h"
#include "kernels/qr/triangle.h"
#include "kernels/stacked/factors.h"

namespace covey::kernels {

/// A vector that is stacked as the matrix is: an entry for each column, over one for each dense
/// row.
template <Group G, class T>
class RightHandSide {
  using R = Real<T>;

 public:
  /// `top` has rows that scale with the matrix's columns, and `bottom` has not.
  struct Part {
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

  COVEY_DEVICE Part top() const { return {top_, n_, true}; }
  COVEY_DEVICE Part bottom() const { return {bottom_, f_.tails.rows, false}; }

  /// Scales the part that was given to suit the factors, and returns the magnitude that it had.
  COVEY_DEVICE Magnitude scale(Part given, bool conjugates) {
    Magnitude size = 0;
    int largest = -4 * Format<R>::bias;
    for_each_own(given, [&](int i, T& x) {
      size = max(size, magnitude(x));
      if (!is_zero(x)) largest = max(largest, exponent<R>(magnitude(x)) + row_shift(given, i));
    });
    shift_ = Format<R>::headroom - group_.warp().reduce(team_.width, largest, Max{});
    for_each_own(given, [&](int i, T& x) {
      x = times_power_of_two(conjugates ? conj(x) : x, row_shift(given, i) + shift_);
    });
    return size;
  }

  /// Returns the part that holds the solution to the caller's scale, and its magnitude.
  COVEY_DEVICE Magnitude unscale(Part solution, bool conjugates) const {
    Magnitude size = 0;
    for_each_own(solution, [&](int i, T& x) {
      x = times_power_of_two(conjugates ? conj(x) : x, row_shift(solution, i) - shift_);
      size = max(size, magnitude(x));
    });
    return size;
  }

  /// `weight` times the norm of a part, at the caller's scale.
  COVEY_DEVICE R norm(Part part, R weight) const {
    R sum = 0;
    for_each_own(part, [&](int, T& x) { sum = add_abs2(sum, x); });
    const Scaling<R> scaling(magnitude(weight));
    return std::ldexp(weight * scaling.factor() * std::sqrt(team_sum(group_, team_.width, sum)),
                      -shift_ - scaling.shift());
  }

  /// Gives back the headroom that a solve with R has taken from the top.
  COVEY_DEVICE void regain_headroom() {
    shift_ += Format<R>::headroom;
    for_each_own(top(), [](int, T& x) { x = x * power_of_two<R>(Format<R>::headroom); });
  }

  COVEY_DEVICE void clear(Part part) const {
    for_each_own(part, [](int, T& x) { x = 0; });
  }

  /// [top; bottom] = Q^H [0; bottom].
  COVEY_DEVICE void apply_q_adjoint() const {
    for (int k = 0; k < n_; ++k) {
      const T above = f_.reflect(group_, team_, k, true, 0, bottom_);
      if (team_.owns(k)) top_[k] = above;
    }
  }

  /// [top; bottom] = Q [top; bottom]. Without the top, that is taken as zero and left alone.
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
  COVEY_DEVICE void for_each_own(Part part, Visit visit) const {
    team_.for_each_own(0, part.length, [&](int i) { visit(i, part.data[i]); });
  }

  COVEY_DEVICE int row_shift(Part part, int i) const {
    return part.is_top ? f_.scalings[i].shift() : 0;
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
