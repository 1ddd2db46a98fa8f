// Power iteration: the eigenpair of largest magnitude, for any square matrix up to 4,096 x 4,096.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "covey/detail/call.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey {

template <class T>
struct PowerOptions {
  /// The most that |Av - lambda v| / |A|_F, and lambda's relative change, may be. The default is
  /// 16 sqrt(n) eps. With 0, run exactly `max_iterations` steps and report `ok`.
  std::optional<double> tolerance{};
  int max_iterations = 1000;
  /// A vector per matrix to start from, of any length; it may be the `eigenvectors` view itself.
  /// One that is zero or not finite gives way to the default.
  std::optional<View<const T>> start{};
  /// Iterate on A - shift * I, to find the eigenvalue of A that is furthest from `shift`.
  T shift{};
  /// The entry of each eigenvector to make real and positive. By default, or where that entry
  /// is zero, it is the first within 10 dB of the largest.
  std::optional<int> phase_reference{};
  /// Receives the steps that each matrix took: at least 1, or 0 where its outputs are NaN.
  std::optional<View<std::int32_t>> iterations{};
  /// Receives |Av - lambda v| for each matrix.
  std::optional<View<Real<T>>> residual_norms{};
};

namespace detail {
template <class T>
struct PowerProblem;
}  // namespace detail

/// Writes one eigenvalue per matrix, with its sign or phase, and its eigenvector, of unit length.
/// `ok` means the dominant eigenvalue, accurate relative to its own size, from any start. Where the
/// steps run out, as when two different eigenvalues tie in magnitude, the status is `not_converged`
/// and the outputs hold the last estimate.
template <class Executor, detail::Scalar T>
void power_iteration(const Executor& executor, detail::Input<T> a, View<T> eigenvalues,
                     View<T> eigenvectors, View<Status> status,
                     const std::type_identity_t<PowerOptions<T>>& options = {}) {
  detail::submit<detail::PowerProblem<T>>(
      executor, detail::Call("power_iteration",
                             {{"a", a},
                              {"start", options.start},
                              {"eigenvalues", eigenvalues},
                              {"eigenvectors", eigenvectors},
                              {"iterations", options.iterations},
                              {"residual_norms", options.residual_norms},
                              {"status", status}},
                             {{"tolerance", options.tolerance},
                              {"max_iterations", options.max_iterations},
                              {"shift", options.shift},
                              {"phase_reference", options.phase_reference}}));
}

}  // namespace covey
