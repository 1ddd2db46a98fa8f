// Least squares for a small, tall matrix with very many right-hand sides; see `shares.h`. A block
// factors A = Q R, forms that thin Q, and then gives a thread to each right-hand side:
//
//   y = Q^H b,   x = R^-1 y,   Ax - b = Q y - b
//
// With a ridge, Q is the stack's Q without the ridge's rows, and all three still hold.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/lstsq/gpu/right_hand_sides.h"
#include "kernels/lstsq/gpu/shares.h"
#include "kernels/primitives/gpu/condition_in_memory.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/panel_layout.h"
#include "kernels/primitives/gpu/stacked_qr_in_memory.h"
#include "kernels/runtime/cuda/transfer.h"
#include "kernels/tuning/hopper/streaming.h"
#include "lib/operations/lstsq.h"

namespace covey::kernels {

/// The size class has the most columns, and the most rows of b that a warp holds at a time.
template <class T, class Class>
struct SharedLstsq {
  using R = Real<T>;
  static constexpr int N = Class::columns;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = false;
  static constexpr int warps = 4;

  struct alignas(16) RowOfQ {
    T entry[N];
  };

  struct Scratch {
    COVEY_HOST_DEVICE Scratch(Arena& arena, const StackedShape& shape, int leading_of_b)
        : q(arena.take<RowOfQ>(shape.panel_rows)),
          b(arena.take<T>(warps * warp_size * leading_of_b)),
          f(arena, shape) {}

    RowOfQ* q;
    T* b;  ///< A tile for each warp.
    StackedFactors<T> f;
  };

  detail::LstsqProblem<T> problem;
  int m = static_cast<int>(problem.a.rows);
  int n = static_cast<int>(problem.a.columns);
  int width = team_width(m, n, 4);
  StackedShape shape = StackedShape{n, n, true}.in_panels(m, m, leading_dimension<T>(m, width));
  int rows_at_once = ceil_div(m, max(ceil_div(m, Class::rows), 1));
  int last_top = m > 0 ? round_up(m, rows_at_once) - rows_at_once : -1;

  Shares shares{problem, warp_size};  ///< A warp takes one at a time.
  std::int64_t blocks_each = std::min(ceil_div<std::int64_t>(shares.count, warps),
                                      ceil_div(hopper::blocks_to_share(), shares.factorisations));

  bool fits() const {
    return problem.form == detail::LstsqForm::least_squares && 0 < n && n <= N &&
           m <= detail::max_rows &&
           problem.status.batch * problem.b.columns >=
               hopper::least_shared_columns * shares.factorisations;
  }

  Launch launch() const {
    return {.blocks = shares.factorisations * blocks_each,
            .threads = warps * warp_size,
            .shared_bytes = bytes_for<Scratch>(shape, rows_at_once | 1)};
  }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    const auto scratch = scratch_at<Scratch>(context.shared, shape, rows_at_once | 1);
    const std::int64_t factored = context.block / blocks_each;
    const Status of_matrix = factor(Subgroup<G>(block), scratch, factored);

    const int warp = block.thread_rank() / warp_size;
    COVEY_UNROLL_BY(1)
    for (std::int64_t share = context.block % blocks_each * warps + warp; share < shares.count;
         share += blocks_each * warps) {
      solve_share(block.warp(), scratch, scratch.b + warp * warp_size * (rows_at_once | 1),
                  factored + shares.first_matrix(share), shares.first_column(share), of_matrix);
    }
  }

  template <Group G>
  COVEY_DEVICE Status factor(Subgroup<G> group, const Scratch& scratch, std::int64_t matrix) const {
    const StackedFactors<T>& f = scratch.f;
    const MemoryFolder<G, T> folder(group, f, width);
    const R ridge_root = ridge_root_of(problem, matrix);
    const int j = group.thread_rank();
    f.clear(group);
    fetch<Space::shared>(group, problem.a.slice(matrix, 1), tiles_of(f.dense));
    group.sync();  // The top is cleared before other threads write the ridge and I to it.
    if (j < n) {
      f.peaks[j] = magnitude(ridge_root);
      f(j, j) = ridge_root;
      f.column(n + j)[j] = 1;
    }
    group.sync();  // The top is ready before it is folded.
    folder.fold(m, TopState::diagonal);
    folder.unfold_right_hand_sides(n);
    group.sync();  // Q is whole before it is copied, and its top has been read before it is reused.
    for (int i = group.thread_rank(); i < m; i += group.size())
      unrolled<N>(0, [&](int k) { scratch.q[i].entry[k] = k < n ? f.dense(i, n + k) : T{0}; });
    const Evidence<R> evidence{.largest_input = j < n ? f.peaks[j] : 0,
                               .deficient = is_rank_deficient(group, f, n, f.column(n))};
    return evidence.status(group, group.size());  // Its barriers also publish Q.
  }

