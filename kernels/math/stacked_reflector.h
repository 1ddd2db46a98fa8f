// A reflector whose head lies in a triangle, and its tail in the dense rows stacked under that.
#pragma once

#include "kernels/math/reflector.h"
#include "kernels/math/roots.h"
#include "kernels/math/scalar.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// H^H = I + sigma w w^H, for w = (head, tail). It acts on a column that has `above` in the head's
/// row, and whose other rows have the product `dot` with the tail.
template <class T>
struct StackedReflector {
  using R = Real<T>;

  T head;
  T sigma;
  T excess;  ///< The first entry of H^H, plus 1.
  R beta;
  R change;  ///< beta + Re(alpha), without the rounding error of that sum.
  R inverse_beta;

  /// `alpha` is the head's entry, and `tail2` is |tail|^2. A weak frame hardly changes R, except
  /// for its signs. So the change is computed on its own and then added to -R. Otherwise a rounding
  /// error of R's own size would repeat frame after frame, and add up.
  COVEY_DEVICE static StackedReflector of(T alpha, R tail2) {
    // A tail whose squares underflow still counts: it is all of A, next to a far greater ridge.
    const Reflector<T> h = reflector_for(alpha, max(tail2, Format<R>::least_normal));
    const R change = -add_abs2(tail2, imag(alpha)) * reciprocal(real(h.head));
    const R inverse = reciprocal(h.beta);
    const auto is_identity = real(h.sigma) == 0;
    return {select(is_identity, T{}, h.head),
            h.sigma,
            select(is_identity, T{R{2}}, from_parts<T>(change, -imag(alpha)) * inverse),
            select(is_identity, h.beta, change - real(alpha)),
            select(is_identity, 2 * h.beta, change),
            select(is_identity, R{0}, inverse)};
  }

  /// The same in real arithmetic.
  COVEY_DEVICE static StackedReflector of_real(R alpha, R tail2) {
    const auto h = StackedReflector<R>::of(alpha, tail2);
    return {h.head, h.sigma, h.excess, h.beta, h.change, h.inverse_beta};
  }

  /// The multiple of w that H^H adds to the column, or H if not `adjoint`.
  COVEY_DEVICE T weight(T above, T dot, bool adjoint = true) const {
    return (adjoint ? sigma : conj(sigma)) * add_product(dot, conj(head), above);
  }

  /// H^H replaces `above` with this minus `above`.
  COVEY_DEVICE T change_of(T above, T dot) const {
    return add_product(dot * inverse_beta, excess, above);
  }
};

}  // namespace covey::kernels
