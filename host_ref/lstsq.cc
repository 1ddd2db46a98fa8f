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

template <class T>
Status least_squares(const detail::LstsqProblem<T>& problem, std::int64_t matrix) {
  using M = Matrix<Wider<T>>;
  const M a = read_wider(problem.a, matrix);
  const M b = read_wider(problem.b, matrix);
  const WiderReal<T> root = problem.ridges.rows > 0
                                ? std::sqrt(WiderReal<T>{problem.ridges(matrix)})
                                : problem.ridge_root;
  if (!a.allFinite() || !b.allFinite() || !std::isfinite(root)) return Status::non_finite;

  const M dense = problem.form == LstsqForm::minimum_norm ? M(a.adjoint()) : a;
  const Eigen::Index n = dense.cols();
  const auto qr = householder_qr(stacked<Wider<T>>(M::Identity(n, n) * root, dense));
  const M r = qr.factors.topRows(n);
  if (is_singular<T>(r)) return Status::rank_deficient;

  const auto triangle = r.template triangularView<Eigen::Upper>();
  const auto solved = [](const auto& by, M columns) {
    in_panels(columns, [&](auto panel) { by.solveInPlace(panel); });
    return columns;
  };
  M x;
  M residual;
  if (problem.form == LstsqForm::least_squares) {
    M rotated = stacked<Wider<T>>(M::Zero(n, b.cols()), b);
    qr.multiply(rotated, true);
    x = solved(triangle, rotated.topRows(n));
    residual = -b;
    for (Eigen::Index j = 0; j < b.cols(); ++j) {
      detail::checkpoint();
      residual.col(j) += a * x.col(j);
    }
  } else if (problem.form == LstsqForm::gram) {
    x = solved(triangle, solved(triangle.adjoint(), b));
  } else {
    M both = stacked<Wider<T>>(solved(triangle.adjoint(), b), M::Zero(dense.rows(), b.cols()));
    qr.multiply(both, false);
    x = both.bottomRows(dense.rows());
    // Ax - b itself would carry the rounding errors of the largest row, which can overflow T.
    residual = both.topRows(n) * root;
  }

  Vector<Real<T>> norms(problem.residual_norms.rows);
  for (Eigen::Index j = 0; j < norms.size(); ++j)
    norms(j) = static_cast<Real<T>>(residual.col(j).norm());
  write(problem.x, matrix, rounded<T>(x));
  write(problem.residual_norms, matrix, norms);
  return rounded<T>(x).allFinite() && norms.allFinite() ? Status::ok : Status::overflow;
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
