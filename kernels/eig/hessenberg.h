// Householder reduction to Hessenberg form, as in LAPACK's gehd2: H becomes Q^H H Q, and Z becomes
// Z Q. The reflectors are not kept.
#pragma once

#include "kernels/eig/arithmetic.h"
#include "kernels/eig/worker.h"
#include "kernels/math/reflector.h"

namespace covey::kernels {

/// Clears column k below the subdiagonal, and leaves the vector v in `reflector`. Returns the gain
/// for which the reflector is I + gain v v^H. The unnormalised form could overflow with Z's units.
template <class Worker, class T = typename Worker::Scalar>
COVEY_DEVICE T clear_column(Worker& w, int k) {
  const auto tail = [&](auto row) {
    return select(w.number_of(row) > k + 1, w.h.get(row, k), T{});
  };
  Real<T> tail2 = 0;
  w.for_rows(k + 1, w.n(), [&](auto row) { tail2 = add_abs2(tail2, tail(row)); });
  const Reflector<T> h = reflector_for(unsigned_zeros(w.h.get(k + 1, k)), w.sum_of_rows(tail2));
  w.sync();  // Every thread has read alpha before it becomes beta.
  w.for_rows(k + 1, w.n(), [&](auto row) {
    const auto is_head = w.number_of(row) == k + 1;
    w.reflector.set(row, select(is_head, T{1}, tail(row) * h.tail_scale));
    w.h.set(row, k, select(w.number_of(row) > k, select(is_head, T(h.beta), T{}), w.h.get(row, k)));
  });
  return -h.tau;
}

/// Multiplies `a` from the right by I + gain v v^H, where v starts in row `top`.
template <class Worker, class Matrix, class T>
COVEY_DEVICE void reflect_rows(Worker& w, Matrix& a, int top, T gain) {
  w.for_rows(0, w.n(), [&](auto row) {
    T dot{};
    w.in_order(top, w.n(),
               [&](int j) { dot = add_product(dot, a.get(row, j), w.reflector.get(j)); });
    const T weight = dot * gain;
    w.in_order(top, w.n(), [&](int j) {
      a.set(row, j, add_product(a.get(row, j), weight, conj(w.reflector.get(j))));
    });
  });
}

/// The caller has a barrier before, and needs none after.
template <class Worker>
COVEY_DEVICE void reduce_to_hessenberg(Worker& w) {
  using T = typename Worker::Scalar;
  const int n = w.n();
  w.in_order(0, n - 2, [&](int k) {
    const T gain = clear_column(w, k);
    w.sync();  // The reflector is whole before other threads apply it.
    w.for_columns(k + 1, n, [&](int j) {
      T dot{};
      w.down_column(k + 1, n, [&](auto row) {
        dot = add_product(dot, conj(w.reflector.get(row)), w.h.get(row, j));
      });
      const T weight = w.sum_down_column(dot) * conj(gain);
      w.down_column(k + 1, n, [&](auto row) {
        w.h.set(row, j, add_product(w.h.get(row, j), weight, w.reflector.get(row)));
      });
    });
    w.sync();  // The columns are reflected before the rows are.
    reflect_rows(w, w.h, k + 1, gain);
    if (w.has_vectors()) reflect_rows(w, w.z, k + 1, gain);
    w.sync();  // The rows are reflected before the next column is read.
  });
}

}  // namespace covey::kernels
