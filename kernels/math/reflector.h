// The Householder reflector for a vector (alpha, tail), as in LAPACK's larfg, but with no branch.
#pragma once

#include <cmath>

#include "kernels/math/roots.h"
#include "kernels/math/scalar.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// The Householder reflector H for which H^H (alpha, tail) = (beta, 0), in two forms:
///   LAPACK's:      H   = I - tau v v^H,   with v = (1, tail * tail_scale);
///   unnormalised:  H^H = I + sigma w w^H,  with w = (head, tail), which needs no pass over tail.
template <class T>
struct Reflector {
  Real<T> beta;
  T tau;
  T tail_scale;
  T head;
  T sigma;
};

/// `tail2` is |tail|^2. The vector is part of one that has been scaled to 1 or more, so that
/// anything whose square underflows is far below its rounding errors, and is dropped.
template <class T>
COVEY_DEVICE Reflector<T> reflector_for(T alpha, Real<T> tail2) {
  using R = Real<T>;
  const R norm2 = add_abs2(tail2, alpha);
  const Root<R> norm = root(max(norm2, Format<R>::least_square));
  // beta takes the sign that spares alpha - beta any cancellation.
  const R beta = copysign(norm.value, -real(alpha));
  const R inverse_beta = copysign(norm.inverse, -real(alpha));
  const T head = alpha - beta;
  T tail_scale;
  if constexpr (is_complex<T>) {
    tail_scale = conj(head) * reciprocal(abs2(head));
  } else {
    tail_scale = reciprocal(head);
  }
  const auto is_identity = (tail2 == 0 && imag(alpha) == 0) || norm2 < Format<R>::least_square;
  // Where sigma is zero any finite head will do, so the head need not wait for `is_identity`.
  return {select(is_identity, real(alpha), beta), select(is_identity, T{}, -head * inverse_beta),
          select(is_identity, T{}, tail_scale), head,
          select(is_identity, T{}, tail_scale * inverse_beta)};
}

/// The sign by which row k of R and column k of Q are multiplied, to make r_kk positive.
template <class T>
COVEY_DEVICE Real<T> sign_of(T diagonal) {
  return copysign(Real<T>{1}, real(diagonal));
}

}  // namespace covey::kernels
