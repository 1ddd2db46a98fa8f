#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "covey/detail/qr_problem.h"
#include "host_ref/backend.h"
#include "host_ref/eigen_views.h"

namespace covey::host_ref {
namespace {

template <class T>
Status factor(const detail::QrProblem<T>& problem, std::int64_t matrix) {
  Matrix<T> a = read(problem.a, matrix);
  if (!a.allFinite()) return Status::non_finite;

  // Eigen squares the entries as they are. Scaling a column scales that of R and nothing else.
  // A scale well above 1 leaves more of the range to a column's small entries. Eigen takes a
  // pivot of -0 as positive and LAPACK as negative, so such a column is negated too.
  std::vector<int> exponents(a.cols());
  std::vector<Real<T>> signs(a.cols(), 1);
  for (Eigen::Index j = 0; j < a.cols(); ++j) {
    exponents[j] = exponent(a.col(j)) - std::numeric_limits<Real<T>>::max_exponent / 3;
    if (j < a.rows() && std::real(a(j, j)) == 0) signs[j] = std::copysign(1, std::real(a(j, j)));
    scale(a.col(j) *= signs[j], -exponents[j]);
  }
  const Eigen::HouseholderQR<Matrix<T>> qr(a);
  Matrix<T> packed = qr.matrixQR();
  for (Eigen::Index j = 0; j < a.cols(); ++j) {
    scale(packed.col(j).head(std::min(j + 1, a.rows())) *= signs[j], exponents[j]);
  }
  if (!packed.allFinite()) return Status::overflow;

  if (!problem.in_place) packed.template triangularView<Eigen::StrictlyLower>().setZero();
  write(problem.r, matrix, packed);
  write(problem.tau, matrix, qr.hCoeffs().conjugate());
  if (problem.q.columns > 0) {
    Matrix<T> q = Matrix<T>::Identity(problem.q.rows, problem.q.columns);
    if (a.size() > 0) q.applyOnTheLeft(qr.householderQ());
    write(problem.q, matrix, q);
  }
  return Status::ok;
}

}  // namespace
}  // namespace covey::host_ref

namespace covey::detail {

template <class T>
static Status solve(Reference /*executor*/, const QrProblem<T>& problem, std::int64_t matrix) {
  const Status status = host_ref::factor(problem, matrix);
  if (status != Status::ok) {
    for (const View<T>& output : {problem.q, problem.r, problem.tau}) {
      host_ref::fill(output, matrix, host_ref::not_a_number<T>());
    }
  }
  return status;
}

template void run(const Reference&, const QrProblem<COVEY_SCALAR>&);

}  // namespace covey::detail
