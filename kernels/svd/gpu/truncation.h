// One matrix's cutoff and ridge, at the scale of its singular values.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/primitives/gpu/evidence.h"
#include "kernels/svd/truncation.h"
#include "lib/operations/svd.h"

namespace covey::kernels {

template <class R>
struct ScaledTruncation : Truncation<R> {
  int shift_of_x;  ///< What its weights give is yet to be multiplied by 2^this.
};

/// The values are 2^shift times too large. An `rcond` or a ridge that is negative counts as an
/// input that is not finite.
template <class T, class R = Real<T>>
COVEY_DEVICE ScaledTruncation<R> truncation_for(const detail::SvdProblem<T>& problem,
                                                std::int64_t matrix, R largest_value, int shift,
                                                Evidence<R>& evidence) {
  const R rcond = problem.rconds.rows > 0 ? problem.rconds(matrix) : problem.rcond;
  const R root = problem.ridges.rows > 0 ? std::sqrt(problem.ridges(matrix)) : problem.ridge_root;
  evidence.largest_input = max(max(evidence.largest_input, magnitude(root)),
                               magnitude(rcond < 0 ? Format<R>::infinity : rcond));
  if (!(root > 0)) return {{largest_value * rcond}, shift};
  const int excess = max(exponent<R>(magnitude(root)) + shift - bidiagonal_exponent, 0);
  return {{largest_value * rcond, times_power_of_two(root, shift - excess),
           times_power_of_two(R{1}, -2 * excess)},
          shift - 2 * excess};
}

}  // namespace covey::kernels
