#include <Eigen/Core>
#include <Eigen/Householder>
#include <cstdint>

#include "host_ref/backend.h"
#include "host_ref/eigen_views.h"
#include "host_ref/wider.h"
#include "lib/operations/apply_q.h"

namespace covey::host_ref {
namespace {

template <class T>
Status multiply(const detail::ApplyQProblem<T>& problem, std::int64_t matrix) {
  using M = Matrix<Wider<T>>;
  const M vectors =
      read_wider(problem.reflectors, matrix).template triangularView<Eigen::StrictlyLower>();
  const M tau = read_wider(problem.tau, matrix);
  M c = problem.c.columns > 0 ? read_wider(problem.c, matrix)
                              : M::Identity(problem.product.rows, problem.product.columns);
  if (!vectors.allFinite() || !tau.allFinite() || !c.allFinite()) return Status::non_finite;

  Vector<Wider<T>> scratch(c.cols());
  for (Eigen::Index step = 0; step < tau.rows(); ++step) {
    const Eigen::Index k = problem.adjoint ? step : tau.rows() - 1 - step;
    c.bottomRows(c.rows() - k)
        .applyHouseholderOnTheLeft(vectors.col(k).tail(c.rows() - k - 1),
                                   problem.adjoint ? Eigen::numext::conj(tau(k)) : tau(k),
                                   scratch.data());
  }
  const Matrix<T> product = rounded<T>(c);
  write(problem.product, matrix, product);
  return product.allFinite() ? Status::ok : Status::overflow;
}

}  // namespace
}  // namespace covey::host_ref

namespace covey::detail {

template <class T>
static Status solve(Reference /*executor*/, const ApplyQProblem<T>& problem, std::int64_t matrix) {
  const Status status = host_ref::multiply(problem, matrix);
  if (status != Status::ok) host_ref::fill(problem.product, matrix, host_ref::not_a_number<T>());
  return status;
}

}  // namespace covey::detail

COVEY_REFERENCE_BACKEND(ApplyQProblem);
