// The work is done in a wider type. In its own, Eigen's QR iteration stalls where squares
// underflow.
#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "host_ref/backend.h"
#include "host_ref/eigen_views.h"
#include "host_ref/hermitian_solver.h"
#include "host_ref/loading.h"
#include "host_ref/phase.h"
#include "host_ref/wider.h"
#include "lib/call/checkpoint.h"
#include "lib/operations/eigh.h"

namespace covey::host_ref {
namespace {

/// Whether the trace of B's inverse, once B has a unit diagonal, is below 1 / (4 eps).
template <class W>
bool is_definite(const Matrix<W>& b, const Eigen::LLT<Matrix<W>>& cholesky, Real<W> eps) {
  if (cholesky.info() != Eigen::Success) return false;
  Matrix<W> roots = b.diagonal().cwiseSqrt().asDiagonal();
  cholesky.matrixL().solveInPlace(roots);
  return 4 * eps * roots.squaredNorm() < 1;
}

/// The order in which to take a pencil's rows. B's factor mixes each row into the later ones, so a
/// graded A keeps its least eigenvalues only if its least rows come first.
template <class W>
std::vector<Eigen::Index> order_of_rows(const Matrix<W>& a, const Matrix<W>& b) {
  Vector<Real<W>> keys = Vector<Real<W>>::Zero(a.rows());
  if (b.size() > 0 && (b.diagonal().real().array() > 0).all())
    keys = a.diagonal().real().cwiseAbs().cwiseQuotient(b.diagonal().real());
  return ascending_order(keys);
}

template <class T>
Status diagonalise(const detail::EighProblem<T>& problem, std::int64_t matrix) {
  using M = Matrix<Wider<T>>;
  constexpr WiderReal<T> eps = std::numeric_limits<Real<T>>::epsilon();
  if (problem.a.rows == 0) return Status::ok;
  M a = read_hermitian(problem.a, matrix).template cast<Wider<T>>();
  M b = read_hermitian(problem.b, matrix).template cast<Wider<T>>();
  if (!a.allFinite() || !b.allFinite() || !add_loading(b, problem.loading, matrix))
    return Status::non_finite;

  const std::vector<Eigen::Index> order = order_of_rows(a, b);
  Eigen::LLT<M> cholesky(b.rows());
  if (problem.is_generalized()) {
    a = M(a(order, order));
    b = M(b(order, order));
    if (!is_definite(b, cholesky.compute(b), eps)) return Status::not_positive_definite;
    cholesky.matrixL().solveInPlace(a);
    a.adjointInPlace();
    cholesky.matrixL().solveInPlace(a);
  }

  const bool wants_vectors = problem.eigenvectors.columns > 0;
  detail::checkpoint();  // The largest matrices take half a second before, during and after.
  const auto pairs = eigenpairs_of(a, wants_vectors);
  detail::checkpoint();
  if (!pairs) return Status::not_converged;
  const auto values =
      rounded<Real<T>>(pairs->values.segment(problem.first, problem.eigenvalues.rows));
  if (!values.allFinite()) return Status::overflow;
  write(problem.eigenvalues, matrix, values);
  if (!wants_vectors) return Status::ok;

  M vectors = pairs->vectors.middleCols(problem.first, values.size());
  if (problem.phase_reference != detail::no_phase_reference) {
    for (auto& entry :
         vectors.row(std::ranges::find(order, problem.phase_reference) - order.begin())) {
      if (std::abs(entry) <= (4 + std::sqrt(static_cast<WiderReal<T>>(a.rows()))) * eps) entry = 0;
    }
  }
  if (problem.is_generalized()) cholesky.matrixU().solveInPlace(vectors);
  vectors(order, Eigen::placeholders::all) = M(vectors);
  if (problem.conjugated) vectors = vectors.conjugate();
  for (auto vector : vectors.colwise())
    vector = with_fixed_phase<Wider<T>>(vector, problem.phase_reference);
  write(problem.eigenvectors, matrix, rounded<T>(vectors));
  return rounded<T>(vectors).allFinite() ? Status::ok : Status::overflow;
}

}  // namespace
}  // namespace covey::host_ref

namespace covey::detail {

template <class T>
static Status solve(Reference /*executor*/, const EighProblem<T>& problem, std::int64_t matrix) {
  const Status status = host_ref::diagonalise(problem, matrix);
  if (status != Status::ok) {
    host_ref::fill(problem.eigenvalues, matrix, host_ref::not_a_number<Real<T>>());
    host_ref::fill(problem.eigenvectors, matrix, host_ref::not_a_number<T>());
  }
  return status;
}

}  // namespace covey::detail

COVEY_REFERENCE_BACKEND(EighProblem);
