#pragma once

#include "kernels/math/scaling.h"

namespace covey::kernels {

/// Multiplies by 2^e also where that is out of range, up to three times as far as the exponents go.
/// For several numbers that is quicker than `times_power_of_two`.
template <class R>
class AnyPower {
 public:
  COVEY_DEVICE explicit AnyPower(int e) {
    unrolled<3>(0, [&](int step) {
      factors_[step] = power_of_two<R>(clamp_exponent<R>(e));
      e -= clamp_exponent<R>(e);
    });
  }

  /// The longest step comes last, so that only that one can round.
  template <class T>
  COVEY_DEVICE T times(T x) const {
    return x * factors_[2] * factors_[1] * factors_[0];
  }

 private:
  R factors_[3];
};

}  // namespace covey::kernels
