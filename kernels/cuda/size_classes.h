// Picks a register-tier kernel from a table of size classes.
#pragma once

#include <bit>

#include "kernels/group/fragment.h"
#include "kernels/group/launch.h"
#include "kernels/math/scalar.h"

namespace covey::kernels {

/// Tilings in the order in which they are tried.
template <class... Shapes>
struct SizeClasses {
  /// Calls `go(kernel, launch)` for the first class that holds the problem and fits the card.
  /// Returns whether there was one.
  template <template <class, class> class RegisterKernel, template <class> class Problem, class T,
            class Go>
  static bool choose(const Problem<T>& problem, const Card& card, const Go& go) {
    const auto attempt = [&](const auto& kernel) {
      const bool fits = kernel.fits() && kernel.launch().shared_bytes <= card.shared_bytes;
      if (fits) go(kernel, kernel.launch());
      return fits;
    };
    return (attempt(RegisterKernel<T, Shapes>{problem}) || ...);
  }
};

/// The same problem, in the kernels' own scalar type.
template <template <class> class Problem, class T>
Problem<Native<T>> native(const Problem<T>& problem) {
  return std::bit_cast<Problem<Native<T>>>(problem);
}

}  // namespace covey::kernels
