// What the measures of error share. Their arithmetic is in double precision.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "covey/residuals.h"
#include "host_ref/eigen_views.h"
#include "lib/call/float_environment.h"

namespace covey::host_ref {

template <class T>
using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;

template <class T>
Matrix<Wide<T>> read_wide(View<const T> view, std::int64_t matrix) {
  return read(view, matrix).template cast<Wide<T>>();
}

/// The smallest normal number, over 2^e. Below it, rounding errors stop shrinking with the entries.
template <class T>
double underflow_floor(int e) {
  return std::ldexp(double{std::numeric_limits<Real<T>>::min()}, -e);
}

/// No error is a ratio of 0, even where the unit is 0 too.
template <class R>
double ratio(R error, R unit) {
  return error == 0 ? 0 : static_cast<double>(error / unit);
}

/// NaN is worse than any number.
inline double worse(double a, double b) { return std::isnan(a) || b <= a ? a : b; }

/// `measure` returns the ratio of one matrix or column.
template <class Measure>
Worst worst_of(std::int64_t count, const Measure& measure) {
  const detail::DefaultFloatEnvironment environment;
  Worst worst;
  for (std::int64_t i = 0; i < count && !std::isnan(worst.ratio); ++i) {
    const double found = measure(i);
    if (!(found <= worst.ratio)) worst = {found, i};
  }
  return worst;
}

}  // namespace covey::host_ref
