// Householder QR of m x n matrices, tall or wide, with k = min(m, n) reflectors.
//
// The signs are LAPACK's: R's diagonal is real, and of either sign. A matrix's status is `ok`,
// `non_finite` or `overflow`; any rank is `ok`. m is at most 4,096 and n at most 256.
#pragma once

#include <algorithm>
#include <cstdint>

#include "covey/detail/arguments.h"
#include "covey/detail/qr_problem.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey {
namespace detail {

/// Checks what all forms share, and returns k.
inline std::int64_t check_qr(const char* function, const Argument& a, View<Status> status) {
  require_within_limits(function, a, max_rows, max_columns);
  require_shape(function, {"status", status}, {a.shape[0], 1, 1}, a);
  return std::min(a.shape[1], a.shape[2]);
}

}  // namespace detail

/// Overwrites `a` as LAPACK's geqrf does: R on and above the diagonal, and below it the vectors
/// of Q = (I - tau[0] v0 v0^H)(I - tau[1] v1 v1^H)..., whose leading 1 is not stored. `tau` has
/// k entries per matrix. Eigen's `hCoeffs()` are their conjugates.
template <class Executor, detail::Scalar T>
void qr_in_place(const Executor& executor, View<T> a, View<T> tau, View<Status> status) {
  constexpr const char* function = "qr_in_place";
  const std::int64_t k = detail::check_qr(function, {"a", a}, status);
  detail::require_shape(function, {"tau", tau}, {a.batch, k, 1}, {"a", a});
  detail::submit(
      executor,
      detail::QrProblem<T>{
          .function = function, .a = a, .r = a, .tau = tau, .status = status, .in_place = true});
}

/// Writes A = QR. The shape of `q` chooses the form: reduced, with `q` m x k and `r` k x n, or
/// complete, with `q` m x m and `r` m x n.
template <class Executor, detail::Scalar T>
void qr(const Executor& executor, detail::Input<T> a, View<T> q, View<T> r, View<Status> status) {
  constexpr const char* function = "qr";
  const std::int64_t k = detail::check_qr(function, {"a", a}, status);
  const std::int64_t inner = q.columns == a.rows ? a.rows : k;
  detail::require_shape(function, {"q", q}, {a.batch, a.rows, inner}, {"a", a});
  detail::require_shape(function, {"r", r}, {a.batch, inner, a.columns}, {"a", a});
  detail::submit(executor, detail::QrProblem<T>{
                               .function = function, .a = a, .q = q, .r = r, .status = status});
}

/// Writes only R, which is k x n.
template <class Executor, detail::Scalar T>
void qr_r(const Executor& executor, detail::Input<T> a, View<T> r, View<Status> status) {
  constexpr const char* function = "qr_r";
  const std::int64_t k = detail::check_qr(function, {"a", a}, status);
  detail::require_shape(function, {"r", r}, {a.batch, k, a.columns}, {"a", a});
  detail::submit(executor,
                 detail::QrProblem<T>{.function = function, .a = a, .r = r, .status = status});
}

}  // namespace covey
