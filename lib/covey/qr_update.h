// Recursive least squares: the R of a matrix that keeps gaining rows.
#pragma once

#include "covey/detail/call.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey {

struct QrUpdateOptions {
  /// The weight of the past, from 0 to 1: the lambda of recursive least squares.
  double forget = 1;
};

namespace detail {
template <class T>
struct QrUpdateProblem;
}  // namespace detail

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
  detail::submit<detail::QrUpdateProblem<T>>(
      executor, detail::Call("qr_update", {{"rows", rows}, {"r", r}, {"status", status}},
                             {{"forget", options.forget}}));
}

}  // namespace covey
