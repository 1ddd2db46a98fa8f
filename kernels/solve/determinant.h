// The determinant from a QR, for every back end: the product of R's diagonal, and of each
// reflector's determinant.
#pragma once

#include "kernels/math/roots.h"
#include "kernels/math/scalar.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// Takes a reflector's tau, or any real multiple of it. Its determinant is -tau / conj(tau), or 1
/// for the identity.
template <class T>
COVEY_DEVICE T determinant_of_reflector(T tau) {
  if constexpr (is_complex<T>) {
    const T scaled = tau * unit_factor(tau);
    return select(is_zero(tau), T{1}, scaled * scaled * -reciprocal(abs2(scaled)));
  } else {
    return select(is_zero(tau), T{1}, T{-1});
  }
}

}  // namespace covey::kernels
