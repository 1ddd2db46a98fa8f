// The convention that makes an eigenvector unique: one entry, the anchor, is real and positive.
// That is the caller's reference entry or, if there is none or it is zero, the first strong one.
#pragma once

#include "kernels/math/roots.h"
#include "kernels/math/scalar.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// Zero, if an entry of a unit vector of n is only the rounding errors of reflectors, as a dead
/// sensor's is. As the reference, such an entry would give the vector a random phase.
template <class T>
COVEY_DEVICE T zero_if_noise(T entry, int n) {
  using R = Real<T>;
  const R noise = (4 + root(static_cast<R>(n)).value) * Format<R>::epsilon;
  return select(abs2(entry) <= noise * noise, T{}, entry);
}

/// Whether an entry is within 10 dB of the largest. The largest itself would be a poor anchor: in a
/// steering vector all entries tie for it, and noise would pick another in every frame.
template <class T>
COVEY_DEVICE auto is_strong(T entry, Real<T> largest2) {
  return 10 * abs2(entry) >= largest2;
}

/// The factor of modulus 1 that makes the anchor real and positive.
template <class T>
COVEY_DEVICE T turn_for(T anchor) {
  if constexpr (is_complex<T>) {
    const T scaled = anchor * unit_factor(anchor);  // A reference entry can be too small to square.
    return conj(scaled) * root(abs2(scaled)).inverse;
  } else {
    return copysign(T{1}, anchor);
  }
}

/// An entry times `turn`. The anchor comes out exactly real.
template <class T, class Mask>
COVEY_DEVICE T turned(T entry, T turn, Mask is_anchor) {
  const T product = entry * turn;
  return from_parts<T>(real(product), select(is_anchor, Real<T>{0}, imag(product)));
}

}  // namespace covey::kernels
