// The convention that makes an eigenvector unique: one entry, the anchor, is real and positive.
// That is the caller's reference entry or, if there is none or it is zero, the first strong one.
#pragma once

#include "kernels/math/roots.h"
#include "kernels/math/scalar.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// Reflectors leave rounding errors in a dead sensor's entry of a unit vector of n. As the
/// reference, it would give the vector a random phase.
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

template <class T>
struct Anchor {
  int index;
  T entry;

  /// The factor of modulus 1 that makes the anchor real and positive.
  COVEY_DEVICE T turn() const {
    if constexpr (is_complex<T>) {
      // A reference entry can be too small to square.
      const T scaled = entry * Scaling<Real<T>>(magnitude(entry)).factor();
      return conj(scaled) * root(abs2(scaled)).inverse;
    } else {
      return entry < 0 ? -1 : 1;
    }
  }

  /// Entry `i` of the vector, turned. The anchor comes out exactly real.
  COVEY_DEVICE T turned(int i, T x, T by) const {
    const T product = x * by;
    return i == index ? T{real(product)} : product;
  }
};

}  // namespace covey::kernels
