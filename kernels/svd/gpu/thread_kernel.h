// The SVD with a thread for each matrix.
//
// Each thread has a tile in shared memory, so that a warp's results leave with neighbouring threads
// on neighbouring addresses. All but the smallest matrices arrive that way too.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/phase.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/sorted_index.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/svd/gpu/report.h"
#include "kernels/svd/gpu/thread_svd.h"
#include "kernels/svd/gpu/truncation.h"

namespace covey::kernels {

template <class T, class Class, bool WithVectors>
struct ThreadSvdKernel {
  using R = Real<T>;
  using Form = detail::SvdForm;
  static_assert(Class::rows == Class::columns);
  static constexpr int N = Class::columns;
  using Svd = ThreadSvd<T, N, WithVectors>;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = false;
  /// The L1 cache serves a short matrix's other entries from the lines that it has fetched.
  static constexpr bool stages_input = sizeof(T) * N * N > 72;
  static constexpr int input_stride = stages_input ? (N * N) | 1 : 0;
  static constexpr int stride = WithVectors ? 2 * N * N + 1 : input_stride;
  /// Light blocks of one warp would end faster than the card can start them.
  static constexpr int threads = (sizeof(T) * stride > 320 ? 2 : 4) * warp_size;

  detail::SvdProblem<T> problem;

  bool fits() const {
    return (problem.form != Form::values) == WithVectors && problem.a.rows <= N &&
           problem.a.columns > 0;
  }

  Launch launch() const {
    return {.blocks = ceil_div<std::int64_t>(problem.a.batch, threads),
            .threads = threads,
            .shared_bytes = sizeof(T) * stride * threads};
  }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    const auto warp = block.warp();
    const int lane = warp.thread_rank();
    const std::int64_t first = context.block * threads + (block.thread_rank() - lane);
    if (first >= problem.a.batch) return;
    const auto count = static_cast<int>(min<std::int64_t>(warp_size, problem.a.batch - first));
    T* const tiles = reinterpret_cast<T*>(context.shared) + (block.thread_rank() - lane) * stride;
    if constexpr (stages_input) {
      fetch<Space::shared>(warp, problem.a.slice(first, count), tiles_at(tiles));
      warp.sync();  // Every thread's entries have arrived before others read them.
    }
    Outcome outcome{};
    if (lane < count) outcome = solve(first + lane, context.part, tiles + lane * stride);
    if constexpr (WithVectors) {
      warp.sync();  // The results are whole before other threads read them.
      store(warp, tiles_at(tiles), problem.long_result.slice(first, count));
      store(warp, tiles_at(tiles + N * N), problem.short_result.slice(first, count));
      warp.sync();  // Other threads have stored them before NaN overwrites them.
    }
    if (lane < count)
      report(Subgroup(warp, 1), problem, first + lane, context.part, outcome.status, outcome.rank);
  }

 private:
  struct Outcome {
    Status status;
    int rank;
  };

  COVEY_DEVICE static auto tiles_at(T* data) {
    constexpr int abreast = warp_size / ceil_power_of_two(min(N * N, warp_size));
    return Tiles<T, warp_size, abreast>{data, N, stride};
  }

  COVEY_DEVICE int rows() const { return static_cast<int>(problem.a.rows); }
  COVEY_DEVICE int columns() const { return static_cast<int>(problem.a.columns); }

  /// Leaves the long and the short result in `tile`, and stores the others.
  COVEY_DEVICE Outcome solve(std::int64_t matrix, int part, T* tile) const {
    T a[N][N];
    Evidence<R> evidence;
    const auto for_each_entry = [&](auto visit) {
      unrolled<N>(0, [&](int j) { unrolled<N>(0, [&](int i) { visit(a[j][i], i, j); }); });
    };
    for_each_entry([&](T& entry, int i, int j) {
      entry = 0;
      if (i < rows() && j < columns())
        entry = stages_input ? tile[j * N + i] : problem.a(matrix, i, j);
      evidence.largest_input = max(evidence.largest_input, magnitude(entry));
    });
    const Scaling<R> scaling(evidence.largest_input, svd_matrix_exponent);
    for_each_entry([&](T& entry, int, int) { entry = entry * scaling.factor(); });

    // NaN joins no rows, so a flagged matrix takes few sweeps, and never more than the bound.
    Svd f;
    f.shift = scaling.shift();
    const bool converged = f.decompose(a);
    int rank = 0;
    if constexpr (WithVectors) {
      const bool has_products = problem.form == Form::pseudo_inverse || problem.form == Form::polar;
      if (has_products) store_products(f, matrix, tile, evidence);
      // The other forms tell the caller's left vectors from the right ones.
      if (problem.is_transposed) f.transpose();
      if (problem.form == Form::least_squares)
        rank = store_solutions(f, matrix, ColumnRange::of(problem.b.columns, problem.share, part),
                               evidence);
    }
    if (problem.form <= Form::factors) store_factors(f, matrix, tile, evidence);
    Verdict<> verdict = evidence.verdict();
    verdict.flag(!converged, Status::not_converged);
    return {verdict.status(), rank};
  }

