#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "covey/detail/eigh_problem.h"
#include "host_ref/backend.h"
#include "host_ref/eigen_views.h"
#include "host_ref/phase.h"

namespace covey::host_ref {
namespace {

/// B = D L L^H D, where D holds the powers of two that bring the loaded diagonal near 1.
template <class T>
class Cholesky {
 public:
  Cholesky(const Matrix<T>& b, Real<T> loading) : exponents_(b.rows()) {
    // long double has the range for any sum or product of two doubles.
    Vector<long double> diagonal = b.diagonal().real().template cast<long double>();
    diagonal.array() += loading * diagonal.mean();
    for (Eigen::Index i = 0; i < b.rows(); ++i)
      exponents_(i) = diagonal(i) > 0 ? std::ilogb(diagonal(i)) / 2 : 0;
    Matrix<T> unit = equilibrated(b, 0);
    for (Eigen::Index i = 0; i < b.rows(); ++i)
      unit(i, i) = static_cast<Real<T>>(std::ldexp(diagonal(i), -2 * exponents_(i)));
    factors_.compute(unit);
    const auto least_pivots =
        4 * std::numeric_limits<Real<T>>::epsilon() * unit.diagonal().real().array();
    definite_ = factors_.info() == Eigen::Success &&
                (factors_.matrixLLT().diagonal().array().abs2() > least_pivots).all();
  }

  bool definite() const { return definite_; }

  /// Overwrites `a` with L^-1 D^-1 A D^-1 L^-H / 2^e, and returns e.
  int reduce(Matrix<T>& a) const {
    int e = -4 * std::numeric_limits<Real<T>>::max_exponent;
    for (Eigen::Index j = 0; j < a.cols(); ++j) {
      for (Eigen::Index i = 0; i < a.rows(); ++i) {
        if (a(i, j) != T(0))
          e = std::max(e, exponent(a.block(i, j, 1, 1)) - exponents_(i) - exponents_(j));
      }
    }
    a = equilibrated(a, e);
    factors_.matrixL().solveInPlace(a);
    a.adjointInPlace();
    factors_.matrixL().solveInPlace(a);
    return e;
  }

  void restore(Matrix<T>& vectors) const {
    factors_.matrixU().solveInPlace(vectors);
    for (Eigen::Index i = 0; i < vectors.rows(); ++i) scale(vectors.row(i), -exponents_(i));
  }

 private:
  Matrix<T> equilibrated(const Matrix<T>& x, int e) const {
    return Matrix<T>::NullaryExpr(x.rows(), x.cols(), [&](Eigen::Index i, Eigen::Index j) {
      return times_power_of_two(x(i, j), -exponents_(i) - exponents_(j) - e);
    });
  }

  Eigen::VectorXi exponents_;
  Eigen::LLT<Matrix<T>> factors_;
  bool definite_;
};

template <class T>
Status diagonalise(const detail::EighProblem<T>& problem, std::int64_t matrix) {
  if (problem.a.rows == 0) return Status::ok;
  Matrix<T> a = read_hermitian(problem.a, matrix);
  const Matrix<T> b = read_hermitian(problem.b, matrix);
  if (!a.allFinite() || !b.allFinite()) return Status::non_finite;

  std::optional<Cholesky<T>> cholesky;
  if (problem.is_generalized()) cholesky.emplace(b, problem.loading);
  if (cholesky && !cholesky->definite()) return Status::not_positive_definite;
  const int of_pencil = cholesky ? cholesky->reduce(a) : 0;
  if (!a.allFinite()) return Status::overflow;
  const int e = exponent(a);
  scale(a, -e);

  const bool wants_vectors = problem.eigenvectors.columns > 0;
  const Eigen::SelfAdjointEigenSolver<Matrix<T>> solver(
      a, wants_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return Status::not_converged;
  Vector<Real<T>> values = solver.eigenvalues().segment(problem.first, problem.eigenvalues.rows);
  scale(values, e + of_pencil);
  if (!values.allFinite()) return Status::overflow;
  write(problem.eigenvalues, matrix, values);
  if (!wants_vectors) return Status::ok;

  Matrix<T> vectors = solver.eigenvectors().middleCols(problem.first, values.size());
  if (cholesky) cholesky->restore(vectors);
  if (!vectors.allFinite()) return Status::overflow;
  if (problem.conjugated) vectors = vectors.conjugate();
  for (auto vector : vectors.colwise())
    vector = with_fixed_phase<T>(vector, problem.phase_reference);
  write(problem.eigenvectors, matrix, vectors);
  return Status::ok;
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