  template <Group W>
  COVEY_DEVICE void solve_share(W warp, const Scratch& scratch, T* tile, std::int64_t first_matrix,
                                std::int64_t first_column, Status of_matrix) const {
    const int leading = rows_at_once | 1;
    const View<const T> given = columns_of(
        problem.b.slice(first_matrix,
                        min<std::int64_t>(shares.matrices, problem.a.batch - first_matrix)),
        first_column, shares.columns);
    const T* const b = tile + warp.thread_rank() * leading;
    const auto load = [&](int top) {
      warp.sync();  // The tile has been read before other threads fetch rows over it.
      fetch<Space::shared>(warp, rows_of(given, top, rows_at_once),
                           Tiles<T, any_number>{tile, leading, shares.columns * leading});
      warp.sync();  // The rows have arrived before other threads read them.
    };

    T y[N]{};
    Magnitude peak = 0;
    COVEY_UNROLL_BY(1)
    for (int top = 0; top < m; top += rows_at_once) {
      load(top);
      project(scratch.q + top, b, min(rows_at_once, m - top), peak, y);
    }
    const Scaling<R> scaling = column_scaling<R>(peak);
    R norm2 = 0;
    // Backwards, since the last rows are still in the tile.
    COVEY_UNROLL_BY(1)
    for (int top = last_top; top >= 0; top -= rows_at_once) {
      if (top < last_top) load(top);
      norm2 += residual2(scratch.q + top, b, min(rows_at_once, m - top), scaling.factor(), y);
    }

    const int which = small_quotient(warp.thread_rank(), shares.columns);
    const int column = warp.thread_rank() - which * shares.columns;
    if (which >= given.batch || column >= given.columns) return;
    const R norm = std::sqrt(norm2) * scaling.inverse();
    Magnitude largest = magnitude(norm);
    substitute_held<false, N>(scratch.f, n, y, 1);
    unrolled<N>(0, [&](int i) {
      if (i >= n) return;
      y[i] = times_power_of_two(y[i], scratch.f.scaling(i).shift() - scaling.shift());
      largest = max(largest, magnitude(y[i]));
    });
    Verdict<> verdict;
    verdict.flag(true, of_matrix);
    verdict.flag(!is_finite<R>(peak), Status::non_finite);
    verdict.flag(!is_finite<R>(largest), Status::overflow);
    store_results(first_matrix + which, first_column + column, y, norm, verdict.status());
  }

  /// Adds the products of these rows of Q and b to y, which is at the scale for `peak`.
  COVEY_DEVICE static void project(const RowOfQ* q, const T* b, int rows, Magnitude& peak,
                                   T (&y)[N]) {
    const int old_shift = column_scaling<R>(peak).shift();
    COVEY_UNROLL_BY(8)
    for (int i = 0; i < rows; ++i) peak = max(peak, magnitude(b[i]));
    const Scaling<R> scaling = column_scaling<R>(peak);
    T sums[N]{};
    COVEY_UNROLL_BY(4)
    for (int i = 0; i < rows; ++i) {
      const RowOfQ row = q[i];
      const T entry = b[i] * scaling.factor();
      unrolled<N>(0, [&](int k) { sums[k] = add_product(sums[k], conj(row.entry[k]), entry); });
    }
    // What the new scale takes out of the range is far below the rounding errors.
    const R rescale = power_of_two<R>(clamp_exponent<R>(scaling.shift() - old_shift));
    unrolled<N>(0, [&](int k) { y[k] = fused_product(y[k], rescale, sums[k]); });
  }

  COVEY_DEVICE static R residual2(const RowOfQ* q, const T* b, int rows, R factor,
                                  const T (&y)[N]) {
    R sum = 0;
    COVEY_UNROLL_BY(4)
    for (int i = 0; i < rows; ++i) {
      const RowOfQ row = q[i];
      T difference = b[i] * -factor;
      unrolled<N>(0, [&](int k) { difference = add_product(difference, row.entry[k], y[k]); });
      sum = add_abs2(sum, difference);
    }
    return sum;
  }

  COVEY_DEVICE void store_results(std::int64_t matrix, std::int64_t j, const T (&x)[N], R norm,
                                  Status status) const {
    const bool is_ok = status == Status::ok;
    // A matrix's only right-hand side can settle its status itself.
    const bool is_alone = problem.b.columns == 1;
    const T flagged = is_alone ? not_a_number<T>() : T{mark_of<R>(status)};
    unrolled<N>(0, [&](int i) {
      if (i < n) problem.x(matrix, i, j) = is_ok ? x[i] : flagged;
    });
    problem.residual_norms(matrix, j) = is_ok ? norm : not_a_number<R>();
    if (is_alone) problem.status(matrix) = status;
  }
};

}  // namespace covey::kernels
