// The standard Hermitian eigenproblem, for the reference.
//
// Eigen's solver has errors of eps times the largest eigenvalue, which swamp the least ones of a
// covariance with very unequal gains, even in long double. Such a matrix gets Jacobi's method.
#pragma once

#include <Eigen/Eigenvalues>
#include <Eigen/Jacobi>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "host_ref/eigen_views.h"
#include "lib/call/checkpoint.h"

namespace covey::host_ref {

/// The values ascend.
template <class W>
struct Eigenpairs {
  Vector<Real<W>> values;
  Matrix<W> vectors;
};

/// The numbers of the entries, with the least entry's first.
template <class R>
std::vector<Eigen::Index> ascending_order(const Vector<R>& keys) {
  std::vector<Eigen::Index> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Eigen::Index i) { return keys(i); });
  return order;
}

/// Whether no entry is negative, and the positive ones span more than five decades.
template <class R>
bool is_graded(const Vector<R>& diagonal) {
  const auto entries = diagonal.array();
  return (entries >= 0).all() && (entries > 0 && 1e5 * entries < diagonal.maxCoeff()).any();
}

/// Two-sided, until each entry is negligible beside its own two on the diagonal.
template <class W>
std::optional<Eigenpairs<W>> by_jacobi(Matrix<W> a) {
  using R = Real<W>;
  const Eigen::Index n = a.rows();
  Matrix<W> vectors = Matrix<W>::Identity(n, n);
  const auto rotate = [&](Eigen::Index p, Eigen::Index q) {
    const R beside = std::sqrt(std::abs(a(p, p))) * std::sqrt(std::abs(a(q, q)));
    if (std::abs(a(p, q)) <= std::numeric_limits<R>::epsilon() * beside) return false;
    Eigen::JacobiRotation<W> rotation;
    rotation.makeJacobi(a, p, q);
    a.applyOnTheLeft(p, q, rotation.adjoint());
    a.applyOnTheRight(p, q, rotation);
    a(p, q) = a(q, p) = 0;
    vectors.applyOnTheRight(p, q, rotation);
    return true;
  };
  for (int sweep = 0; sweep < 100; ++sweep) {
    bool has_rotated = false;
    for (Eigen::Index p = 0; p < n; ++p) {
      detail::checkpoint();
      for (Eigen::Index q = p + 1; q < n; ++q) has_rotated |= rotate(p, q);
    }
    if (has_rotated) continue;
    const Vector<R> values = a.diagonal().real();
    const auto order = ascending_order(values);
    return Eigenpairs<W>{values(order), vectors(Eigen::placeholders::all, order)};
  }
  return std::nullopt;
}

/// Reads the lower triangle. Returns nothing if the iteration does not converge.
template <class W>
std::optional<Eigenpairs<W>> eigenpairs_of(const Matrix<W>& a, bool wants_vectors) {
  if (is_graded<Real<W>>(a.diagonal().real()))
    return by_jacobi<W>(a.template selfadjointView<Eigen::Lower>());
  const Eigen::SelfAdjointEigenSolver<Matrix<W>> solver(
      a, wants_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return std::nullopt;
  return Eigenpairs<W>{solver.eigenvalues(), wants_vectors ? solver.eigenvectors() : Matrix<W>()};
}

}  // namespace covey::host_ref