  /// In descending order. The padding's zeros come last, since ties go by position.
  COVEY_DEVICE static int index_of(const Svd& f, int j) {
    int index = 0;
    unrolled<N>(
        0, [&](int k) { index += k != j && precedes(-f.values[k], k, -f.values[j], j) ? 1 : 0; });
    return index;
  }

  COVEY_DEVICE ScaledTruncation<R> truncation_of(const Svd& f, std::int64_t matrix,
                                                 Evidence<R>& evidence) const {
    R largest = 0;
    unrolled<N>(0, [&](int k) { largest = max(largest, f.values[k]); });
    return truncation_for(problem, matrix, largest, f.shift, evidence);
  }

  COVEY_DEVICE void store_factors(Svd& f, std::int64_t matrix, T* tile,
                                  Evidence<R>& evidence) const {
    const AnyPowerOfTwo<R> unscale(-f.shift);
    unrolled<N>(0, [&](int j) {
      const int index = index_of(f, j);
      if (index < static_cast<int>(problem.values.rows)) {
        const R value = unscale.times(abs(f.values[j]));
        evidence.largest_output = max(evidence.largest_output, magnitude(value));
        problem.values(matrix, index) = value;
      }
      if constexpr (WithVectors) {
        const int right = problem.is_transposed ? 0 : N;
        fix_phase(f.short_vectors[j], tile + (right + index) * N, f.long_vectors[j],
                  tile + (N - right + index) * N);
      }
    });
  }

  /// Writes x with the phase of `kernels/math/phase.h`, and `other` turned the other way.
  COVEY_DEVICE static void fix_phase(const T (&x)[N], T* to, const T (&other)[N], T* other_to) {
    R largest2 = 0;
    unrolled<N>(0, [&](int i) { largest2 = max(largest2, abs2(x[i])); });
    int row = N - 1;
    T anchor = x[N - 1];
    unrolled<N>(1, [&](int from_end) {
      const int i = N - 1 - from_end;
      row = is_strong(x[i], largest2) ? i : row;
      anchor = select(is_strong(x[i], largest2), x[i], anchor);
    });
    const T turn = turn_for(anchor);
    unrolled<N>(0, [&](int i) { to[i] = turned(x[i], turn, i == row); });
    unrolled<N>(0, [&](int i) { other_to[i] = other[i] * conj(turn); });
  }

