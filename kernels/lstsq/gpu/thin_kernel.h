// Every form of least squares, for one right-hand side and a matrix with a short side of a few; see
// `thin_matrix.h`. The formulas are those of `stacked_driver.h`.
//
// Any ridge starts on top, where it cannot drown the rows of a far smaller A. Once R is known,
// every lane takes all of it, and solves for itself.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/lstsq/gpu/adjoint_scale.h"
#include "kernels/lstsq/gpu/right_hand_sides.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/held_triangle.h"
#include "kernels/primitives/gpu/thin_matrix.h"
#include "lib/operations/lstsq.h"

namespace covey::kernels {

/// A class that stops short of a warp's width is only for matrices that it holds whole.
template <class Class>
inline constexpr bool thin_solver_streams = Class::row_lanes == warp_size;

/// One team's problem. For plain least squares, b is the matrix's rider.
template <Group G, class T, class Class, bool HasRider>
class ThinSolver {
  using R = Real<T>;
  using Form = detail::LstsqForm;
  static constexpr int N = Class::columns;
  static constexpr int slots = ThinRows<Class>::slots;
  static constexpr int head_slots = ThinRows<Class>::head_slots;

 public:
  /// R, or the ridge, takes the first `carried` rows of each panel.
  COVEY_DEVICE ThinSolver(ThinTeam<G, T, Class>& team, const detail::LstsqProblem<T>& problem,
                          const View<const T>& dense, const ThinTransfer<const T, Class>& input,
                          T* staging, int carried)
      : team_(team),
        problem_(problem),
        all_(dense),
        dense_(dense.slice(team.matrix(), 1)),
        b_(problem.b.slice(team.matrix(), 1)),
        input_(input),
        staging_(staging),
        carried_(carried),
        ridge_root_(ridge_root_of(problem, team.matrix())),
        a_(team) {}

  COVEY_DEVICE void solve_tall() {
    const R rest2 = factor();
    unrolled<N>(0, [&](int i) { r_.w[i] = a_.entry_of_r(i, N); });
    r_.solve();
    evidence_.largest_input = max(evidence_.largest_input, a_.peak(N));
    store_x(a_.scaling(N).shift(), std::sqrt(residual2(rest2)) * a_.scaling(N).inverse());
  }

  /// The Gram solve, or the solution of least norm.
  COVEY_DEVICE void solve_through_adjoint() {
    T top[head_slots]{};
    a_.template for_each_entry<head_slots, 1>(
        b_, 0, [&](int slot, int, const T& entry) { top[slot] = entry; });
    factor();
    const int shift = scale_top(top);
    r_.solve_adjoint();
    if (problem_.form == Form::minimum_norm) {
      finish_wide(shift);
      return;
    }
    // R is scaled to 2^headroom, so the first solve has left b that much smaller.
    unrolled<N>(0, [&](int i) { r_.w[i] = r_.w[i] * power_of_two<R>(Format<R>::headroom); });
    r_.solve();
    store_x(shift + Format<R>::headroom, 0);
  }

