// The convention that makes an eigenvector unique: one entry, the anchor, is real and positive.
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

/// An entry, with parts below 4, as a candidate. The greatest by `operator<` is the anchor.
template <class T>
struct Anchor {
  Real<T> claim;
  int index;
  T entry;

  /// The reference entry outranks every other unless it is zero; then the largest does.
  COVEY_DEVICE static Anchor candidate(int i, T entry, int reference) {
    const bool chosen = i == reference && (real(entry) != 0 || imag(entry) != 0);
    return {chosen ? Real<T>{64} : abs2(entry), i, entry};
  }

  /// Ties go to the lower index, so the choice does not depend on the order of comparisons.
  COVEY_DEVICE friend bool operator<(const Anchor& a, const Anchor& b) {
    return a.claim < b.claim || (a.claim == b.claim && a.index > b.index);
  }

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