  /// The pseudo-inverse, or the polar factors.
  COVEY_DEVICE void store_products(Svd& f, std::int64_t matrix, T* tile,
                                   Evidence<R>& evidence) const {
    const bool inverts = problem.form == Form::pseudo_inverse;
    if (problem.wants_rotation) {
      // The least value pays for a determinant of -1.
      bool pays[N];
      unrolled<N>(0,
                  [&](int k) { pays[k] = f.orientation < 0 && index_of(f, k) == columns() - 1; });
      unrolled<N>(0, [&](int k) { f.turn_over(k, pays[k]); });
    }
    R weights[N];
    unrolled<N>(0, [&](int k) { weights[k] = 1; });
    if (inverts) {
      const Truncation<R> truncation = truncation_of(f, matrix, evidence);
      unrolled<N>(0, [&](int k) { weights[k] = truncation.inverse(f.values[k]); });
    }
    const auto write = [&](T& place, T entry) {
      evidence.largest_output = max(evidence.largest_output, magnitude(entry));
      place = entry;
    };
    const AnyPowerOfTwo<R> unscale(inverts ? f.shift : -f.shift);
    unrolled<N>(0, [&](int j) {
      T weighted[N];
      unrolled<N>(0, [&](int k) { weighted[k] = f.short_vectors[k][j] * weights[k]; });
      unrolled<N>(0, [&](int i) {
        T sum = 0;
        unrolled<N>(0, [&](int k) { sum = add_product(sum, f.long_vectors[k][i], weighted[k]); });
        write(tile[j * N + i], inverts ? unscale.times(conj(sum)) : sum);
      });
    });
    if (inverts) return;
    T* const h = tile + N * N;
    unrolled<N>(0, [&](int j) {
      unrolled<N>(j, [&](int i) {
        T sum = 0;
        unrolled<N>(0, [&](int k) {
          sum = add_product(sum, conj(f.short_vectors[k][i]), f.short_vectors[k][j] * f.values[k]);
        });
        const T entry = unscale.times(i == j ? T(real(sum)) : sum);
        if (i > j) h[i * N + j] = conj(entry);
        write(h[j * N + i], entry);
      });
    });
  }

  /// Returns the rank.
  COVEY_DEVICE int store_solutions(const Svd& f, std::int64_t matrix, ColumnRange columns,
                                   Evidence<R>& evidence) const {
    const ScaledTruncation<R> truncation = truncation_of(f, matrix, evidence);
    R weights[N];
    R shares[N];
    int rank = 0;
    unrolled<N>(0, [&](int k) {
      weights[k] = truncation.inverse(f.values[k]);
      shares[k] = truncation.fitted(f.values[k], weights[k]);
      rank += truncation.keeps(f.values[k]) ? 1 : 0;
    });
    COVEY_UNROLL_BY(1)
    for (std::int64_t j = columns.begin; j < columns.end; ++j)
      solve_column(f, {matrix, j, weights, shares, truncation.shift_of_x}, evidence);
    return rank;
  }

  struct Column {
    std::int64_t matrix;
    std::int64_t j;
    const R* weights;
    const R* shares;
    int shift_of_x;
  };

  /// With the caller's A = P diag(values) Q^T, x is conj(Q) diag(weights) P^H b.
  COVEY_DEVICE void solve_column(const Svd& f, const Column& own, Evidence<R>& evidence) const {
    const auto& p = f.long_vectors;
    const auto& q = f.short_vectors;
    T b[N];
    Magnitude peak = 0;
    unrolled<N>(0, [&](int i) {
      b[i] = i < static_cast<int>(problem.b.rows) ? problem.b(own.matrix, i, own.j) : T{0};
      peak = max(peak, magnitude(b[i]));
    });
    const Scaling<R> scaling(peak);
    T along[N]{};
    unrolled<N>(0, [&](int i) {
      b[i] = b[i] * scaling.factor();
      unrolled<N>(0, [&](int k) { along[k] = add_product(along[k], conj(p[k][i]), b[i]); });
    });
    R norm2 = 0;
    unrolled<N>(0, [&](int i) {
      unrolled<N>(0, [&](int k) { b[i] = add_product(b[i], p[k][i], along[k] * -own.shares[k]); });
      norm2 = add_abs2(norm2, b[i]);
    });
    const R norm = std::sqrt(norm2) * scaling.inverse();
    problem.residual_norms(own.matrix, own.j) = norm;
    evidence.largest_input = max(evidence.largest_input, peak);
    evidence.largest_output = max(evidence.largest_output, magnitude(norm));

    const AnyPowerOfTwo<R> unscale(own.shift_of_x - scaling.shift());
    unrolled<N>(0, [&](int i) {
      T x = 0;
      unrolled<N>(0, [&](int k) { x = add_product(x, conj(q[k][i]), along[k] * own.weights[k]); });
      x = unscale.times(x);
      evidence.largest_output = max(evidence.largest_output, magnitude(x));
      if (i < static_cast<int>(problem.x.rows)) problem.x(own.matrix, i, own.j) = x;
    });
  }
};

template <class T, class Class>
using ThreadFactors = ThreadSvdKernel<T, Class, true>;
template <class T, class Class>
using ThreadValues = ThreadSvdKernel<T, Class, false>;

}  // namespace covey::kernels
