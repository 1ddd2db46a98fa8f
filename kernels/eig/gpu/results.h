#pragma once

#include <cstdint>

#include "kernels/math/scalar.h"
#include "lib/operations/eig.h"

namespace covey::kernels {

/// Where one matrix's results go. They are few beside its arithmetic, so each thread stores its
/// own, and the L2 cache merges them.
template <class T>
struct EigResults {
  using C = Complex<Real<T>>;

  const detail::EigProblem<T>& problem;
  std::int64_t matrix;

  COVEY_DEVICE C& value(int place) const {
    return reinterpret_cast<C&>(problem.eigenvalues(matrix, place));
  }
  COVEY_DEVICE C& entry(int row, int place) const {
    return reinterpret_cast<C&>(problem.eigenvectors(matrix, row, place));
  }
};

}  // namespace covey::kernels
