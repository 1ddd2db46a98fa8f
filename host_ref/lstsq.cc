// Least squares and the Gram solve, by Eigen's QR of the ridge over the matrix, in the wider type.
#include <Eigen/Core>
#include <cmath>
#include <cstdint>

#include "host_ref/backend.h"
#include "host_ref/eigen_views.h"
#include "host_ref/householder.h"
#include "host_ref/wider.h"
#include "lib/call/checkpoint.h"
#include "lib/operations/lstsq.h"

namespace covey::host_ref {
namespace {

using detail::LstsqForm;

/// The wider type's R is all but exact. With unit columns, the Frobenius norm of its inverse is
/// below 0.002 sqrt(256) / eps for a matrix that must be solved, and far past 1 / eps for a
/// singular one.
template <class T>
bool is_singular(const Matrix<Wider<T>>& r) {
  const auto triangle = r.template triangularView<Eigen::Upper>();
  if ((r.diagonal().array() == Wider<T>{0}).any()) return true;
  Matrix<Wider<T>> inverse =
      Matrix<Wider<T>>(triangle).colwise().norm().template cast<Wider<T>>().asDiagonal();
  triangle.adjoint().solveInPlace(inverse);
  return !(inverse.norm() < 0.1 / detail::epsilon<T>);
}

template <class W>
struct Solution {
  Vector<W> x;
  Vector<W> residual;
};

/// `qr` is that of `root` times the identity, over A or its adjoint.
template <class W>
Solution<W> solve_column(LstsqForm form, const Matrix<W>& a, const Householder<W>& qr, Real<W> root,
                         const Vector<W>& b) {
  const Eigen::Index n = qr.tau.size();
  const auto r = qr.factors.topRows(n).template triangularView<Eigen::Upper>();
  if (form == LstsqForm::gram) return {r.solve(r.adjoint().solve(b)), {}};
  if (form == LstsqForm::least_squares) {
    Matrix<W> rotated = stacked<W>(Vector<W>::Zero(n), b);
    qr.multiply(rotated, true);
    const Vector<W> x = r.solve(rotated.col(0).head(n));
    return {x, a * x - b};
  }
  Matrix<W> both = stacked<W>(r.adjoint().solve(b), Vector<W>::Zero(a.cols()));
  qr.multiply(both, false);
  // Ax - b itself would carry the rounding errors of the largest row, which can overflow T.
  return {both.col(0).tail(a.cols()), both.col(0).head(n) * root};
}

template <class T>
Status least_squares(const detail::LstsqProblem<T>& problem, std::int64_t matrix) {
  using W = Wider<T>;
  const Matrix<W> a = read_wider(problem.a, matrix);
  const WiderReal<T> root = problem.ridges.rows > 0
                                ? std::sqrt(WiderReal<T>{problem.ridges(matrix)})
                                : problem.ridge_root;
  if (!a.allFinite() || !std::isfinite(root)) return Status::non_finite;

  const Matrix<W> dense = problem.form == LstsqForm::minimum_norm ? Matrix<W>(a.adjoint()) : a;
  const Eigen::Index n = dense.cols();
  const auto qr = householder_qr(stacked<W>(Matrix<W>::Identity(n, n) * root, dense));
  const bool is_deficient = is_singular<T>(qr.factors.topRows(n));

  bool overflows = false;
  for (std::int64_t j = 0; j < problem.b.columns; ++j) {
    detail::checkpoint();
    const auto entry = [&](Eigen::Index i) { return W(problem.b(matrix, i, j)); };
    const Vector<W> b = Vector<W>::NullaryExpr(problem.b.rows, entry);
    if (!b.allFinite()) return Status::non_finite;
    if (is_deficient) continue;
    const Solution<W> found = solve_column(problem.form, a, qr, root, b);
    const Vector<T> x = rounded<T>(found.x);
    const auto norm = static_cast<Real<T>>(found.residual.norm());
    for (Eigen::Index i = 0; i < x.size(); ++i) problem.x(matrix, i, j) = x(i);
    if (problem.form != LstsqForm::gram) problem.residual_norms(matrix, j) = norm;
    overflows = overflows || !x.allFinite() || !std::isfinite(norm);
  }
  if (is_deficient) return Status::rank_deficient;
  return overflows ? Status::overflow : Status::ok;
}

}  // namespace
}  // namespace covey::host_ref

namespace covey::detail {

template <class T>
static Status solve(Reference /*executor*/, const LstsqProblem<T>& problem, std::int64_t matrix) {
  const Status status = host_ref::least_squares(problem, matrix);
  if (status != Status::ok) {
    host_ref::fill(problem.x, matrix, host_ref::not_a_number<T>());
    host_ref::fill(problem.residual_norms, matrix, host_ref::not_a_number<Real<T>>());
  }
  return status;
}

}  // namespace covey::detail

COVEY_REFERENCE_BACKEND(LstsqProblem);
