// Every form of least squares, for one right-hand side and a matrix with a short side of a few; see
// `thin_matrix.h`. The formulas are those of `stacked_driver.h`.
//
// A tall matrix has b as a rider. Any ridge starts in the carried slot, on top, where it cannot
// drown the rows of a far smaller A.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/lstsq/gpu/right_hand_sides.h"
#include "kernels/lstsq/gpu/thin_triangle.h"
#include "kernels/primitives/gpu/evidence.h"
#include "lib/operations/lstsq.h"

namespace covey::kernels {

/// The size class's columns include one for b, or for the x of a wide matrix.
template <class T, class Class>
struct ThinLstsq {
  using R = Real<T>;
  using Form = detail::LstsqForm;
  template <Group G>
  using Matrix = ThinMatrix<G, T, Class>;
  static_assert(Class::row_lanes <= warp_size);
  static constexpr int head_slots = ThinGrid<Class>::head_slots;
  static constexpr int last = Class::columns - 1;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = false;
  /// Blocks of one warp would end faster than the card can start them.
  static constexpr int threads = 4 * warp_size;

  detail::LstsqProblem<T> problem;
  int width;
  View<const T> dense = problem.dense();
  ThinGrid<Class> grid{width, dense.rows, problem.has_ridge()};
  int n = static_cast<int>(dense.columns);

  static bool suits(const detail::LstsqProblem<T>& given) {
    const View<const T> a = given.dense();
    return given.b.columns == 1 && !given.stops_at_triangle && 0 < a.columns && a.columns <= last;
  }

  bool fits() const {
    return grid.holds_triangle(n) &&
           grid.panels <= (problem.form == Form::minimum_norm ? 1 : most_uncompensated_panels);
  }
  double passes() const { return grid.passes(); }

  Launch launch() const {
    return {.blocks = ceil_div<std::int64_t>(problem.status.batch * width, threads),
            .threads = threads};
  }

  /// One thread's part of the results, before their status is known.
  struct Solution {
    T x[head_slots]{};  ///< Or, for a wide matrix, the top of the vector that Q is to multiply.
    int shift = 0;      ///< Of b.
    R residual = 0;
    Evidence<R> evidence{};
  };

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    const std::int64_t number = (context.block * threads + block.thread_rank()) >> log2_of(width);
    const std::int64_t matrix = min(number, problem.status.batch - 1);
    const bool is_tall = problem.form == Form::least_squares;
    const R ridge_root = ridge_root_of(problem, matrix);
    Matrix<G> a(block, grid, n, is_tall ? 1 : 0);
    a.start_with_ridge(ridge_root);
    const R rest2 = fold(a, matrix);

    ThinTriangle<G, T, Class> r(block, a, n);
    Solution found;
    found.evidence.deficient = is_rank_deficient<T>(r);
    unrolled<Class::columns>(0, [&](int j) {
      found.evidence.largest_input = max(found.evidence.largest_input, a.peak(j));
    });
    if (is_tall) {
      unrolled<head_slots>(0, [&](int slot) { found.x[slot] = a.column(last)[slot]; });
      found.shift = a.scaling(last).shift();
    } else {
      load_top(a, r, matrix, found);
      r.solve_adjoint(found.x);
    }
    if (problem.form == Form::minimum_norm) {
      finish_wide(block, a, ridge_root, found, number);
      return;
    }
    if (!is_tall) {
      // R is scaled to 2^headroom, so the first solve has left b that much smaller.
      unrolled<head_slots>(0, [&](int slot) {
        found.x[slot] = found.x[slot] * power_of_two<R>(Format<R>::headroom);
      });
      found.shift += Format<R>::headroom;
    }
    r.solve(found.x);
    if (is_tall)
      found.residual = std::sqrt(residual2(a, r, found.x, rest2, ridge_root, matrix)) *
                       a.scaling(last).inverse();
    r.for_each_own([&](int slot, int) {
      found.x[slot] = times_power_of_two(found.x[slot], r.shift(slot) - found.shift);
      found.evidence.largest_output = max(found.evidence.largest_output, magnitude(found.x[slot]));
    });
    const bool is_ok = report(block, a, found, number);
    if (number == matrix)
      r.for_each_own([&](int slot, int i) {
        problem.x(matrix, i) = is_ok ? found.x[slot] : not_a_number<T>();
      });
  }

  /// Returns the squared norm of what A leaves of a rider, in this lane's rows.
  template <Group G>
  COVEY_DEVICE R fold(Matrix<G>& a, std::int64_t matrix) const {
    const bool is_tall = problem.form == Form::least_squares;
    R rest2 = 0;
    COVEY_UNROLL_BY(1)
    for (int panel = 0;;) {
      a.for_each_step([&](int place, int j) { a.load(place, dense.slice(matrix, 1), j, panel); });
      if (is_tall) a.load(last, problem.b.slice(matrix, 1), 0, panel);
      const R change = a.scale();
      a.triangularise(problem.form == Form::minimum_norm);
      R own = 0;
      a.for_each_slot([&](int slot) {
        if (slot >= head_slots || a.row(slot) >= n) own = add_abs2(own, a.column(last)[slot]);
      });
      rest2 = rest2 * change * change + own;
      if (++panel == grid.panels) return rest2;
      a.carry();
    }
  }

