// The QR update, by Eigen's QR of the old R over the new rows, in the wider type.
#include "lib/operations/qr_update.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "host_ref/backend.h"
#include "host_ref/eigen_views.h"
#include "host_ref/householder.h"
#include "host_ref/wider.h"

namespace covey::detail {
namespace {

template <class T>
bool is_subnormal(T x) {
  return std::max(std::abs(std::real(x)), std::abs(std::imag(x))) <
         std::numeric_limits<Real<T>>::min();
}

}  // namespace

template <class T>
static Status solve(Reference /*executor*/, const QrUpdateProblem<T>& problem,
                    std::int64_t matrix) {
  using namespace host_ref;
  using M = Matrix<Wider<T>>;
  M old = read_wider(problem.old, matrix).template triangularView<Eigen::Upper>();
  if (!problem.in_place) write(problem.r, matrix, rounded<T>(old));
  if (problem.weight == 0) old.setZero();
  const M stack = stacked<Wider<T>>(old * (WiderReal<T>{problem.weight} + problem.weight_error),
                                    read_wider(problem.rows, matrix));
  if (!stack.allFinite()) return Status::non_finite;
  const M factor =
      householder_qr(stack).factors.topRows(old.rows()).template triangularView<Eigen::Upper>();
  Matrix<T> r = rounded<T>(factor);
  if (!r.allFinite()) return Status::overflow;
  for (Eigen::Index i = 0; i < r.rows(); ++i) {
    if (problem.fades() && is_subnormal(r(i, i)))
      r.row(i) = r.row(i).unaryExpr([](T x) { return is_subnormal(x) ? T(0) : x; });
    const Real<T> sign = std::copysign(Real<T>{1}, std::real(r(i, i)));
    for (Eigen::Index j = i; j < r.cols(); ++j) problem.r(matrix, i, j) = r(i, j) * sign;
  }
  return Status::ok;
}

}  // namespace covey::detail

COVEY_REFERENCE_BACKEND(QrUpdateProblem);