 private:
  /// Finds R, and judges its rank. Returns the squared norm of what A leaves of a rider, in this
  /// lane's rows.
  COVEY_DEVICE R factor() {
    const int panel_rows = slots * team_.width() - carried_;
    R rest2 = 0;
    a_.start_with_ridge(ridge_root_);
    COVEY_UNROLL_BY(1)
    for (int top = 0;;) {
      if constexpr (HasRider) a_.load_rider(rows_of(b_, top, panel_rows), carried_);
      if (input_.is_staged()) input_.fetch(team_, all_, staging_);
      a_.load(input_, rows_of(dense_, top, panel_rows), carried_, staging_);
      const R change =
          a_.scale([&](int slot) { return slot < head_slots && a_.row(slot) < carried_; });
      // A tail whose squares underflow still counts: it is all of A, next to a far greater ridge.
      a_.triangularise(!HasRider && problem_.form == Form::minimum_norm, Format<R>::least_normal);
      R own = 0;
      unrolled<slots>(0, [&](int slot) {
        if (a_.is_below(slot, N - 1)) own = add_abs2(own, a_(slot, N));
      });
      rest2 = rest2 * change * change + own;
      top += panel_rows;
      if (!thin_solver_streams<Class> || top >= static_cast<int>(dense_.rows)) break;
      a_.carry(0);
    }

    unrolled<N>(0, [&](int j) {
      const R diagonal = real(a_.entry_of_r(j, j));
      r_.inverses[j] = reciprocal(diagonal);
      r_.norms2[j] = abs2(diagonal);
      unrolled<N>(0, [&](int i) {
        if (i >= j) return;
        r_.above[j][i] = a_.entry_of_r(i, j);
        r_.norms2[j] = add_abs2(r_.norms2[j], r_.above[j][i]);
      });
      evidence_.largest_input = max(evidence_.largest_input, a_.peak(j));
    });
    evidence_.deficient = is_rank_deficient<T>(r_);
    return rest2;
  }

  /// Sets the vector to a b whose rows scale with R's columns, and returns its own exponent.
  COVEY_DEVICE int scale_top(const T* top) {
    AdjointScale<R> scale;
    unrolled<N>(0, [&](int i) {
      const T entry = a_.of_row(i, top);
      r_.w[i] = problem_.form == Form::gram ? entry : conj(entry);
      scale.see(entry, a_.scaling(i).shift());
    });
    evidence_.largest_input = max(evidence_.largest_input, scale.peak);
    const int shift = scale.shift();
    unrolled<N>(
        0, [&](int i) { r_.w[i] = times_power_of_two(r_.w[i], a_.scaling(i).shift() + shift); });
    return shift;
  }

  /// The stack's residual includes the ridge's rows. Where those are nearly all of it, their
  /// subtraction would cancel, and Ax - b is worked out from the caller's matrices.
  COVEY_DEVICE R residual2(R own_rest2) {
    const R of_stack = team_.reduced(own_rest2, Plus{});
    if (!problem_.has_ridge()) return of_stack;
    R rest = of_stack;
    unrolled<N>(0, [&](int i) { rest -= abs2(r_.w[i] * (ridge_root_ * a_.scaling(i).factor())); });
    const bool cancels = 16 * rest < of_stack;
    if (team_.block().warp().all(!cancels)) return rest;

    R direct = 0;
    COVEY_UNROLL_BY(1)
    for (int i = team_.lane(); i < static_cast<int>(dense_.rows); i += team_.width()) {
      T difference = b_(0, i) * -a_.scaling(N).factor();
      unrolled<N>(0, [&](int j) {
        difference = add_product(difference, dense_(0, i, j) * a_.scaling(j).factor(), r_.w[j]);
      });
      direct = add_abs2(direct, difference);
    }
    direct = team_.reduced(direct, Plus{});
    return cancels ? direct : rest;
  }

  /// Each head lane stores its own entries of the vector, at the caller's scale.
  COVEY_DEVICE void store_x(int shift_of_b, R residual) {
    T x[head_slots]{};
    int shifts[head_slots]{};
    unrolled<N>(0, [&](int i) {
      const int slot = i / ThinRows<Class>::head_lanes;
      x[slot] = select(a_.is_row(slot, i), r_.w[i], x[slot]);
      shifts[slot] = select(a_.is_row(slot, i), a_.scaling(i).shift(), shifts[slot]);
    });
    unrolled<head_slots>(
        0, [&](int slot) { x[slot] = times_power_of_two(x[slot], shifts[slot] - shift_of_b); });
    store<head_slots>(x, 0, residual);
  }

