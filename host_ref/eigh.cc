// The work is done in a wider type. In its own, Eigen's QR iteration stalls where squares
// underflow.
#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <cmath>
#include <cstdint>
#include <limits>

#include "covey/detail/eigh_problem.h"
#include "host_ref/backend.h"
#include "host_ref/eigen_views.h"
#include "host_ref/phase.h"
#include "host_ref/wider.h"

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

template <class T>
Status diagonalise(const detail::EighProblem<T>& problem, std::int64_t matrix) {
  using M = Matrix<Wider<T>>;
  constexpr WiderReal<T> eps = std::numeric_limits<Real<T>>::epsilon();
  if (problem.a.rows == 0) return Status::ok;
  M a = read_hermitian(problem.a, matrix).template cast<Wider<T>>();
  M b = read_hermitian(problem.b, matrix).template cast<Wider<T>>();
  if (!a.allFinite() || !b.allFinite()) return Status::non_finite;

  Eigen::LLT<M> cholesky(b.rows());
  if (problem.is_generalized()) {
    b.diagonal().array() += WiderReal<T>{problem.loading} * b.diagonal().mean();
    if (!is_definite(b, cholesky.compute(b), eps)) return Status::not_positive_definite;
    cholesky.matrixL().solveInPlace(a);
    a.adjointInPlace();
    cholesky.matrixL().solveInPlace(a);
  }

  const bool wants_vectors = problem.eigenvectors.columns > 0;
  const Eigen::SelfAdjointEigenSolver<M> solver(
      a, wants_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return Status::not_converged;
  const auto values =
      rounded<Real<T>>(solver.eigenvalues().segment(problem.first, problem.eigenvalues.rows));
  if (!values.allFinite()) return Status::overflow;
  write(problem.eigenvalues, matrix, values);
  if (!wants_vectors) return Status::ok;

  M vectors = solver.eigenvectors().middleCols(problem.first, values.size());
  if (problem.phase_reference != detail::no_phase_reference) {
    for (auto& entry : vectors.row(problem.phase_reference)) {
      if (std::abs(entry) <= (4 + std::sqrt(static_cast<WiderReal<T>>(a.rows()))) * eps) entry = 0;
    }
  }
  if (problem.is_generalized()) cholesky.matrixU().solveInPlace(vectors);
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

template void run(const Reference&, const EighProblem<COVEY_SCALAR>&);

}  // namespace covey::detail
