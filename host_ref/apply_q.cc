#include <Eigen/Core>
#include <cstdint>

#include "host_ref/backend.h"
#include "host_ref/eigen_views.h"
#include "host_ref/householder.h"
#include "host_ref/wider.h"
#include "lib/operations/apply_q.h"

namespace covey::host_ref {
namespace {

template <class T>
Status multiply(const detail::ApplyQProblem<T>& problem, std::int64_t matrix) {
  using M = Matrix<Wider<T>>;
  const Householder<Wider<T>> q{
      read_wider(problem.reflectors, matrix).template triangularView<Eigen::StrictlyLower>(),
      read_wider(problem.tau, matrix).reshaped()};
  M c = problem.c.columns > 0 ? read_wider(problem.c, matrix)
                              : M::Identity(problem.product.rows, problem.product.columns);
  if (!q.factors.allFinite() || !q.tau.allFinite() || !c.allFinite()) return Status::non_finite;

  q.multiply(c, problem.adjoint);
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
