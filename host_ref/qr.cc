#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "host_ref/backend.h"
#include "host_ref/eigen_views.h"
#include "host_ref/householder.h"
#include "host_ref/wider.h"
#include "lib/operations/qr.h"

namespace covey::host_ref {
namespace {

/// Eigen squares the entries as they are. Scaling a column scales that of R and nothing else.
template <class T>
Householder<T> scaled_qr(Matrix<T> a) {
  // A scale well above 1 leaves more of the range to a column's small entries. Eigen takes a
  // pivot of -0 as positive and LAPACK as negative, so such a column is negated too.
  std::vector<int> exponents(a.cols());
  std::vector<Real<T>> signs(a.cols(), 1);
  for (Eigen::Index j = 0; j < a.cols(); ++j) {
    exponents[j] = exponent(a.col(j)) - std::numeric_limits<Real<T>>::max_exponent / 3;
    if (j < a.rows() && std::real(a(j, j)) == 0) signs[j] = std::copysign(1, std::real(a(j, j)));
    scale(a.col(j) *= signs[j], -exponents[j]);
  }
  Householder<T> packed = householder_qr(a);
  for (Eigen::Index j = 0; j < a.cols(); ++j) {
    scale(packed.factors.col(j).head(std::min(j + 1, a.rows())) *= signs[j], exponents[j]);
  }
  return packed;
}

/// Scaling the columns would change the choice of pivots, and Eigen's sums over very many rows lose
/// digits. Both work in a wider type.
template <class T>
Householder<T> wider_qr(const detail::QrProblem<T>& problem, std::int64_t matrix) {
  const auto n = static_cast<int>(problem.a.columns);
  Eigen::VectorXi order = Eigen::VectorXi::LinSpaced(n, 0, n - 1);
  const auto qr =
      householder_qr(read_wider(problem.a, matrix), problem.pivots.rows > 0 ? &order : nullptr);
  write(problem.pivots, matrix, order);
  return {rounded<T>(qr.factors), rounded<T>(qr.tau)};
}

template <class T>
Matrix<T> leading_columns_of_q(const Householder<T>& qr, Eigen::Index rows, Eigen::Index columns) {
  using W = Wider<T>;
  if (rows <= detail::max_rows) {
    Matrix<T> q = Matrix<T>::Identity(rows, columns);
    qr.multiply(q, false);
    return q;
  }
  Matrix<W> q = Matrix<W>::Identity(rows, columns);
  Householder<W>{qr.factors.template cast<W>(), qr.tau.template cast<W>()}.multiply(q, false);
  return rounded<T>(q);
}

template <class T>
Status factor(const detail::QrProblem<T>& problem, std::int64_t matrix) {
  const Matrix<T> a = read(problem.a, matrix);
  if (!a.allFinite()) return Status::non_finite;
  const bool is_plain = problem.pivots.rows == 0 && a.rows() <= detail::max_rows;
  Householder<T> qr = is_plain ? scaled_qr(a) : wider_qr(problem, matrix);
  Matrix<T>& r = qr.factors;
  if (!r.allFinite()) return Status::overflow;

  Matrix<T> q = leading_columns_of_q(qr, problem.q.rows, problem.q.columns);
  for (Eigen::Index k = 0; k < qr.tau.size(); ++k) {
    if (!problem.positive_diagonal || !std::signbit(std::real(r(k, k)))) continue;
    r.row(k) *= -1;
    if (q.size() > 0) q.col(k) *= -1;
  }
  if (!problem.keeps_reflectors) r.template triangularView<Eigen::StrictlyLower>().setZero();
  write(problem.r, matrix, r);
  write(problem.tau, matrix, qr.tau);
  write(problem.q, matrix, q);
  return Status::ok;
}

}  // namespace
}  // namespace covey::host_ref

namespace covey::detail {

template <class T>
static Status solve(Reference /*executor*/, const QrProblem<T>& problem, std::int64_t matrix) {
  const Status status = host_ref::factor(problem, matrix);
  if (status != Status::ok || problem.a.rows == 0) {
    host_ref::write(problem.pivots, matrix,
                    [](auto j, auto) { return static_cast<std::int32_t>(j); });
    for (const View<T>& output : {problem.q, problem.r, problem.tau}) {
      host_ref::fill(output, matrix, host_ref::not_a_number<T>());
    }
  }
  return status;
}

}  // namespace covey::detail

COVEY_REFERENCE_BACKEND(QrProblem);
