// Square systems by Eigen's LU with complete pivoting, and by its Cholesky, in the wider type.
#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/LU>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "host_ref/backend.h"
#include "host_ref/eigen_views.h"
#include "host_ref/loading.h"
#include "host_ref/wider.h"
#include "lib/call/checkpoint.h"
#include "lib/operations/solve.h"

namespace covey::host_ref {
namespace {

using detail::SolveForm;

/// The reciprocals of some norms, rounded to powers of two.
template <class R>
Vector<R> units_for(const Vector<R>& norms) {
  return norms.unaryExpr([](R norm) { return norm > 0 ? std::ldexp(R{1}, -std::ilogb(norm)) : 1; });
}

/// The LU of A, with rows and columns scaled to norms of about 1.
template <class W>
struct ScaledLu {
  using R = Real<W>;

  ScaledLu(const Matrix<W>& a, bool rows_first) : columns(Vector<R>::Ones(a.cols())) {
    if (!rows_first) columns = units_for<R>(a.colwise().norm());
    rows = units_for<R>((a * columns.asDiagonal()).rowwise().norm());
    columns = units_for<R>((rows.asDiagonal() * a).colwise().norm());
    detail::checkpoint();
    lu.setThreshold(0).compute(rows.asDiagonal() * a * columns.asDiagonal());
    detail::checkpoint();
    if (lu.isInvertible()) growth = lu.inverse().norm();
  }

  Vector<W> solve(const Vector<W>& b) const {
    return columns.asDiagonal() * lu.solve(Vector<W>(rows.asDiagonal() * b));
  }

