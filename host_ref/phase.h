// The convention that makes an eigenvector unique: one entry is real and positive.
#pragma once

#include <Eigen/Core>
#include <cmath>

#include "covey/detail/call.h"
#include "host_ref/eigen_views.h"

namespace covey::host_ref {

template <class T>
Vector<T> unit(Vector<T> x) {
  scale(x, -exponent(x));
  return x.normalized();
}

template <class T>
Vector<T> with_fixed_phase(Vector<T> x, int reference) {
  Eigen::Index anchor = reference;
  if (reference == detail::no_phase_reference || x(reference) == T(0)) {
    // The first entry within 10 dB of the largest.
    const Vector<Real<T>> powers = unit(x).cwiseAbs2();
    const Real<T> least = powers.maxCoeff() / 10;
    anchor = 0;
    while (powers(anchor) < least) ++anchor;
  }
  const Real<T> length = std::abs(x(anchor));
  x *= Eigen::numext::conj(unit<T>(x.segment(anchor, 1))(0));
  x(anchor) = length;
  return x;
}

}  // namespace covey::host_ref
