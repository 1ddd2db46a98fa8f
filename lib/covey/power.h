// Power iteration: the eigenpair of largest magnitude, for any square matrix up to 4,096 x 4,096.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "covey/detail/arguments.h"
#include "covey/detail/power_problem.h"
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
void check_power_options(const char* function, const PowerOptions<T>& options) {
  if (options.tolerance && !(*options.tolerance >= 0 && std::isfinite(*options.tolerance))) {
    fail(function, "tolerance is ", *options.tolerance, ", but must be finite and not negative");
  }
  if (options.max_iterations < 1) {
    fail(function, "max_iterations is ", options.max_iterations, ", but must be at least 1");
  }
  if (!std::isfinite(std::real(options.shift)) || !std::isfinite(std::imag(options.shift))) {
    fail(function, "shift is ", options.shift, ", but must be finite");
  }
}

/// Zero means "do not test", so a tolerance that is merely tiny must not round to it.
template <class R>
R power_tolerance(std::optional<double> asked, std::int64_t n) {
  const double tolerance = asked.value_or(default_tolerance<R>(n));
  constexpr double least = std::numeric_limits<R>::min();
  return tolerance == 0 ? 0 : static_cast<R>(std::clamp(tolerance, least, 1.0));
}

}  // namespace detail

/// Writes one eigenvalue per matrix, with its sign or phase, and its eigenvector, of unit length.
/// `ok` means the dominant eigenvalue, accurate relative to its own size, from any start. Where the
/// steps run out, as when two different eigenvalues tie in magnitude, the status is `not_converged`
/// and the outputs hold the last estimate.
template <class Executor, detail::Scalar T>
void power_iteration(const Executor& executor, detail::Input<T> a, View<T> eigenvalues,
                     View<T> eigenvectors, View<Status> status,
                     const std::type_identity_t<PowerOptions<T>>& options = {}) {
  using R = Real<T>;
  constexpr const char* function = "power_iteration";
  const detail::DefaultFloatEnvironment environment;
  const detail::Argument matrix{"a", a};
  detail::require_within_limits(function, matrix, detail::max_rows, detail::max_rows);
  detail::require_square(function, matrix);
  if (a.rows == 0) detail::fail(function, "a is 0 x 0, but must be at least 1 x 1");
  const auto require_length = [&](const detail::Argument& argument, std::int64_t length) {
    detail::require_shape(function, argument, detail::Shape{a.batch, length, 1}, matrix);
  };
  require_length({"eigenvalues", eigenvalues}, 1);
  require_length({"eigenvectors", eigenvectors}, a.rows);
  require_length({"status", status}, 1);
  if (options.start) require_length({"start", *options.start}, a.rows);
  if (options.iterations) require_length({"iterations", *options.iterations}, 1);
  if (options.residual_norms) require_length({"residual_norms", *options.residual_norms}, 1);
  detail::check_power_options(function, options);

  detail::submit(executor, detail::PowerProblem<T>{
                               .function = function,
                               .a = a,
                               .start = options.start.value_or(View<const T>{}),
                               .eigenvalues = eigenvalues,
                               .eigenvectors = eigenvectors,
                               .iterations = options.iterations.value_or(View<std::int32_t>{}),
                               .residual_norms = options.residual_norms.value_or(View<R>{}),
                               .status = status,
                               .shift = options.shift,
                               .tolerance = detail::power_tolerance<R>(options.tolerance, a.rows),
                               .max_iterations = options.max_iterations,
                               .phase_reference = detail::checked_phase_reference(
                                   function, options.phase_reference, a.rows),
                           });
}

}  // namespace covey
