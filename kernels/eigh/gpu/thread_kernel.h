// The Hermitian eigenproblem with a thread for each matrix, of order N exactly.
//
// A thread reads its own triangle, and the L1 cache serves the rest of each line to its neighbours.
// Writes are not merged that way, so a warp's eigenvectors leave through shared memory.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/eigh/gpu/thread_pencil.h"
#include "kernels/math/phase.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/runtime/cuda/transfer.h"
#include "kernels/tuning/hopper/thread_eigh.h"
#include "lib/operations/eigh.h"

namespace covey::kernels {

/// `WithVectors` matters only past `most_sharing_a_kernel`.
template <class T, class Class, bool IsGeneralized, bool WithVectors = false>
struct ThreadKernel {
  using R = Real<T>;
  static constexpr int N = Class::columns;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = false;
  static constexpr int stride = (N * N) | 1;

  detail::EighProblem<T> problem;

  COVEY_HOST_DEVICE bool has_vectors() const {
    return N <= most_sharing_a_kernel ? problem.eigenvectors.columns > 0 : WithVectors;
  }

  bool fits() const {
    return problem.a.rows == N && problem.is_generalized() == IsGeneralized &&
           has_vectors() == (problem.eigenvectors.columns > 0);
  }

  Launch launch() const {
    const int threads = warp_size * hopper::thread_eigh_warps(problem.a.batch);
    return {.blocks = ceil_div<std::int64_t>(problem.a.batch, threads),
            .threads = threads,
            .shared_bytes = has_vectors() ? sizeof(T) * stride * threads : 0};
  }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    const int lane = group.warp().thread_rank();
    const std::int64_t first = context.block * group.size() + (group.thread_rank() - lane);
    if (first >= problem.a.batch) return;
    const auto count = static_cast<int>(min<std::int64_t>(warp_size, problem.a.batch - first));
    T* const tiles = reinterpret_cast<T*>(context.shared) + (group.thread_rank() - lane) * stride;
    if (lane < count) solve(first + lane, tiles + lane * stride);
    if (!has_vectors()) return;
    group.warp().sync();  // The vectors are whole before other threads read them.
    constexpr int abreast = warp_size / ceil_power_of_two(min(N * N, warp_size));
    store(group.warp(), Tiles<T, warp_size, abreast>{tiles, N, stride},
          problem.eigenvectors.slice(first, count));
  }

  /// Writes the eigenvalues and the status, and leaves the selected vectors in `tile`.
  COVEY_DEVICE void solve(std::int64_t matrix, T* tile) const {
    HeldHermitian<T, N> a;
    ThreadPencil<T, N> pencil;
    Verdict<> verdict;
    if constexpr (IsGeneralized) {
      verdict = pencil.reduce(problem.a.slice(matrix, 1), problem.b.slice(matrix, 1),
                              loading_of(problem.loading, matrix), a);
    } else {
      for_each_lower<N>([&](int i, int j) { a.lower[i][j] = problem.a(matrix, i, j); });
    }
    const Magnitude peak = a.peak();
    verdict.flag(!is_finite<R>(peak), IsGeneralized ? Status::overflow : Status::non_finite);
    const Scaling<R> scaling(peak, ThreadJacobi<T, N>::exponent);
    for_each_lower<N>([&](int i, int j) { a.lower[i][j] = a.get(i, j) * scaling.factor(); });

    T vectors[N][N];
    unrolled<N>(0, [&](int j) { unrolled<N>(0, [&](int i) { vectors[j][i] = i == j ? 1 : 0; }); });
    if (verdict.is_ok())
      verdict.flag(!ThreadJacobi<T, N>::diagonalise(a, vectors, has_vectors()),
                   Status::not_converged);

    const auto selected = static_cast<int>(problem.eigenvalues.rows);
    unrolled<N>(0, [&](int j) {
      int place = -problem.first;
      unrolled<N>(0, [&](int k) {
        place += k != j && precedes(a.diagonal(k), k, a.diagonal(j), j) ? 1 : 0;
      });
      if (place < 0 || place >= selected) return;
      const R value = IsGeneralized
                          ? std::ldexp(a.diagonal(j), pencil.exponent_of_values() - scaling.shift())
                          : a.diagonal(j) * scaling.inverse();
      problem.eigenvalues(matrix, place) = value;
      const Magnitude of_vector =
          has_vectors() ? finish_vector(vectors[j], pencil, tile + place * N) : 0;
      verdict.flag(!is_finite<R>(max(magnitude(value), of_vector)), Status::overflow);
    });

    problem.status(matrix) = verdict.status();
    if (verdict.is_ok()) return;
    COVEY_UNROLL_BY(1)
    for (int j = 0; j < selected; ++j) {
      problem.eigenvalues(matrix, j) = not_a_number<R>();
      if (has_vectors()) unrolled<N>(0, [&](int i) { tile[j * N + i] = not_a_number<T>(); });
    }
  }

  /// Applies the rule of `kernels/math/phase.h`. Returns the vector's magnitude, if that could
  /// overflow.
  COVEY_DEVICE Magnitude finish_vector(T (&v)[N], const ThreadPencil<T, N>& pencil, T* to) const {
    const auto row = [&](int i) { return IsGeneralized ? pencil.source(i) : i; };
    const bool has_reference = problem.phase_reference != detail::no_phase_reference;
    if (has_reference) {
      unrolled<N>(0, [&](int i) {
        v[i] = row(i) == problem.phase_reference ? zero_if_noise(v[i], N) : v[i];
      });
    }
    Magnitude peak = 0;
    if constexpr (IsGeneralized) {
      pencil.restore(v);
      unrolled<N>(0, [&](int i) { peak = max(peak, magnitude(v[i])); });
    }
    const R factor = IsGeneralized ? Scaling<R>(peak).factor() : 1;

    R largest2 = 0;
    unrolled<N>(0, [&](int i) { largest2 = max(largest2, abs2(v[i] * factor)); });
    int anchor_row = N;
    T anchor = 0;
    const auto take_if = [&](bool wins, int i) {
      anchor_row = wins ? row(i) : anchor_row;
      anchor = select(wins, v[i] * factor, anchor);
    };
    unrolled<N>(
        0, [&](int i) { take_if(row(i) < anchor_row && is_strong(v[i] * factor, largest2), i); });
    if (has_reference) {
      unrolled<N>(0, [&](int i) {
        take_if(row(i) == problem.phase_reference && !is_zero(v[i] * factor), i);
      });
    }
    const T turn = turn_for(anchor);
    unrolled<N>(0, [&](int i) {
      const T entry = turned(v[i], turn, row(i) == anchor_row);
      to[row(i)] = problem.conjugated ? conj(entry) : entry;
    });
    return peak;
  }
};

template <class T, class Class>
using ThreadEigh = ThreadKernel<T, Class, false>;
template <class T, class Class>
using ThreadEigenpairs = ThreadKernel<T, Class, false, true>;
template <class T, class Class>
using ThreadGeneralizedEigh = ThreadKernel<T, Class, true>;

}  // namespace covey::kernels
