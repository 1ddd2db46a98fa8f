// The SVD of a tiny matrix in one thread's registers, as in LAPACK's gesvd: reflectors to a real
// bidiagonal matrix, and the sweeps of `kernels/svd/chase.h` on that.
//
// A smaller matrix is padded with zeros, which no reflector or rotation mixes with the rest.
#pragma once

#include "kernels/math/reflector.h"
#include "kernels/svd/chase.h"

namespace covey::kernels {

/// Arrays are indexed by column first. The matrix is L diag(values) S^T.
template <class T, int N, bool WithVectors>
struct ThreadSvd {
  using R = Real<T>;

  T long_vectors[N][N];
  T short_vectors[N][N];
  R values[N];  ///< They are in no order, and 2^shift times too large.
  int shift;
  R orientation = 1;  ///< For a real square matrix, the determinant of L times that of S.

  /// Takes a scaled matrix, and returns whether the sweeps have converged.
  COVEY_DEVICE bool decompose(T (&a)[N][N]) {
    R above[N]{};
    bidiagonalise(a, above);
    Magnitude peak = 0;
    unrolled<N>(0,
                [&](int k) { peak = max(peak, max(magnitude(values[k]), magnitude(above[k]))); });
    const Scaling<R> scaling(peak, bidiagonal_exponent);
    shift += scaling.shift();
    unrolled<N>(0, [&](int k) {
      values[k] *= scaling.factor();
      above[k] *= scaling.factor();
    });
    const bool converged = diagonalise(above);
    unrolled<N>(0, [&](int k) { turn_over(k, values[k] < 0); });
    return converged;
  }

  /// Changes the sign of a value and of its long vector, if that is `wanted`.
  COVEY_DEVICE void turn_over(int k, bool wanted) {
    const R sign = wanted ? -1 : 1;
    values[k] *= sign;
    orientation *= sign;
    if (WithVectors) unrolled<N>(0, [&](int i) { long_vectors[k][i] = long_vectors[k][i] * sign; });
  }

  /// Makes these the factors of the transpose.
  COVEY_DEVICE void transpose() {
    unrolled<N>(0, [&](int k) {
      unrolled<N>(0, [&](int i) { exchange(long_vectors[k][i], short_vectors[k][i]); });
    });
  }

 private:
  /// Makes the reflector of `x(i)`, for i from `head` to N, and leaves its vector there.
  /// Returns the factor in H^H = I + sigma w w^H.
  template <class Entry>
  COVEY_DEVICE T make_reflector(Entry x, int head, R& beta) {
    if (!is_complex<T> && head == N - 1) {
      beta = real(x(head));
      return 0;
    }
    R tail2 = 0;
    unrolled<N>(head + 1, [&](int i) { tail2 = add_abs2(tail2, x(i)); });
    const Reflector<T> h = reflector_for(x(head), tail2);
    x(head) = h.head;
    beta = h.beta;
    if (!is_complex<T> && !is_zero(h.sigma)) orientation = -orientation;
    return h.sigma;
  }

  /// y += gain w (w^H y). Unless `y_has_head`, that entry of y is known to be zero.
  template <class W, class Y>
  COVEY_DEVICE static void reflect(W w, int head, T gain, Y y, bool y_has_head = true) {
    if (!is_complex<T> && head == N - 1) return;
    T dot = 0;
    unrolled<N>(head + (y_has_head ? 0 : 1),
                [&](int i) { dot = add_product(dot, conj(w(i)), y(i)); });
    const T weight = gain * dot;
    unrolled<N>(head, [&](int i) { y(i) = add_product(y(i), w(i), weight); });
  }

  COVEY_DEVICE void bidiagonalise(T (&a)[N][N], R (&above)[N]) {
    const auto column = [&](int j) { return [&a, j](int i) -> T& { return a[j][i]; }; };
    const auto row = [&](int i) { return [&a, i](int j) -> T& { return a[j][i]; }; };
    T of_columns[N];
    T of_rows[N];
    unrolled<N>(0, [&](int k) {
      of_columns[k] = make_reflector(column(k), k, values[k]);
      unrolled<N>(k + 1, [&](int j) { reflect(column(k), k, of_columns[k], column(j)); });
      if (k + 1 == N) return;
      of_rows[k] = make_reflector(row(k), min(k + 1, N - 1), above[min(k + 1, N - 1)]);
      unrolled<N>(k + 1, [&](int i) { reflect(row(k), k + 1, of_rows[k], row(i)); });
    });
    if constexpr (WithVectors) {
      form<1>(row, of_rows, short_vectors);
      form<0>(column, of_columns, long_vectors);
    }
  }

  /// Multiplies out the reflectors, of which number k has its head in row k + `Below`. Going
  /// backwards, each meets only the corner from there on.
  template <int Below, class VectorOf>
  COVEY_DEVICE static void form(VectorOf vector_of, const T (&sigmas)[N], T (&q)[N][N]) {
    unrolled<N>(0, [&](int j) { unrolled<N>(0, [&](int i) { q[j][i] = i == j ? 1 : 0; }); });
    unrolled<N - Below>(0, [&](int turn) {
      const int head = N - 1 - turn;
      const auto w = vector_of(head - Below);
      const T gain = conj(sigmas[head - Below]);
      if (!is_complex<T> && head == N - 1) return;
      unrolled<N>(head, [&](int i) { q[head][i] = w(i) * (gain * conj(w(head))); });
      q[head][head] = q[head][head] + T{1};
      unrolled<N>(head + 1, [&](int j) {
        reflect(w, head, gain, [&](int i) -> T& { return q[j][i]; }, false);
      });
    });
  }

  COVEY_DEVICE bool diagonalise(R (&above)[N]) {
    COVEY_UNROLL_BY(1)
    for (int sweeps = 0; sweeps < most_sweeps_per_value * N; ++sweeps) {
      R upper = 0;
      R coupling = 0;
      R lower = 0;
      unrolled<N>(1, [&](int k) {
        if (!Chase<R>::joins(above[k])) return;
        upper = values[max(k - 1, 0)];
        coupling = above[k];
        lower = values[k];
      });
      if (coupling == 0) return true;
      sweep(Chase<R>(upper, coupling, lower), above);
    }
    return false;
  }

  COVEY_DEVICE void sweep(Chase<R> chase, R (&above)[N]) {
    unrolled<N - 1>(0, [&](int k) {
      if (!Chase<R>::joins(above[k + 1])) {
        above[k] = chase.finish();
        return;
      }
      const auto turns = chase.step(above[k], values[k], above[k + 1], values[k + 1]);
      if (!WithVectors) return;
      unrolled<N>(0,
                  [&](int i) { turns.of_rows.apply(long_vectors[k][i], long_vectors[k + 1][i]); });
      unrolled<N>(
          0, [&](int i) { turns.of_columns.apply(short_vectors[k][i], short_vectors[k + 1][i]); });
    });
    above[N - 1] = chase.finish();
  }
};

}  // namespace covey::kernels
