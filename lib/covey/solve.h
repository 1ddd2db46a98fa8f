// Square systems, inverses, Cholesky factors, triangular systems and determinants.
//
// A is n x n, with n at most 256. `b` and `x` are n x k, for any k. An output may be the very view
// of the input whose place it takes: `x` of `b`, and an inverse or a factor of `a`. Any call may
// give a matrix the status `non_finite` or `overflow`, besides those that are named below.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "covey/detail/call.h"
#include "covey/status.h"
#include "covey/triangle.h"
#include "covey/view.h"

namespace covey {

enum class Assume : std::uint8_t { general, positive_definite };

template <class T>
struct SolveOptions {
  /// A positive definite matrix is solved by Cholesky's method, which is the quicker.
  Assume assume = Assume::general;
  /// The triangle to read of a positive definite matrix. The other, and the diagonal's imaginary
  /// parts, may hold anything.
  Triangle triangle = Triangle::lower;
  /// First add this times the mean magnitude of A's diagonal to that diagonal.
  double loading = 0;
  /// A loading for each matrix, in place of that. One that is negative counts as not finite.
  std::optional<View<const Real<T>>> loadings{};
};

template <class T>
struct CholeskyOptions {
  /// The triangle to read, and to write: L for A = L L^H, or R for A = R^H R.
  Triangle triangle = Triangle::lower;
  /// These are as for `solve`.
  double loading = 0;
  std::optional<View<const Real<T>>> loadings{};
};

struct CholeskySolveOptions {
  /// `upper` takes the R of `qr_update`.
  Triangle triangle = Triangle::lower;
};

struct TriangularOptions {
  Triangle triangle = Triangle::upper;
  /// Solve A^H x = b.
  bool adjoint = false;
};

namespace detail {

template <class T>
struct SolveProblem;

/// `b` is left out for an inverse.
template <class Executor, class T>
void submit_solve(const Executor& executor, const char* function, View<const T> a,
                  const Argument& b, const Argument& result, View<Status> status,
                  const SolveOptions<T>& options) {
  submit<SolveProblem<T>>(
      executor,
      Call(function, {{"a", a}, b, {"loading", options.loadings}, result, {"status", status}},
           {{"positive_definite", options.assume == Assume::positive_definite},
            {"upper", options.triangle == Triangle::upper},
            {"loading", options.loading}}));
}

}  // namespace detail

/// Solves Ax = b. Rows and columns are scaled first, so their units do not matter. A singular
/// matrix is always flagged, and one whose condition number is then below 0.002 / eps never is. The
/// status is `rank_deficient`, or `not_positive_definite` if that was assumed.
template <class Executor, detail::Scalar T>
void solve(const Executor& executor, detail::Input<T> a, detail::Input<T> b, View<T> x,
           View<Status> status, const std::type_identity_t<SolveOptions<T>>& options = {}) {
  detail::submit_solve(executor, "solve", a, detail::Argument("b", b), detail::Argument("x", x),
                       status, options);
}

/// `solve`, with the identity for `b`.
template <class Executor, detail::Scalar T>
void inv(const Executor& executor, detail::Input<T> a, View<T> inverse, View<Status> status,
         const std::type_identity_t<SolveOptions<T>>& options = {}) {
  detail::submit_solve(executor, "inv", a, detail::Argument(), detail::Argument("inverse", inverse),
                       status, options);
}

/// Writes the triangular factor, with a positive diagonal and zeros in its other triangle. A matrix
/// with a pivot that is not positive is `not_positive_definite`.
template <class Executor, detail::Scalar T>
void cholesky(const Executor& executor, detail::Input<T> a, View<T> factor, View<Status> status,
              const std::type_identity_t<CholeskyOptions<T>>& options = {}) {
  detail::submit<detail::SolveProblem<T>>(
      executor,
      detail::Call(
          "cholesky",
          {{"a", a}, {"loading", options.loadings}, {"factor", factor}, {"status", status}},
          {{"upper", options.triangle == Triangle::upper}, {"loading", options.loading}}));
}

/// Solves L L^H x = b, or R^H R x = b. The factor's other triangle is never read. A zero on its
/// diagonal is `rank_deficient`.
template <class Executor, detail::Scalar T>
void cholesky_solve(const Executor& executor, detail::Input<T> factor, detail::Input<T> b,
                    View<T> x, View<Status> status, const CholeskySolveOptions& options = {}) {
  detail::submit<detail::SolveProblem<T>>(
      executor,
      detail::Call("cholesky_solve", {{"factor", factor}, {"b", b}, {"x", x}, {"status", status}},
                   {{"upper", options.triangle == Triangle::upper}}));
}

/// Solves Ax = b for a triangle A. The other triangle is never read. A zero on the diagonal is
/// `rank_deficient`.
template <class Executor, detail::Scalar T>
void solve_triangular(const Executor& executor, detail::Input<T> a, detail::Input<T> b, View<T> x,
                      View<Status> status, const TriangularOptions& options = {}) {
  detail::submit<detail::SolveProblem<T>>(
      executor,
      detail::Call("solve_triangular", {{"a", a}, {"b", b}, {"x", x}, {"status", status}},
                   {{"upper", options.triangle == Triangle::upper}, {"adjoint", options.adjoint}}));
}

/// A singular matrix is `ok`. With a row or a column of zeros, its determinant is exactly 0.
template <class Executor, detail::Scalar T>
void det(const Executor& executor, detail::Input<T> a, View<T> determinants, View<Status> status) {
  detail::submit<detail::SolveProblem<T>>(
      executor,
      detail::Call("det", {{"a", a}, {"determinants", determinants}, {"status", status}}));
}

/// Writes each determinant as a sign, of magnitude 1, and the natural logarithm of its magnitude.
/// Those cannot overflow. For a determinant of 0 they are 0 and -Inf.
template <class Executor, detail::Scalar T>
void slogdet(const Executor& executor, detail::Input<T> a, View<T> signs, View<Real<T>> logarithms,
             View<Status> status) {
  detail::submit<detail::SolveProblem<T>>(
      executor,
      detail::Call("slogdet",
                   {{"a", a}, {"signs", signs}, {"logarithms", logarithms}, {"status", status}}));
}

}  // namespace covey