  Vector<R> rows;
  Vector<R> columns;
  Eigen::FullPivLU<Matrix<W>> lu;
  R growth = std::numeric_limits<R>::infinity();  ///< The norm of the scaled matrix's inverse.
};

/// Scales in whichever order leaves the better condition.
template <class W>
ScaledLu<W> best_lu(const Matrix<W>& a) {
  ScaledLu<W> first(a, true);
  if (first.growth < 100 * a.rows()) return first;
  ScaledLu<W> second(a, false);
  return second.growth < first.growth ? second : first;
}

/// `solver` takes a column of b to one of x. If the matrix is flagged, b is only looked at.
template <class T, class Solver>
Status solve_columns(const detail::SolveProblem<T>& problem, std::int64_t matrix, Status of_matrix,
                     const Solver& solver) {
  using W = Wider<T>;
  const auto as_given = [&](const Vector<W>& v) {
    return problem.conjugated ? Vector<W>(v.conjugate()) : v;
  };
  bool overflows = false;
  for (std::int64_t j = 0; j < problem.right_hand_sides(); ++j) {
    detail::checkpoint();
    const Vector<W> b = Vector<W>::NullaryExpr(problem.a.rows, [&](Eigen::Index i) {
      return problem.inverts ? W(i == j ? 1 : 0) : W(problem.b(matrix, i, j));
    });
    if (!b.allFinite()) return Status::non_finite;
    if (of_matrix != Status::ok) continue;
    const Vector<T> x = rounded<T>(as_given(solver(as_given(b))));
    for (Eigen::Index i = 0; i < x.size(); ++i) problem.x(matrix, i, j) = x(i);
    overflows = overflows || !x.allFinite();
  }
  return overflows ? Status::overflow : of_matrix;
}

/// The product is kept as a sign and a logarithm, since even the wider type could not hold it.
template <class T>
Status store_determinant(const detail::SolveProblem<T>& problem, std::int64_t matrix,
                         const ScaledLu<Wider<T>>& scaled) {
  using R = WiderReal<T>;
  const auto& lu = scaled.lu;
  Wider<T> sign = static_cast<R>(lu.permutationP().determinant() * lu.permutationQ().determinant());
  R fraction = 1;
  int exponent = 0;
  for (Eigen::Index k = 0; k < lu.rows(); ++k) {
    const Wider<T> pivot = lu.matrixLU()(k, k);
    sign *= pivot == R{0} ? pivot : pivot / std::abs(pivot);
    int own = 0;
    fraction = std::frexp(fraction * std::abs(pivot), &own);
    exponent += own - std::ilogb(scaled.rows(k)) - std::ilogb(scaled.columns(k));
  }
  if (problem.logarithms.rows > 0) {
    problem.x(matrix) = static_cast<T>(sign);
    problem.logarithms(matrix) =
        static_cast<Real<T>>(std::log(fraction) + exponent * std::log(R{2}));
    return Status::ok;
  }
  const Vector<T> value =
      Vector<T>::Constant(1, static_cast<T>(times_power_of_two(sign * fraction, exponent)));
  problem.x(matrix) = value(0);
  return value.allFinite() ? Status::ok : Status::overflow;
}

/// A matrix that must be solved has an inverse of norm below 0.002 sqrt(256) / eps. A singular
/// one's is far past 1 / eps.
template <class T>
Status solve_general(const detail::SolveProblem<T>& problem, std::int64_t matrix) {
  Matrix<Wider<T>> a = read_wider(problem.a, matrix);
  if (!a.allFinite() || !add_loading(a, problem.loading, matrix)) return Status::non_finite;
  const ScaledLu<Wider<T>> scaled = best_lu(a);
  if (problem.form == SolveForm::determinant) return store_determinant(problem, matrix, scaled);
  const bool is_sound = scaled.growth < 0.1 / detail::epsilon<T>;
  return solve_columns(problem, matrix, is_sound ? Status::ok : Status::rank_deficient,
                       [&](const auto& b) { return scaled.solve(b); });
}

/// Overwrites `a` with L. Only a solve also needs A to be safely far from singular.
template <class T>
Status factor(Matrix<Wider<T>>& a, bool is_for_solve) {
  using M = Matrix<Wider<T>>;
  const Vector<WiderReal<T>> roots = a.diagonal().real().cwiseSqrt();
  const Eigen::LLT<M> cholesky(a);
  a = cholesky.matrixL();
  // The wider type's own rounding errors may leave a pivot of zero slightly positive.
  const auto shares = a.diagonal().real().cwiseQuotient(roots).array().square();
  if (cholesky.info() != Eigen::Success || !(shares > detail::epsilon<T> / 8).all())
    return Status::not_positive_definite;
  if (!is_for_solve) return Status::ok;
  // This is the trace of the inverse, once A has a unit diagonal.
  const M inverse = cholesky.matrixL().solve(M(roots.template cast<Wider<T>>().asDiagonal()));
  return inverse.squaredNorm() * detail::epsilon<T> < 1 ? Status::ok
                                                        : Status::not_positive_definite;
}

template <class T>
Status solve_with_triangle(const detail::SolveProblem<T>& problem, std::int64_t matrix) {
  using W = Wider<T>;
  Matrix<W> l = Matrix<W>::NullaryExpr(problem.a.rows, problem.a.rows, [&](auto i, auto j) {
    if (i < j) return W{0};
    const W entry = problem.a(matrix, i, j);
    return i == j && problem.needs_cholesky() ? W(std::real(entry)) : entry;
  });
  if (!l.allFinite() || !add_loading(l, problem.loading, matrix)) return Status::non_finite;

  Status status = (l.diagonal().array() == W{0}).any() ? Status::rank_deficient : Status::ok;
  if (problem.needs_cholesky()) status = factor<T>(l, problem.form != SolveForm::cholesky);
  if (problem.form == SolveForm::cholesky) {
    write(problem.x, matrix, rounded<T>(l));
    return status != Status::ok || rounded<T>(l).allFinite() ? status : Status::overflow;
  }
  const auto triangle = std::as_const(l).template triangularView<Eigen::Lower>();
  return solve_columns(problem, matrix, status, [&](Vector<W> x) {
    if (problem.solves_forward()) triangle.solveInPlace(x);
    if (problem.solves_back()) triangle.adjoint().solveInPlace(x);
    return x;
  });
}

/// Eigen's factorisations take no empty matrix. Its determinant is 1.
template <class T>
Status solve_empty(const detail::SolveProblem<T>& problem, std::int64_t matrix) {
  fill(problem.x, matrix, 1);
  fill(problem.logarithms, matrix, 0);
  return Status::ok;
}

}  // namespace
}  // namespace covey::host_ref

namespace covey::detail {

template <class T>
static Status solve(Reference /*executor*/, const SolveProblem<T>& problem, std::int64_t matrix) {
  if (problem.a.rows == 0) return host_ref::solve_empty(problem, matrix);
  const Status status = problem.is_general() ? host_ref::solve_general(problem, matrix)
                                             : host_ref::solve_with_triangle(problem, matrix);
  if (status != Status::ok) {
    host_ref::fill(problem.x, matrix, host_ref::not_a_number<T>());
    host_ref::fill(problem.logarithms, matrix, host_ref::not_a_number<Real<T>>());
  }
  return status;
}

}  // namespace covey::detail

COVEY_REFERENCE_BACKEND(SolveProblem);
