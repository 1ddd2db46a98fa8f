// Least squares for a tiny matrix, with a ridge or several right-hand sides, all in one thread's
// registers. This is the stacked QR of `stacked_factors.h`, for one panel under sqrt(ridge) I.
//
// The lanes of a team each factor the same matrix, and then take a few right-hand sides each. That
// costs less than it would to share the factors. They read through the L1 cache, with no tile.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "kernels/lstsq/gpu/right_hand_sides.h"
#include "kernels/math/stacked_reflector.h"
#include "kernels/primitives/gpu/column_scaling.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/held_triangle.h"
#include "kernels/primitives/gpu/product.h"
#include "kernels/runtime/cuda/launch.h"
#include "lib/operations/lstsq.h"

namespace covey::kernels {

template <class T, class Class>
class ThreadFactors {
  using R = Real<T>;
  using Frag = Fragment<T, Class>;
  using Column = typename Frag::Column;
  static constexpr int N = Class::columns;

 public:
  /// Columns past the matrix's own are zero, under a ridge of 1.
  COVEY_DEVICE ThreadFactors(const View<const T>& a, R ridge_root, Evidence<R>& evidence) {
    unrolled<N>(0, [&](int j) {
      tails_[j] = load(a, j);
      const R root = j < a.columns ? ridge_root : 1;
      const Magnitude peak = max(partial_peak<Frag>(tails_[j]), magnitude(root));
      evidence.largest_input = max(evidence.largest_input, peak);
      scalings_[j] = column_scaling<R>(peak);
      scale_rows<Frag>(tails_[j], scalings_[j].factor());
      roots_[j] = root * scalings_[j].factor();
      r_.norms2[j] = 0;
    });
    unrolled<N>(0, [&](int k) {
      const auto h = StackedReflector<R>::of(roots_[k], partial_norm2<Frag>(tails_[k]));
      sigmas_[k] = h.sigma;
      r_.inverses[k] = h.inverse_beta;
      r_.norms2[k] = h.sigma == 0 ? Format<R>::infinity : add_abs2(r_.norms2[k], h.beta);
      unrolled<N>(k + 1, [&](int j) {
        r_.above[j][k] = reflect(k, tails_[j]);
        r_.norms2[j] = add_abs2(r_.norms2[j], r_.above[j][k]);
      });
    });
    evidence.deficient = is_rank_deficient<T>(r_);
  }

  /// For the right-hand side `rest`, writes column j of one matrix's `x`, and its residual's norm.
  COVEY_DEVICE void solve(Column rest, std::int64_t j, const View<T>& x, R& norm,
                          Evidence<R>& evidence) {
    const Magnitude peak = partial_peak<Frag>(rest);
    const Scaling<R> scaling = column_scaling<R>(peak);
    scale_rows<Frag>(rest, scaling.factor());
    unrolled<N>(0, [&](int k) { r_.w[k] = reflect(k, rest); });
    r_.solve();

    // The rest includes the ridge's rows. Where their subtraction would cancel, Q takes it to Ax -
    // b.
    const R of_stack = partial_norm2<Frag>(rest);
    R norm2 = of_stack;
    unrolled<N>(0, [&](int k) { norm2 -= abs2(r_.w[k] * roots_[k]); });
    if (16 * norm2 < of_stack) {
      unrolled<N>(0, [&](int step) { reflect(N - 1 - step, rest); });
      norm2 = partial_norm2<Frag>(rest);
    }
    const R residual = std::sqrt(norm2) * scaling.inverse();
    norm = residual;
    evidence.largest_input = max(evidence.largest_input, peak);
    evidence.largest_output = max(evidence.largest_output, magnitude(residual));
    unrolled<N>(0, [&](int i) {
      const T entry = times_power_of_two(r_.w[i], scalings_[i].shift() - scaling.shift());
      evidence.largest_output = max(evidence.largest_output, magnitude(entry));
      if (i < x.rows) x(0, i, j) = entry;
    });
  }

  /// Column j of one matrix, or zeros.
  COVEY_DEVICE static Column load(const View<const T>& from, std::int64_t j) {
    Column column;
    const T* entry = &from(0, 0, j);
    const int rows = j < from.columns ? static_cast<int>(from.rows) : 0;
    unrolled<Class::rows>(0, [&](int i) {
      column.row[i] = i < rows ? *entry : T{0};
      entry += from.row_stride;
    });
    return column;
  }

 private:
  /// Applies reflector k, which is its own adjoint, to a column whose top is zero. Returns what the
  /// top's row k becomes.
  COVEY_DEVICE T reflect(int k, Column& x) const {
    const T dot = partial_dot<Frag, true>(tails_[k], x);
    add_multiple<Frag>(x, tails_[k], dot * sigmas_[k]);
    return dot * r_.inverses[k];
  }

  Column tails_[N];
  R sigmas_[N];
  R roots_[N];  ///< The ridge's, at each column's scale.
  Scaling<R> scalings_[N];
  HeldTriangle<T, N> r_;  ///< A norm of Inf stands for a diagonal entry of zero.
};

template <class T, class Class>
struct ThreadLstsq {
  using R = Real<T>;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = false;
  static constexpr int threads = 4 * warp_size;

  detail::LstsqProblem<T> problem;
  /// The lanes of a matrix. Each has about four right-hand sides.
  int width = ceil_power_of_two(static_cast<int>(
      std::min<std::int64_t>(ceil_div<std::int64_t>(problem.b.columns, 4), warp_size)));

  bool fits() const {
    return problem.form == detail::LstsqForm::least_squares && problem.a.rows <= Class::rows &&
           problem.a.columns <= Class::columns;
  }

  Launch launch() const {
    return {.blocks = ceil_div<std::int64_t>(problem.a.batch * width, threads), .threads = threads};
  }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    const std::int64_t number = (context.block * threads + group.thread_rank()) >> log2_of(width);
    const std::int64_t matrix = min(number, problem.a.batch - 1);
    const int lane = group.thread_rank() & (width - 1);
    const std::int64_t columns = number == matrix ? problem.b.columns : 0;
    const View<T> x = problem.x.slice(matrix, 1);

    const R ridge_root = ridge_root_of(problem, matrix);
    Evidence<R> evidence{.largest_input = magnitude(ridge_root)};
    // Each right-hand side is loaded a turn early, so that no thread waits for it.
    const View<const T> b = problem.b.slice(matrix, 1);
    auto next = ThreadFactors<T, Class>::load(b, lane);
    ThreadFactors<T, Class> factors(problem.a.slice(matrix, 1), ridge_root, evidence);
    COVEY_UNROLL_BY(1)
    for (std::int64_t j = lane; j < columns; j += width) {
      const auto own = next;
      next = factors.load(b, j + width);
      factors.solve(own, j, x, problem.residual_norms(matrix, j), evidence);
    }

    const Status status = evidence.status(group.warp(), width);
    if (number == matrix && lane == 0) problem.status(matrix) = status;
    for (std::int64_t j = lane; status != Status::ok && j < columns; j += width) {
      problem.residual_norms(matrix, j) = not_a_number<R>();
      for (int i = 0; i < x.rows; ++i) x(0, i, j) = not_a_number<T>();
    }
  }
};

}  // namespace covey::kernels
