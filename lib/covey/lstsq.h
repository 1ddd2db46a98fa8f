// Least squares and the Gram solve, through QR and never through A^H A.
//
// A is m x n, with m at most 4,096 and n at most 256, and there may be any number of right-hand
// sides. A matrix's status is `ok`, `non_finite`, `overflow` or `rank_deficient`. Exactly dependent
// columns always give the last, and a condition number below 0.002 / eps never does. That is with
// the ridge included, and unit columns. For the minimum-norm solution, read rows for columns.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "covey/detail/arguments.h"
#include "covey/detail/lstsq_problem.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey {

template <class T>
struct LstsqOptions {
  /// The weight of |x|^2.
  double ridge = 0;
  /// A ridge for each matrix, in place of that. One that is negative counts as not finite.
  std::optional<View<const Real<T>>> ridges{};
};

namespace detail {

/// Checks and packs everything but the residual norms.
template <class T>
LstsqProblem<T> lstsq_problem(const char* function, LstsqForm form, View<const T> a,
                              View<const T> b, View<T> x, View<Status> status,
                              const LstsqOptions<T>& options) {
  const DefaultFloatEnvironment environment;
  const Argument matrix{"a", a};
  require_within_limits(function, matrix, max_rows, max_columns);
  require_within_limits(function, {"b", b}, max_rows, std::numeric_limits<std::int64_t>::max());
  require_shape(function, {"b", b},
                {a.batch, form == LstsqForm::gram ? a.columns : a.rows, b.columns}, matrix);
  require_shape(function, {"x", x}, {a.batch, a.columns, b.columns}, matrix);
  require_shape(function, {"status", status}, {a.batch, 1, 1}, matrix);
  if (options.ridges) require_shape(function, {"ridges", *options.ridges}, {a.batch, 1, 1}, matrix);
  // A ridge is a square, so only its root has to be in the scalar type's range.
  if (!(std::sqrt(options.ridge) <= std::numeric_limits<Real<T>>::max())) {
    fail(function, "ridge is ", options.ridge, ", but must be from 0 to the square of ",
         std::numeric_limits<Real<T>>::max());
  }
  if (options.ridge != 0 && options.ridges)
    fail(function, "ridge and ridges are both given, but only one may be");
  return {.function = function,
          .form = form,
          .a = a,
          .b = b,
          .ridges = options.ridges.value_or(View<const Real<T>>{}),
          .ridge_root = static_cast<Real<T>>(std::sqrt(options.ridge)),
          .x = x,
          .residual_norms = {},
          .status = status};
}

}  // namespace detail

/// For each column of `b`, writes the x that minimises |Ax - b|^2 + ridge |x|^2, and |Ax - b|.
/// If A is wide and there is no ridge, x is the solution of least norm. With `b` m x k, `x` is
/// n x k and `residual_norms` has k entries per matrix.
template <class Executor, detail::Scalar T>
void lstsq(const Executor& executor, detail::Input<T> a, detail::Input<T> b, View<T> x,
           View<Real<T>> residual_norms, View<Status> status,
           const std::type_identity_t<LstsqOptions<T>>& options = {}) {
  using Form = detail::LstsqForm;
  auto problem =
      detail::lstsq_problem("lstsq", a.rows < a.columns ? Form::minimum_norm : Form::least_squares,
                            a, b, x, status, options);
  detail::require_shape("lstsq", {"residual_norms", residual_norms},
                        detail::Shape{a.batch, b.columns, 1}, {"b", b});
  problem.residual_norms = residual_norms;
  detail::submit(executor, problem);
}

/// Solves (A^H A + ridge I) x = b, with `b` and `x` n x k. For the covariance sum(s s^H) of
/// snapshots s, the rows of A are the conjugated snapshots s^H.
template <class Executor, detail::Scalar T>
void gram_solve(const Executor& executor, detail::Input<T> a, detail::Input<T> b, View<T> x,
                View<Status> status, const std::type_identity_t<LstsqOptions<T>>& options = {}) {
  detail::submit(executor, detail::lstsq_problem("gram_solve", detail::LstsqForm::gram, a, b, x,
                                                 status, options));
}

}  // namespace covey
