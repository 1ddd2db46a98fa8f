// Francis's implicit double-shift QR iteration on a Hessenberg matrix, as in LAPACK's lahqr. It
// ends when no block on the diagonal is larger than 2 x 2.
//
// A complex matrix takes double shifts too. That costs as much arithmetic as two single shifts,
// with half of the reflectors, which are the serial part.
#pragma once

#include "kernels/eig/short_reflector.h"
#include "kernels/eig/two_by_two.h"

namespace covey::kernels {

/// About two sweeps for each eigenvalue are the rule. But two nearly defective conjugate pairs
/// split only by chance, which can take hundreds at any order.
COVEY_DEVICE int most_sweeps_for(int n) { return 30 * max(n, 100); }

template <class Worker>
class FrancisIteration {
  using T = typename Worker::Scalar;
  using R = Real<T>;
  using Index = typename Worker::Index;
  using Mask = typename Worker::Mask;

  // What changes after so many sweeps in which the window has not shrunk.

  /// Two different shifts can be equally near to every eigenvalue. One of them is then taken twice.
  static constexpr int stalls_for_one_shift = 4;
  /// Some matrices, such as a cyclic shift, are fixed points for any shift from the corner.
  static constexpr int stalls_for_exceptional_shifts = 8;
  static constexpr int sweeps_between_exceptional_shifts = 10;
  /// An entry then counts as small beside the whole window, and not only beside its neighbours.
  static constexpr int stalls_for_loose_deflation = 8;
  /// In a tight cluster, the diagonal's rounding errors can move the eigenvalues further in each
  /// sweep than they lie apart. So the window's mean is taken off its diagonal, and put back at the
  /// end.
  static constexpr int stalls_for_centring = 12;

 public:
  COVEY_DEVICE explicit FrancisIteration(Worker& worker)
      : w_(worker), n_(worker.n()), window_{0, n_ - 1}, all_windows_{0, n_ - 1} {}

  /// Returns whether it converged. The caller has a barrier before, and needs none after.
  COVEY_DEVICE Mask run(int most_sweeps) {
    w_.for_columns(0, n_, [&](int k) { centres().set(k, T{}); });
    for (int sweep = 0;; ++sweep) {
      deflate();
      w_.sync();  // The zeros are written before other threads look for them.
      find_window();
      if (!w_.any_in_lockstep(window_.last > 0) || sweep == most_sweeps) break;
      all_windows_ = {w_.least(window_.first), w_.greatest(window_.last)};
      centre_window();
      T bulge[3];
      start_bulge(sweep, bulge);
      w_.sync();  // The corners have been read before the sweep changes them.
      w_.in_order(all_windows_.first, all_windows_.last,
                  [&](int k) { k + 2 < n_ ? chase<3>(k, bulge) : chase<2>(k, bulge); });
    }
    w_.for_columns(0, n_, [&](int k) { w_.h.set(k, k, w_.h.get(k, k) + centres().get(k)); });
    w_.sync();  // The diagonal is restored before other threads read it.
    return window_.last == 0;
  }

 private:
  /// What has been taken off each diagonal entry. The Hessenberg form is done, so its vector is
  /// free.
  COVEY_DEVICE auto& centres() const { return w_.reflector; }

  COVEY_DEVICE void centre_window() {
    const Mask is_due = stalls_ == stalls_for_centring && window_.last > 0;
    if (!w_.any_in_lockstep(is_due)) return;
    T sum{};
    w_.for_columns(0, n_,
                   [&](int k) { sum = sum + select(window_.holds(k), w_.h.get(k, k), T{}); });
    const T mean = from_parts<T>(w_.sum_of_columns(real(sum)), w_.sum_of_columns(imag(sum))) *
                   reciprocal(R(max(window_.last - window_.first + 1, Index(1))));
    w_.for_columns(0, n_, [&](int k) {
      const T centre = select(is_due && window_.holds(k), mean, T{});
      w_.h.set(k, k, w_.h.get(k, k) - centre);
      centres().set(k, centres().get(k) + centre);
    });
    w_.sync();  // The diagonal is centred before other threads read the corners.
  }

  /// Clears the window's small subdiagonal entries, by the test of Ahues and Tisseur.
  COVEY_DEVICE void deflate() {
    const R eps = Format<R>::epsilon;
    const Mask is_loose = stalls_ >= stalls_for_loose_deflation;
    const R floor = max(select(is_loose, eps * size_of_corners_, R{0}), R(negligible<R>));
    w_.for_columns(all_windows_.first, all_windows_.last, [&](int k) {
      const auto [a, b, c, d] = TwoByTwo<T>::of(w_.h, k);
      const Mask is_small = abs1(c) <= eps * (abs1(a) + abs1(d));
      const Mask moves_no_value = abs1(b) * abs1(c) <= eps * abs1(d) * abs1(a - d);
      const Mask splits = abs1(c) <= floor || (is_small && (moves_no_value || is_loose));
      w_.h.set(k + 1, k, select(splits && is_active(k), T{}, c));
    });
  }

  /// The window is the last unreduced block of three rows or more. With none, it is empty.
  COVEY_DEVICE void find_window() {
    const auto is_split_above = [&](int k) { return is_zero(w_.h.get(k, k - 1)); };
    Index last = 0;
    w_.for_columns(2, all_windows_.last + 1, [&](int k) {
      last = select(is_split_above(k) || is_split_above(k - 1), last, Index(k));
    });
    last = w_.max_of_columns(last);
    Index first = 0;
    w_.for_columns(1, all_windows_.last - 1,
                   [&](int k) { first = select(is_split_above(k) && last > k, Index(k), first); });
    first = select(last > 0, w_.max_of_columns(first), Index(n_));
    stalls_ = select(first == window_.first && last == window_.last, stalls_ + 1, Index(0));
    window_ = {first, last};
  }

