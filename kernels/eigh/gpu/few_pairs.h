// A few eigenpairs of a real symmetric tridiagonal matrix, with a team of lanes for each: the value
// by multisection, as in LAPACK's stebz, and the vector by a twisted factorisation, as in lar1v.
//
// Such vectors can coincide, or miss, where eigenvalues lie within rounding of each other. So they
// are checked, and the caller has another way for those that fail.
#pragma once

#include <cmath>

#include "kernels/eigh/gpu/tridiagonal.h"
#include "kernels/math/roots.h"
#include "kernels/math/scaling.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/runtime/cuda/team.h"

namespace covey::kernels {

/// Every thread of the subgroup makes each call. The caller has a barrier before, and needs one
/// after.
template <Group G, class R>
class FewPairs {
  static constexpr int most = 4;
  static constexpr R epsilon = Format<R>::epsilon;

 public:
  /// Whether this is quicker than finding all n. A team then has four lanes or more.
  COVEY_DEVICE static bool suits(int count, int n) {
    return n > 4 && 0 < count && count <= min(most, n / 4);
  }

  COVEY_DEVICE FewPairs(Subgroup<G> group, const Tridiagonal<R>& t, int count)
      : group_(group), n_(t.n), count_(count), scratch_(t.template borrow<Scratch>()) {
    const int shift = log2_of(min(small_quotient(group.size(), count), warp_size));
    pair_ = group.thread_rank() >> shift;
    team_ = {group.thread_rank() & ((1 << shift) - 1), 1 << shift, pair_ < count};
    copy_scaled(t);
  }

  /// Returns the eigenvalues from index `first` on, each to one thread.
  COVEY_DEVICE Eigenvalue<R> find_values(int first) {
    if (warp_has_team()) value_ = multisect(first + pair_);
    if (!team_.owns(0)) return {};
    scratch_.values[pair_] = value_;
    return {value_ * scaling_.inverse(), first + pair_};
  }

  /// Writes their vectors to `z`, and returns whether those are right.
  COVEY_DEVICE bool find_vectors(Tile<R> z) const {
    if (warp_has_team()) solve_twisted();
    group_.sync();  // The teams' vectors and values are written before threads take a row each.
    const bool independent = orthonormalise(z);
    group_.sync();  // The rows are written before their neighbours read them.
    const R limit = (2 + root(static_cast<R>(n_)).value) * epsilon * max(-low_, high_);
    return residual2(z) <= limit * limit && independent;
  }

 private:
  struct alignas(2 * sizeof(R)) Row {
    R diagonal;
    R e2;  ///< The off-diagonal to the row above, squared.
  };

  struct Scratch {
    COVEY_HOST_DEVICE constexpr Scratch(Arena& arena, int capacity)
        : rows(arena.take<Row>(capacity)),
          e(arena.take<R>(capacity)),
          values(arena.take<R>(capacity)),
          ratios(take_tile<R>(arena, capacity, 2 * most, capacity)) {}

    Row* rows;
    R* e;  ///< The scaled off-diagonal, to the row below.
    R* values;
    Tile<R> ratios;  ///< Two columns for each pair.
  };

  /// A candidate for the row of the twist. The least pivot wins, and then the first row.
  struct Twist {
    Magnitude pivot;
    int row;

    COVEY_DEVICE friend bool operator<(const Twist& a, const Twist& b) {
      return a.pivot > b.pivot || (a.pivot == b.pivot && a.row > b.row);
    }
  };

  COVEY_DEVICE bool warp_has_team() const {
    return (group_.thread_rank() & -warp_size) < count_ * team_.width;
  }

  /// Brackets the spectrum by Gershgorin's discs, and scales that to between -2 and 2. Rows that
  /// pad n to a multiple of 4 have their eigenvalues above it.
  COVEY_DEVICE void copy_scaled(const Tridiagonal<R>& t) {
    const int i = group_.thread_rank();
    const R centre = t.d[min(i, n_ - 1)];
    const R radius = std::abs(t.off_diagonal(i - 1)) + std::abs(t.off_diagonal(i));
    const R low = -group_.reduce(radius - centre, Max{});
    const R high = group_.reduce(radius + centre, Max{});
    scaling_ = Scaling<R>(max(magnitude(low), magnitude(high)));
    low_ = low * scaling_.factor();
    high_ = high * scaling_.factor();
    if (i < round_up(n_, 4)) {
      const R above = t.off_diagonal(i - 1) * scaling_.factor();
      // Across an off-diagonal of zero, a minor of zero would end the Sturm sequence.
      scratch_.rows[i] = {i < n_ ? centre * scaling_.factor() : 4,
                          max(above * above, epsilon * epsilon / 64)};
      scratch_.e[i] = t.off_diagonal(i) * scaling_.factor();
    }
    group_.sync();  // The rows are written before every lane runs down them.
  }

  /// The number of eigenvalues below x is that of the sign changes among the leading minors of
  /// T - x. Their ratios would need no scaling, but put a division on the critical path.
  COVEY_DEVICE int count_below(R x) const {
    int changes = 0;
    R before = 0;
    R minor = power_of_two<R>(2 * Format<R>::headroom);
    COVEY_UNROLL_BY(1)
    for (int top = 0; top < n_; top += 4) {
      COVEY_UNROLL
      for (int i = 0; i < 4; ++i) {
        const Row row = scratch_.rows[top + i];
        const R next = (row.diagonal - x) * minor - row.e2 * before;
        changes += static_cast<int>((leading_bits(next) ^ leading_bits(minor)) >> 31);
        before = minor;
        minor = next;
      }
      const Scaling<R> scaling(max(magnitude(minor), magnitude(before)), 2 * Format<R>::headroom);
      before *= scaling.factor();
      minor *= scaling.factor();
    }
    return changes;
  }

