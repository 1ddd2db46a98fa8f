// What plans share: picking a size class from a table, or else the home of a block-tier kernel.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "kernels/group/fragment.h"
#include "kernels/group/launch.h"
#include "kernels/math/scalar.h"

namespace covey::kernels {

/// For a block-tier kernel with up to 128 registers per thread.
inline constexpr int most_threads = 512;

/// Which classes of a table a kernel is compiled for. Each costs some seconds per scalar type.
enum class Sizes : std::uint8_t { all, powers_of_two };

/// Tilings in the order in which they are tried.
template <class... Shapes>
struct SizeClasses {
  /// Calls `go(kernel, launch)` for the first class that holds the problem and fits the card.
  /// Returns whether there was one.
  template <template <class, class> class RegisterKernel, Sizes Compiled = Sizes::all,
            template <class> class Problem, class T, class Go>
  static bool choose(const Problem<T>& problem, const Card& card, const Go& go) {
    const auto attempt = [&]<class Shape>(Shape /*class*/) {
      if constexpr (Compiled == Sizes::all || std::has_single_bit<unsigned>(Shape::columns)) {
        const RegisterKernel<T, Shape> kernel{problem};
        if (kernel.fits() && kernel.launch().shared_bytes <= card.shared_bytes) {
          go(kernel, kernel.launch());
          return true;
        }
      }
      return false;
    };
    return (attempt(Shapes{}) || ...);
  }
};

/// Calls `go(kernel, launch)` for the first form of a block-tier kernel if the card has `bytes` of
/// shared memory, and otherwise for the second.
template <class InShared, class InWorkspace, class Go>
void go_where_it_fits(const InShared& in_shared, const InWorkspace& in_workspace, const Card& card,
                      int threads, std::size_t bytes, const Go& go) {
  const std::int64_t batch = in_shared.problem.status.batch;
  if (bytes <= card.shared_bytes) {
    go(in_shared, block_launch(Home::shared, card, batch, threads, bytes));
  } else {
    go(in_workspace, block_launch(Home::workspace, card, batch, threads, bytes));
  }
}

/// The same problem, in the kernels' own scalar type.
template <template <class> class Problem, class T>
Problem<Native<T>> native(const Problem<T>& problem) {
  return std::bit_cast<Problem<Native<T>>>(problem);
}

}  // namespace covey::kernels
