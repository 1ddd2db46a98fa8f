// Householder QR of m x n matrices, tall or wide, with k = min(m, n) reflectors.
//
// The signs are LAPACK's: R's diagonal is real, and of either sign. A matrix's status is `ok`,
// `non_finite` or `overflow`; any rank is `ok`. m is at most 2^20, or 4,096 for a complete Q, and n
// at most 256.
#pragma once

#include <cstdint>
#include <optional>

#include "covey/detail/call.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey {

struct QrOptions {
  /// Turn the signs of R's rows and Q's columns so that R's diagonal is not negative, which makes
  /// the factors of a matrix of full rank unique. LAPACK's format cannot hold that.
  bool positive_diagonal = false;
  /// Pivot on columns, and write their order here, counting from 0: column j of QR is column
  /// pivots[j] of A. The magnitudes on R's diagonal then fall. A flagged matrix keeps its order.
  std::optional<View<std::int32_t>> pivots{};
};

namespace detail {
template <class T>
struct QrProblem;
}  // namespace detail

/// Overwrites `a` as LAPACK's geqrf does: R on and above the diagonal, and below it the vectors
/// of Q = (I - tau[0] v0 v0^H)(I - tau[1] v1 v1^H)..., whose leading 1 is not stored. `tau` has
/// k entries per matrix. Eigen's `hCoeffs()` are their conjugates.
template <class Executor, detail::Scalar T>
void qr_in_place(const Executor& executor, View<T> a, View<T> tau, View<Status> status,
                 const QrOptions& options = {}) {
  detail::submit<detail::QrProblem<T>>(
      executor,
      detail::Call("qr_in_place",
                   {{"a", a}, {"tau", tau}, {"pivots", options.pivots}, {"status", status}},
                   {{"positive_diagonal", options.positive_diagonal}}));
}

/// Writes A = QR. The shape of `q` chooses the form: reduced, with `q` m x k and `r` k x n, or
/// complete, with `q` m x m and `r` m x n.
template <class Executor, detail::Scalar T>
void qr(const Executor& executor, detail::Input<T> a, View<T> q, View<T> r, View<Status> status,
        const QrOptions& options = {}) {
  detail::submit<detail::QrProblem<T>>(
      executor,
      detail::Call(
          "qr", {{"a", a}, {"q", q}, {"r", r}, {"pivots", options.pivots}, {"status", status}},
          {{"complete", q.columns == a.rows}, {"positive_diagonal", options.positive_diagonal}}));
}

/// Writes only R, which is k x n.
template <class Executor, detail::Scalar T>
void qr_r(const Executor& executor, detail::Input<T> a, View<T> r, View<Status> status,
          const QrOptions& options = {}) {
  detail::submit<detail::QrProblem<T>>(
      executor,
      detail::Call("qr_r", {{"a", a}, {"r", r}, {"pivots", options.pivots}, {"status", status}},
                   {{"positive_diagonal", options.positive_diagonal}}));
}

}  // namespace covey