  /// Each lane tries one point of the bracket. Teams try the same points until they part, so their
  /// results ascend.
  COVEY_DEVICE R multisect(int index) const {
    const R fraction = quick_reciprocal(static_cast<R>(team_.width + 1));
    R low = low_;
    R high = high_;
    COVEY_UNROLL_BY(1)
    // NOLINTNEXTLINE(bugprone-float-loop-counter): it is the same in every lane, and only shrinks.
    for (R left = 4 / epsilon; left > 1; left *= fraction) {
      const R step = (high - low) * fraction;
      const auto point = [&](int k) { return low + step * static_cast<R>(k); };
      const int below =
          team_sum(group_, team_.width, count_below(point(team_.lane + 1)) <= index ? 1 : 0);
      if (below < team_.width) high = point(below + 1);
      low = point(below);
    }
    return (low + high) / 2;
  }

  /// Two lanes eliminate T - value, one downwards and one upwards. The row in which the two leave
  /// the least pivot is near the vector's largest entry, and from there they substitute outwards.
  /// The vector replaces the downward ratios.
  COVEY_DEVICE void solve_twisted() const {
    R* const down = scratch_.ratios.column(2 * min(pair_, count_ - 1));
    R* const up = down + scratch_.ratios.leading;
    const bool sweeps = team_.has_column && team_.lane < 2;
    const int step = team_.lane == 0 ? 1 : -1;
    R* const own = team_.lane == 0 ? down : up;
    if (sweeps) eliminate(step, own);
    group_.warp().sync();  // The ratios are written before the team's other lanes read them.

    Twist twist{~Magnitude{0}, 0};
    team_.for_each_own(0, n_, [&](int i) {
      R pivot = scratch_.rows[i].diagonal - value_;
      if (i > 0) pivot -= scratch_.e[i - 1] * down[i - 1];
      if (i < n_ - 1) pivot -= scratch_.e[i] * up[i + 1];
      twist = max(twist, Twist{magnitude(pivot), i});
    });
    twist = group_.warp().reduce(team_.width, twist, Max{});
    group_.warp().sync();  // The ratios have been read before the vector overwrites them.

    if (team_.owns(0)) down[twist.row] = 1;
    R entry = 1;
    for (int i = twist.row - step; sweeps && 0 <= i && i < n_; i -= step)
      down[i] = entry *= -own[i];
  }

  /// Notes the ratio of each row's onward off-diagonal to its pivot.
  COVEY_DEVICE void eliminate(int step, R* ratios) const {
    R carried = 0;
    COVEY_UNROLL_BY(2)
    for (int left = n_ - 1, i = step > 0 ? 0 : left; left > 0; --left, i += step) {
      const R coupling = scratch_.e[min(i, i + step)];
      const R pivot = (scratch_.rows[i].diagonal - value_) - carried;
      const R ratio =
          coupling * quick_reciprocal(std::abs(pivot) < epsilon / 8 ? epsilon / 8 : pivot);
      ratios[i] = ratio;
      carried = coupling * ratio;
    }
  }

  /// Gram-Schmidt. It is exact enough if it leaves more of each vector than it takes.
  COVEY_DEVICE bool orthonormalise(Tile<R> z) const {
    const int i = group_.thread_rank();
    bool independent = true;
    COVEY_UNROLL_BY(1)
    for (int j = 0; j < count_; ++j) {
      R entry = i < n_ ? scratch_.ratios(i, 2 * j) : 0;
      R taken2 = 0;
      COVEY_UNROLL_BY(1)
      for (int k = 0; k < j; ++k) {
        const R earlier = i < n_ ? z(i, k) : 0;
        const R dot = group_.reduce(earlier * entry, Plus{});
        entry -= dot * earlier;
        taken2 += dot * dot;
      }
      const R left2 = group_.reduce(entry * entry, Plus{});
      independent = independent && left2 > taken2;
      if (i < n_) z(i, j) = entry * root(left2).inverse;
    }
    return independent;
  }

  /// The sum of squares of TZ - ZW.
  COVEY_DEVICE R residual2(Tile<R> z) const {
    const int i = group_.thread_rank();
    R sum = 0;
    COVEY_UNROLL_BY(1)
    for (int j = 0; i < n_ && j < count_; ++j) {
      R entry = (scratch_.rows[i].diagonal - scratch_.values[j]) * z(i, j);
      if (i > 0) entry += scratch_.e[i - 1] * z(i - 1, j);
      if (i < n_ - 1) entry += scratch_.e[i] * z(i + 1, j);
      sum += entry * entry;
    }
    return group_.reduce(sum, Plus{});
  }

  Subgroup<G> group_;
  int n_;
  int count_;
  Scratch scratch_;
  int pair_;
  Team team_;
  Scaling<R> scaling_;
  R low_;
  R high_;
  R value_ = 0;
};

}  // namespace covey::kernels