  /// Whether rows k and k + 1 are both in the window.
  COVEY_DEVICE Mask is_active(int k) const { return window_.first <= k && window_.last > k; }

  /// A block at one end of the window, and the subdiagonal entry that joins it to the rest.
  struct Corner {
    TwoByTwo<T> block{};
    T link{};

    COVEY_DEVICE void take_if(Mask takes, const TwoByTwo<T>& from, T its_link) {
      block = {select(takes, from.a, block.a), select(takes, from.b, block.b),
               select(takes, from.c, block.c), select(takes, from.d, block.d)};
      link = select(takes, its_link, link);
    }
    COVEY_DEVICE R subdiagonal() const { return abs1(block.c) + abs1(link); }
  };

  /// The two shifts are the roots of (x - a)(x - d) - bc. In that form they stay accurate where
  /// they are close to the diagonal entries.
  struct Shifts {
    T a;
    T d;
    T bc;

    COVEY_DEVICE void take_if(Mask takes, const Shifts& other) {
      *this = {select(takes, other.a, a), select(takes, other.d, d), select(takes, other.bc, bc)};
    }
  };

  COVEY_DEVICE Shifts shifts_for(int sweep, const Corner& top, const Corner& bottom) const {
    Shifts shifts{bottom.block.a, bottom.block.d, bottom.block.b * bottom.block.c};
    const Mask has_stalled = stalls_ >= stalls_for_one_shift && window_.last > 0;
    if (!w_.any(has_stalled)) return shifts;
    const BlockRoots<T, Mask> roots(bottom.block);
    shifts.take_if(has_stalled && !roots.is_pair, {roots.near_d, roots.near_d, T{}});
    if (sweep % sweeps_between_exceptional_shifts > 0) return shifts;
    const Mask is_stuck = stalls_ >= stalls_for_exceptional_shifts;
    if (sweep / sweeps_between_exceptional_shifts % 2 == 0) {
      // Wilkinson's ad hoc shifts, from the window's top.
      const R size = top.subdiagonal();
      const T centre = top.block.a + T(size * R(0.75));
      shifts.take_if(is_stuck, {centre, centre, T(size * size * R(-0.4375))});
      return shifts;
    }
    // Those are too far off to tell two close conjugate pairs apart. The link is as small as the
    // distance between such pairs, so the corner's own shifts are moved by about that much.
    const R size = abs1(bottom.link);
    const R spread = size + root_or_zero(abs1(shifts.bc)).value * 2;
    shifts.take_if(is_stuck, {shifts.a + T(size * R(0.75)), shifts.d + T(size * R(0.75)),
                              shifts.bc + T(size * spread * R(-0.4375))});
    return shifts;
  }

  /// Sets `x` to a multiple of the window's first column of (H - one shift)(H - the other).
  COVEY_DEVICE void start_bulge(int sweep, T (&x)[3]) {
    Corner top;
    Corner bottom;
    w_.at(window_.first, all_windows_.first, all_windows_.last - 1, [&](int k, Mask is_first) {
      top.take_if(is_first, TwoByTwo<T>::of(w_.h, k), w_.h.get(k + 2, k + 1));
    });
    w_.at(window_.last, all_windows_.first + 2, all_windows_.last + 1, [&](int k, Mask is_last) {
      bottom.take_if(is_last, TwoByTwo<T>::of(w_.h, k - 1), w_.h.get(k - 1, k - 2));
    });
    size_of_corners_ =
        top.subdiagonal() + bottom.subdiagonal() + abs1(top.block.a) + abs1(bottom.block.d);

    const Shifts shifts = shifts_for(sweep, top, bottom);
    const auto [a, b, c, d] = top.block;
    x[0] = add_product(add_product(-shifts.bc, a - shifts.a, a - shifts.d), b, c);
    x[1] = c * ((a - shifts.a) + (d - shifts.d));
    x[2] = c * top.link;
    const R unit = unit_factor(abs1(x[0]) + abs1(x[1]) + abs1(x[2]));
    unrolled<3>(0, [&](int i) { x[i] = x[i] * unit; });
  }

  /// Moves the bulge from column k - 1 to column k or, at the window's top, makes it from `start`.
  template <int Width>
  COVEY_DEVICE void chase(int k, const T (&start)[3]) {
    if (!w_.any_in_lockstep(is_active(k))) return;
    const Mask starts = window_.first == k;
    T x[Width];
    unrolled<Width>(0, [&](int i) {
      x[i] = k == 0 ? start[i] : select(starts, start[i], w_.h.get(k + i, k - 1));
    });
    // The eigenvalues depend on the window alone.
    const Window<int> reach = w_.has_vectors() ? Window<int>{0, n_ - 1} : all_windows_;
    const R beta = transform<Width>(w_, k, x, is_active(k), reach);
    if (k > 0) {
      w_.once([&] {
        w_.h.set(k, k - 1, select(is_active(k) && !starts, T(beta), w_.h.get(k, k - 1)));
        unrolled<Width>(1, [&](int i) { w_.h.set(k + i, k - 1, T{}); });
      });
    }
    w_.sync();  // The rows are reflected before the next bulge is read.
  }

  Worker& w_;
  int n_;
  Window<Index> window_;
  Window<int> all_windows_;  ///< It covers the windows of all matrices in lockstep.
  Index stalls_ = -1;
  R size_of_corners_ = 0;
};

}  // namespace covey::kernels
