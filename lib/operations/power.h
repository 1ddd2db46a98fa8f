#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "covey/detail/scalar_types.h"
#include "covey/status.h"
#include "covey/view.h"
#include "lib/call/description.h"

namespace covey::detail {

/// Power iteration as a back end sees it. A view that was not given is empty.
template <class T>
struct PowerProblem {
  static std::span<const Description> descriptions();
  static PowerProblem of(const CheckedCall& call);

  const CheckedCall* call;
  View<const T> a;
  View<const T> start;
  View<T> eigenvalues;
  View<T> eigenvectors;
  View<std::int32_t> iterations;
  View<Real<T>> residual_norms;
  View<Status> status;
  alignas(16) T shift;  // As the kernels' complex type is, so that they share this layout.
  Real<T> tolerance;
  int max_iterations;
  int phase_reference;
};

template <class R>
COVEY_HOST_DEVICE double default_tolerance(std::int64_t n) {
  return 16 * std::sqrt(static_cast<double>(n)) * epsilon<R>;
}

/// Entry `i` of the start vector that every back end uses by default, in [0.25, 1.25). It is
/// positive, so never orthogonal to the dominant eigenvector of a non-negative matrix, and
/// irregular, so that no other structure is likely to be. Each `draw` gives another such vector.
/// The mixing is MurmurHash3's finaliser.
COVEY_HOST_DEVICE constexpr float default_start(int i, int draw = 0) {
  auto bits = static_cast<std::uint32_t>(i + 1 + max_rows * draw);
  bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
  return 0.25F + static_cast<float>(bits >> 12) * 0x1p-20F;
}

}  // namespace covey::detail