  /// x = Q [y; 0]. Ax - b is the ridge's root times the carried rows.
  COVEY_DEVICE void finish_wide(int shift) {
    unrolled<N>(0, [&](int i) {
      const int slot = i / ThinRows<Class>::head_lanes;
      a_(slot, N) = select(a_.is_row(slot, i), r_.w[i], a_(slot, N));
    });
    a_.multiply_spare_by_q();
    R top2 = 0;
    T x[slots];
    unrolled<slots>(0, [&](int slot) {
      const bool is_carried = slot < head_slots && a_.row(slot) < carried_;
      if (is_carried) top2 = add_abs2(top2, a_(slot, N));
      x[slot] = is_carried ? T{0} : times_power_of_two(conj(a_(slot, N)), -shift);
    });
    R residual = 0;
    if (carried_ > 0) {
      const Scaling<R> scaling(magnitude(ridge_root_));
      residual = std::ldexp(ridge_root_ * scaling.factor() * std::sqrt(team_.reduced(top2, Plus{})),
                            -shift - scaling.shift());
    }
    store<slots>(x, carried_, residual);
  }

  /// Stores all results. x begins in the team's row `top`.
  template <int Slots>
  COVEY_DEVICE void store(const T* x, int top, R residual) {
    evidence_.largest_output = magnitude(residual);
    unrolled<Slots>(0, [&](int slot) {
      evidence_.largest_output = max(evidence_.largest_output, magnitude(x[slot]));
    });
    const Status status = Verdict<>{team_.reduced(evidence_.verdict().code, Max{})}.status();
    a_.template for_each_entry<Slots, 1>(team_.own(problem_.x), top, [&](int slot, int, T& global) {
      global = status == Status::ok ? x[slot] : not_a_number<T>();
    });
    if (!team_.in_batch() || team_.lane() > 0) return;
    problem_.status(team_.matrix()) = status;
    if (problem_.form != Form::gram)
      problem_.residual_norms(team_.matrix()) = status == Status::ok ? residual : not_a_number<R>();
  }

  ThinTeam<G, T, Class>& team_;
  const detail::LstsqProblem<T>& problem_;
  const View<const T>& all_;
  View<const T> dense_;
  View<const T> b_;
  const ThinTransfer<const T, Class>& input_;
  T* staging_;
  int carried_;
  R ridge_root_;
  ThinMatrix<G, T, Class, HasRider> a_;
  HeldTriangle<T, N> r_;
  Evidence<R> evidence_;
};

template <class T, class Class, bool HasRider>
struct ThinKernel {
  using Form = detail::LstsqForm;
  static_assert(Class::row_lanes <= warp_size && Class::rows >= Class::columns);
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = false;

  detail::LstsqProblem<T> problem;
  int width;
  ThinGrid<T, Class> grid{width};
  View<const T> dense = problem.dense();
  int rows = ThinRows<Class>::slots * width;
  int carried = problem.has_ridge() || dense.rows > rows ? Class::columns : 0;
  int panels = max(ceil_div(static_cast<int>(dense.rows), max(rows - carried, 1)), 1);
  ThinTransfer<const T, Class> input{dense, width, panels > 1};

  static bool suits(const detail::LstsqProblem<T>& given) {
    return (given.form == Form::least_squares) == HasRider && given.b.columns == 1 &&
           !given.stops_at_triangle && given.dense().columns == Class::columns;
  }

  bool fits() const {
    const bool streams = thin_solver_streams<Class> && problem.form != Form::minimum_norm;
    return dense.rows <= (streams ? most_uncompensated_panels : 1) * (rows - carried);
  }
  double passes() const { return grid.passes(panels); }
  Launch launch() const {
    return grid.launch(problem.status.batch, input.shared_bytes(grid.matrices()));
  }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    Arena shared(context.shared);
    ThinTeam<G, T, Class> team(block, grid, shared, context.block, problem.status.batch);
    ThinSolver<G, T, Class, HasRider> solver(team, problem, dense, input, shared.take<T>(0),
                                             carried);
    if constexpr (HasRider) {
      solver.solve_tall();
    } else {
      solver.solve_through_adjoint();
    }
  }
};

template <class T, class Class>
using ThinLstsq = ThinKernel<T, Class, true>;
template <class T, class Class>
using ThinAdjointSolve = ThinKernel<T, Class, false>;

}  // namespace covey::kernels
