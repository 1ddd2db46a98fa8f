// Householder QR from Eigen's reflectors, one at a time, as its HouseholderQR works up to 48
// columns. One call of that class can take many seconds in the wider types, and cannot be stopped.
#pragma once

#include <Eigen/Core>
#include <Eigen/Householder>
#include <algorithm>
#include <utility>

#include "host_ref/eigen_views.h"
#include "lib/call/checkpoint.h"

namespace covey::host_ref {

/// LAPACK's format: R, with the reflectors below it.
template <class W>
struct Householder {
  Matrix<W> factors;
  Vector<W> tau;

  /// c = Q c, or Q^H c.
  void multiply(Matrix<W>& c, bool adjoint) const {
    constexpr Eigen::Index width = 16;  // So many columns stay in the cache.
    for (Eigen::Index first = 0; first < c.cols(); first += width) {
      auto panel = c.middleCols(first, std::min(width, c.cols() - first));
      for (Eigen::Index step = 0; step < tau.size(); ++step)
        reflect(adjoint ? step : tau.size() - 1 - step, adjoint, panel);
    }
  }

  void reflect(Eigen::Index k, bool adjoint, Eigen::Ref<Matrix<W>> c) const {
    detail::checkpoint();
    Vector<W> scratch(c.cols());
    c.bottomRows(c.rows() - k)
        .applyHouseholderOnTheLeft(factors.col(k).tail(c.rows() - k - 1),
                                   adjoint ? Eigen::numext::conj(tau(k)) : tau(k), scratch.data());
  }
};

/// With `order`, which starts as 0, 1, 2 and so on, the column of the greatest norm comes next.
template <class W>
Householder<W> householder_qr(Matrix<W> given, Eigen::VectorXi* order = nullptr) {
  const Eigen::Index steps = std::min(given.rows(), given.cols());
  Householder<W> qr{std::move(given), Vector<W>(steps)};
  Matrix<W>& a = qr.factors;
  for (Eigen::Index k = 0; k < steps; ++k) {
    if (order != nullptr) {
      Eigen::Index after = 0;
      a.bottomRightCorner(a.rows() - k, a.cols() - k).colwise().squaredNorm().maxCoeff(&after);
      a.col(k).swap(a.col(k + after));
      std::swap((*order)(k), (*order)(k + after));
    }
    W coefficient{};
    Real<W> beta = 0;
    a.col(k).tail(a.rows() - k).makeHouseholderInPlace(coefficient, beta);
    a(k, k) = beta;
    qr.tau(k) = Eigen::numext::conj(coefficient);
    qr.reflect(k, true, a.rightCols(a.cols() - k - 1));
  }
  return qr;
}

}  // namespace covey::host_ref
