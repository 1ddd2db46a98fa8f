#pragma once

#include <cmath>

#include "covey/detail/arguments.h"
#include "covey/detail/update_problem.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey {

struct QrUpdateOptions {
  /// The weight of the past, from 0 to 1: the lambda of recursive least squares.
  double forget = 1;
};

/// Replaces the n x n triangle R with R', for which R'^H R' = forget R^H R + rows^H rows, and whose
/// diagonal is real and not negative. R may start as zeros. What lies below its diagonal is neither
/// read nor written. For a covariance sum(s s^H), the rows are the conjugated snapshots s^H.
///
/// With `forget` of 0, R is not read. With `forget` below 1, a row whose diagonal entry has become
/// subnormal loses its subnormal entries, so that long silence leaves zeros and no false fit.
///
/// A matrix that is flagged, as `non_finite` or `overflow`, keeps its R as it was.
template <class Executor, detail::Scalar T>
void qr_update(const Executor& executor, detail::Input<T> rows, View<T> r, View<Status> status,
               const QrUpdateOptions& options = {}) {
  using R = Real<T>;
  constexpr const char* function = "qr_update";
  const detail::DefaultFloatEnvironment environment;
  const detail::Argument given{"rows", rows};
  detail::require_within_limits(function, given, detail::max_rows, detail::max_columns);
  detail::require_shape(function, {"r", r}, detail::Shape{rows.batch, rows.columns, rows.columns},
                        given);
  detail::require_shape(function, {"status", status}, detail::Shape{rows.batch, 1, 1}, given);
  if (std::isnan(options.forget) || options.forget < 0 || options.forget > 1) {
    detail::fail(function, "forget is ", options.forget, ", but must be from 0 to 1");
  }
  const long double root = std::sqrt(static_cast<long double>(options.forget));
  const auto weight = static_cast<R>(root);
  detail::submit(executor, detail::UpdateProblem<T>{function, rows, r, status, weight,
                                                    static_cast<R>(root - weight)});
}

}  // namespace covey
