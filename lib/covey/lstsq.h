// Least squares and the Gram solve, through QR and never through A^H A.
//
// A is m x n, with m at most 2^20 and n at most 256, and there may be any number of right-hand
// sides. A matrix's status is `ok`, `non_finite`, `overflow` or `rank_deficient`. Exactly dependent
// columns always give the last, and a condition number below 0.002 / eps never does. That is with
// the ridge included, and unit columns. For the minimum-norm solution, read rows for columns.
#pragma once

#include <optional>
#include <type_traits>

#include "covey/detail/call.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey {

template <class T>
struct LstsqOptions {
  /// The weight of |x|^2. It is added to the diagonal of A^H A, and not of A: to load a
  /// covariance's diagonal, see `solve`.
  double ridge = 0;
  /// A ridge for each matrix, in place of that. One that is negative counts as not finite.
  std::optional<View<const Real<T>>> ridges{};
};

namespace detail {
template <class T>
struct LstsqProblem;
}  // namespace detail

/// For each column of `b`, writes the x that minimises |Ax - b|^2 + ridge |x|^2, and |Ax - b|.
/// If A is wide and there is no ridge, x is the solution of least norm. With `b` m x k, `x` is
/// n x k and `residual_norms` has k entries per matrix.
template <class Executor, detail::Scalar T>
void lstsq(const Executor& executor, detail::Input<T> a, detail::Input<T> b, View<T> x,
           View<Real<T>> residual_norms, View<Status> status,
           const std::type_identity_t<LstsqOptions<T>>& options = {}) {
  detail::submit<detail::LstsqProblem<T>>(executor,
                                          detail::Call("lstsq",
                                                       {{"a", a},
                                                        {"b", b},
                                                        {"ridge", options.ridges},
                                                        {"x", x},
                                                        {"residual_norms", residual_norms},
                                                        {"status", status}},
                                                       {{"ridge", options.ridge}}));
}

/// Solves (A^H A + ridge I) x = b, with `b` and `x` n x k. For the covariance sum(s s^H) of
/// snapshots s, the rows of A are the conjugated snapshots s^H.
template <class Executor, detail::Scalar T>
void gram_solve(const Executor& executor, detail::Input<T> a, detail::Input<T> b, View<T> x,
                View<Status> status, const std::type_identity_t<LstsqOptions<T>>& options = {}) {
  detail::submit<detail::LstsqProblem<T>>(
      executor,
      detail::Call("gram_solve",
                   {{"a", a}, {"b", b}, {"ridge", options.ridges}, {"x", x}, {"status", status}},
                   {{"ridge", options.ridge}}));
}

}  // namespace covey
