// A similarity transformation of a Hessenberg matrix by a reflector of two or three rows.
#pragma once

#include "kernels/eig/arithmetic.h"
#include "kernels/eig/worker.h"
#include "kernels/math/reflector.h"

namespace covey::kernels {

/// P = I - tau v v^H, with v[0] = 1, for which P^H x is a multiple of the first unit vector.
template <class T, int Width>
class ShortReflector {
  using R = Real<T>;

 public:
  /// Where it is not active, it is the identity.
  template <class Mask>
  COVEY_DEVICE ShortReflector(const T* x, Mask is_active) {
    // A tail too small to square still carries the shifts, and must not be taken for zero.
    R tail2 = Format<R>::least_normal;
    unrolled<Width>(1, [&](int i) { tail2 = add_abs2(tail2, x[i]); });
    const Reflector<T> h = reflector_for(unsigned_zeros(x[0]), tail2);
    beta_ = h.beta;
    gain_[0] = select(is_active, -conj(h.tau), T{});
    unrolled<Width>(1, [&](int i) {
      v_[i] = x[i] * h.tail_scale;
      gain_[i] = gain_[0] * v_[i];
    });
  }

  COVEY_DEVICE R beta() const { return beta_; }

  /// Multiplies column j, from row k on, by P^H.
  template <class Matrix>
  COVEY_DEVICE void reflect_column(Matrix& a, int k, int j) const {
    T x[Width];
    unrolled<Width>(0, [&](int i) { x[i] = a.get(k + i, j); });
    T dot = x[0];
    unrolled<Width>(1, [&](int i) { dot = add_product(dot, conj(v_[i]), x[i]); });
    unrolled<Width>(0, [&](int i) { a.set(k + i, j, add_product(x[i], gain_[i], dot)); });
  }

  /// Multiplies a row, from column k on, by P.
  template <class Matrix, class Row>
  COVEY_DEVICE void reflect_row(Matrix& a, Row row, int k) const {
    T x[Width];
    unrolled<Width>(0, [&](int j) { x[j] = a.get(row, k + j); });
    T dot = x[0];
    unrolled<Width>(1, [&](int j) { dot = add_product(dot, v_[j], x[j]); });
    unrolled<Width>(0, [&](int j) { a.set(row, k + j, add_product(x[j], conj(gain_[j]), dot)); });
  }

 private:
  R beta_;
  T v_[Width]{};
  T gain_[Width];  ///< -conj(tau) v.
};

/// Makes P from `x`, for the rows from k on. H becomes P^H H P within `reach`, but for its columns
/// before k, and Z becomes Z P. Returns beta. The caller has a barrier before, and needs one after.
template <int Width, class Worker, class T>
COVEY_DEVICE Real<T> transform(Worker& w, int k, const T* x, typename Worker::Mask is_active,
                               Window<int> reach) {
  const ShortReflector<T, Width> p(x, is_active);
  if (w.any(is_active))
    w.for_columns(k, reach.last + 1, [&](int j) { p.reflect_column(w.h, k, j); });
  w.sync();  // The columns are reflected before the rows are.
  if (!w.any(is_active)) return p.beta();
  w.for_rows(reach.first, min(k + Width + 1, w.n()), [&](auto row) { p.reflect_row(w.h, row, k); });
  if (w.has_vectors()) w.for_rows(0, w.n(), [&](auto row) { p.reflect_row(w.z, row, k); });
  return p.beta();
}

}  // namespace covey::kernels