  /// For a b whose rows scale with R's columns.
  template <Group G>
  COVEY_DEVICE void load_top(Matrix<G>& a, const ThinTriangle<G, T, Class>& r, std::int64_t matrix,
                             Solution& found) const {
    int largest = -4 * Format<R>::bias;
    r.for_each_own([&](int slot, int i) {
      const T entry = problem.b(matrix, i);
      found.x[slot] = problem.form == Form::gram ? entry : conj(entry);
      found.evidence.largest_input = max(found.evidence.largest_input, magnitude(entry));
      if (!is_zero(entry)) largest = max(largest, exponent<R>(magnitude(entry)) + r.shift(slot));
    });
    found.shift = Format<R>::headroom - a.reduce(largest, Max{});
    r.for_each_own([&](int slot, int) {
      found.x[slot] = times_power_of_two(found.x[slot], r.shift(slot) + found.shift);
    });
  }

  /// The stack's residual includes the ridge's rows. Where those are nearly all of it, their
  /// subtraction would cancel, and Ax - b is worked out from the caller's matrices.
  template <Group G>
  COVEY_DEVICE R residual2(Matrix<G>& a, const ThinTriangle<G, T, Class>& r, const T* x, R rest2,
                           R ridge_root, std::int64_t matrix) const {
    R sums[]{rest2, 0};
    r.for_each_own([&](int slot, int) {
      sums[1] = add_abs2(sums[1], x[slot] * (ridge_root * power_of_two<R>(r.shift(slot))));
    });
    a.reduce(sums, 0, 2, Plus{});
    const R rest = sums[0] - sums[1];
    const bool cancels = 16 * rest < sums[0];
    if (r.all(!cancels)) return rest;

    T all_of_x[Class::columns]{};
    a.for_each_step([&](int place, int j) { all_of_x[place] = a.of_row(j, x); });
    R direct = 0;
    COVEY_UNROLL_BY(1)
    for (int i = a.lane(); i < static_cast<int>(dense.rows); i += width) {
      T difference = problem.b(matrix, i) * -a.scaling(last).factor();
      a.for_each_step([&](int place, int j) {
        difference = add_product(difference, dense(matrix, i, j) * a.scaling(place).factor(),
                                 all_of_x[place]);
      });
      direct = add_abs2(direct, difference);
    }
    direct = a.reduce(direct, Plus{});
    return cancels ? direct : rest;
  }

  /// x = Q [y; 0], in the registers of place 0, which the matrix leaves free. Ax - b is the ridge's
  /// root times the carried slot.
  template <Group G>
  COVEY_DEVICE void finish_wide(G block, Matrix<G>& a, R ridge_root, Solution& found,
                                std::int64_t number) const {
    T* const x = a.column(0);
    a.for_each_slot(
        [&](int slot) { x[slot] = slot < head_slots ? found.x[min(slot, head_slots - 1)] : T{0}; });
    a.template for_each_step<true>([&](int k, int i) {
      if (k > 0) a.reflect(k, i, T{1}, -a.tau(i), 0, 1);
    });
    const Scaling<R> scaling(magnitude(ridge_root));
    const R top2 = a.reduce(grid.carries ? abs2(x[0]) : 0, Plus{});
    found.residual =
        std::ldexp(ridge_root * scaling.factor() * std::sqrt(top2), -found.shift - scaling.shift());
    a.for_each_slot([&](int slot) {
      x[slot] = a.is_carried(slot) ? T{0} : times_power_of_two(conj(x[slot]), -found.shift);
      found.evidence.largest_output = max(found.evidence.largest_output, magnitude(x[slot]));
    });
    const bool is_ok = report(block, a, found, number);
    const int rows = number < problem.status.batch ? static_cast<int>(dense.rows) : 0;
    a.for_each_slot([&](int slot) {
      const int i = a.row(slot) - (grid.carries ? width : 0);
      if (0 <= i && i < rows) problem.x(number, i) = is_ok ? x[slot] : not_a_number<T>();
    });
  }

  /// Stores the status and the residual's norm, and returns whether the matrix is `ok`.
  template <Group G>
  COVEY_DEVICE bool report(G block, const Matrix<G>& a, Solution& found,
                           std::int64_t number) const {
    found.evidence.largest_output = max(found.evidence.largest_output, magnitude(found.residual));
    const Status status = found.evidence.status(block.warp(), width);
    if (number < problem.status.batch && a.lane() == 0) {
      problem.status(number) = status;
      if (problem.form != Form::gram)
        problem.residual_norms(number) = status == Status::ok ? found.residual : not_a_number<R>();
    }
    return status == Status::ok;
  }
};

}  // namespace covey::kernels
