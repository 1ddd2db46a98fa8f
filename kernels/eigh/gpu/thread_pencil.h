// The steps of `pencil.h`, for a tiny problem in one thread's registers. The rows are always
// sorted, which costs nothing: they are loaded in that order.
#pragma once

#include <cmath>

#include "kernels/eigh/gpu/ordering.h"
#include "kernels/eigh/gpu/pencil.h"
#include "kernels/eigh/gpu/thread_jacobi.h"
#include "lib/operations/eigh.h"

namespace covey::kernels {

template <class T, int N>
class ThreadPencil {
  using R = Real<T>;

 public:
  /// Sets `c` to L^-1 A L^-H, for the lower triangles `a` and `b`.
  COVEY_DEVICE Verdict<> reduce(const View<const T>& a, const View<const T>& b, R loading,
                                HeldHermitian<T, N>& c) {
    const auto load = DiagonalLoad<R>::of(
        loading, N, [&](auto visit) { unrolled<N>(0, [&](int i) { visit(real(b(0, i, i))); }); },
        [](auto own, auto /*combine*/) { return own; });
    sort_rows(a, b, load);

    Verdict<> verdict;
    load_sorted(a, c);
    load_sorted(b, l_);
    verdict.flag(!is_finite<R>(max(max(c.peak(), l_.peak()), magnitude(loading))),
                 Status::non_finite);
    equilibrate(c, load);
    verdict.flag(!factor(), Status::not_positive_definite);

    T rows[N][N];  // Of L^-1 A, conjugated.
    unrolled<N>(0, [&](int j) {
      T column[N];
      unrolled<N>(0, [&](int i) { column[i] = c.get(i, j); });
      solve(column);
      unrolled<N>(0, [&](int i) { rows[i][j] = conj(column[i]); });
    });
    unrolled<N>(0, [&](int i) {
      solve(rows[i]);
      unrolled<N>(0, [&](int j) {
        if (j <= i) c.lower[i][j] = conj(rows[i][j]);
      });
    });
    return verdict;
  }

  /// The pencil's eigenvalues are those of C, times 2^this.
  COVEY_DEVICE int exponent_of_values() const { return exponent_of_values_; }

  /// The row of A for which row i of C stands.
  COVEY_DEVICE int source(int i) const { return sources_[i]; }

  /// Turns an eigenvector of C into one of the pencil, with its rows still sorted.
  COVEY_DEVICE void restore(T (&y)[N]) const {
    unrolled<N>(0, [&](int step) {
      const int i = N - 1 - step;
      unrolled<N>(i + 1, [&](int k) { y[i] = add_product(y[i], -conj(l_.lower[k][i]), y[k]); });
      y[i] = y[i] * inverse_diagonal_[i];
    });
    unrolled<N>(0, [&](int i) { y[i] = y[i] * power_of_two<R>(-exponents_[i]); });
  }

 private:
  template <class Entry>
  COVEY_DEVICE static int exponent_of(Entry x) {
    return exponent<R>(magnitude(x));
  }

  COVEY_DEVICE void sort_rows(const View<const T>& a, const View<const T>& b,
                              DiagonalLoad<R> load) {
    int exponents[N];
    int keys[N];
    unrolled<N>(0, [&](int i) {
      exponents[i] = load.row_exponent(real(b(0, i, i)));
      keys[i] = exponent_of(real(a(0, i, i))) - 2 * exponents[i];
    });
    unrolled<N>(0, [&](int i) {
      int place = 0;
      unrolled<N>(0, [&](int k) { place += precedes(keys[k], k, keys[i], i) ? 1 : 0; });
      unrolled<N>(0, [&](int k) {
        sources_[k] = k == place ? i : sources_[k];
        exponents_[k] = k == place ? exponents[i] : exponents_[k];
      });
    });
  }

  COVEY_DEVICE void load_sorted(const View<const T>& from, HeldHermitian<T, N>& to) const {
    for_each_lower<N>([&](int i, int j) {
      const T held = from(0, max(sources_[i], sources_[j]), min(sources_[i], sources_[j]));
      to.lower[i][j] = sources_[i] < sources_[j] ? conj(held) : held;
    });
  }

  COVEY_DEVICE void equilibrate(HeldHermitian<T, N>& a, DiagonalLoad<R> load) {
    const auto shift = [&](int i, int j) { return -exponents_[i] - exponents_[j]; };
    int largest = -4 * Format<R>::bias;
    for_each_lower<N>(
        [&](int i, int j) { largest = max(largest, exponent_of(a.get(i, j)) + shift(i, j)); });
    exponent_of_values_ = largest - pencil_exponent<R>;
    for_each_lower<N>([&](int i, int j) {
      a.lower[i][j] = times_power_of_two(a.get(i, j), shift(i, j) - exponent_of_values_);
      l_.lower[i][j] = times_power_of_two(l_.get(i, j), shift(i, j));
    });
    unrolled<N>(
        0, [&](int i) { l_.lower[i][i] = l_.diagonal(i) + load.times_power_of_two(shift(i, i)); });
  }

  /// Overwrites B below its diagonal with L, and returns whether B `is_safely_definite`.
  COVEY_DEVICE bool factor() {
    for_each_lower<N>([&](int i, int j) {
      T sum = l_.get(i, j);
      unrolled<N>(0, [&](int k) {
        if (k < j) sum = add_product(sum, l_.lower[i][k], -conj(l_.lower[j][k]));
      });
      if (i == j) inverse_diagonal_[j] = root(real(sum)).inverse;
      if (i > j) l_.lower[i][j] = sum * inverse_diagonal_[j];
    });
    R trace = 0;
    unrolled<N>(0, [&](int j) {
      T column[N]{};
      column[j] = 1;
      solve(column, j);
      unrolled<N>(j, [&](int i) { trace += abs2(column[i]) * l_.diagonal(j); });
    });
    return is_safely_definite(trace);
  }

  /// x = L^-1 x, for an x that is zero above row `top`.
  COVEY_DEVICE void solve(T (&x)[N], int top = 0) const {
    unrolled<N>(top, [&](int k) {
      x[k] = x[k] * inverse_diagonal_[k];
      unrolled<N>(k + 1, [&](int i) { x[i] = add_product(x[i], -l_.lower[i][k], x[k]); });
    });
  }

  HeldHermitian<T, N> l_;
  R inverse_diagonal_[N];
  int sources_[N]{};
  int exponents_[N]{};  ///< By which each row and column of A and B have been divided.
  int exponent_of_values_;
};

}  // namespace covey::kernels
