// The conditions of linear systems, and the errors of their solutions, for the comparisons.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "host_ref/eigen_views.h"
#include "host_ref/householder.h"
#include "host_ref/measures.h"
#include "host_ref/wider.h"

namespace covey::host_ref {

using detail::epsilon;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// Each column's norm, but at least the smallest normal number.
template <class T>
Vector<WiderReal<T>> column_sizes(const Matrix<Wider<T>>& a) {
  return a.colwise().norm().transpose().array() + std::numeric_limits<Real<T>>::min();
}

/// Entry j is the condition of a matrix's first j columns, each of unit size, from their R.
template <class W>
std::vector<double> leading_conditions(const Matrix<W>& r) {
  std::vector<double> conditions(r.cols() + 1, 1);
  for (Eigen::Index j = 0; j < r.cols(); ++j) {
    conditions[j + 1] = conditions[j];
    if (j >= r.rows()) continue;
    Vector<W> of_inverse = Vector<W>::Unit(j + 1, j);
    r.topLeftCorner(j + 1, j + 1).template triangularView<Eigen::Upper>().solveInPlace(of_inverse);
    const auto growth = static_cast<double>(of_inverse.norm());
    conditions[j + 1] = std::isnan(growth) ? infinity : std::hypot(conditions[j], growth);
  }
  return conditions;
}

/// One least-squares problem, with A's columns of unit size, or its rows if it is wide.
/// Householder's errors do not depend on those sizes.
template <class T>
class BalancedSystem {
  using W = Wider<T>;
  using R = WiderReal<T>;

 public:
  BalancedSystem(View<const T> a, View<const T> b, std::int64_t k)
      : wide_(a.rows < a.columns),
        a_(read_wider(a, k)),
        b_(read_wider(b, k)),
        sizes_(column_sizes<T>(wide_ ? Matrix<W>(a_.transpose()) : a_)),
        unit_(static_cast<R>(std::max(a.rows, a.columns)) * epsilon<T>) {
    if (wide_) {
      a_ = sizes_.cwiseInverse().asDiagonal() * a_;
      b_ = sizes_.cwiseInverse().asDiagonal() * b_;
    } else {
      a_ *= sizes_.cwiseInverse().asDiagonal();
    }
  }

  double residual(const Matrix<W>& x, const Matrix<R>& norms) const {
    const auto of_column = [&](std::int64_t j) {
      const Vector<W> r = b_.col(j) - a_ * balanced(x.col(j));
      const R bound = unit_ * size(x, j);
      if (wide_)
        return worse(ratio(r.norm(), bound), ratio(std::abs(norms(j)), bound * sizes_.maxCoeff()));
      return worse(ratio((a_.adjoint() * r).norm(), bound * a_.norm()),
                   ratio(std::abs(r.norm() - norms(j)), bound));
    };
    return worst_of(b_.cols(), of_column).ratio;
  }

  /// The Frobenius norm of the inverse, from the triangle of A, or of its transpose if it is wide.
  R condition_from(const Matrix<W>& r) const {
    return leading_conditions<W>(r * sizes_.cwiseInverse().asDiagonal()).back();
  }

  double disagreement(const Matrix<W>& x, const Matrix<W>& expected, const Matrix<W>& r) const {
    const R condition = condition_from(r);
    if (std::isinf(condition)) return 0;
    const auto of_column = [&](std::int64_t j) {
      const R left_over = (b_.col(j) - a_ * balanced(expected.col(j))).norm();
      return ratio(balanced(x.col(j) - expected.col(j)).norm(),
                   unit_ * condition * (size(expected, j) + condition * left_over));
    };
    return worst_of(b_.cols(), of_column).ratio;
  }

 private:
  Vector<W> balanced(const Vector<W>& x) const { return wide_ ? x : sizes_.asDiagonal() * x; }

  /// |A| |x| + |b|, where no entry counts as less than the smallest normal number.
  R size(const Matrix<W>& x, std::int64_t j) const {
    const R least = std::numeric_limits<Real<T>>::min();
    const R of_x =
        balanced(x.col(j)).norm() + balanced(Vector<W>::Constant(x.rows(), least)).norm();
    return a_.norm() * of_x + b_.col(j).norm() + least;
  }

  bool wide_;
  Matrix<W> a_;
  Matrix<W> b_;
  Vector<R> sizes_;
  R unit_;
};

/// One square system, in the units that leave the better condition: with its rows scaled first, or
/// its columns. A Hermitian one gets a unit diagonal.
template <class T>
class ScaledSquare {
  using W = Wider<T>;
  using R = WiderReal<T>;

 public:
  ScaledSquare(const Matrix<W>& a, Matrix<W> b, bool is_hermitian) : a_(a), b_(std::move(b)) {
    const auto take_if_better = [&](const Vector<R>& rows, const Vector<R>& columns) {
      const Matrix<W> scaled = rows.asDiagonal() * a * columns.asDiagonal();
      const Matrix<W> r = householder_qr(scaled).factors;
      const R condition = leading_conditions(r).back();
      if (columns_.size() > 0 && !(condition < condition_)) return;
      condition_ = condition;
      columns_ = columns;
    };
    if (is_hermitian) {
      const Vector<R> both = a.diagonal().real().cwiseAbs().cwiseSqrt().unaryExpr(inverse_or_one);
      take_if_better(both, both);
      return;
    }
    for (const Vector<R>& first : {Vector<R>(Vector<R>::Ones(a.cols())), units_of_columns(a)}) {
      const Vector<R> rows = units_of_columns((a * first.asDiagonal()).transpose());
      take_if_better(rows, units_of_columns(rows.asDiagonal() * a));
    }
  }

  /// The Frobenius norm of the scaled matrix's inverse.
  R condition() const { return condition_; }

  /// This one is in the caller's units, as in LAPACK's tests.
  double residual(const Matrix<W>& x) const {
    const auto of_column = [&](std::int64_t j) {
      return ratio((b_.col(j) - a_ * x.col(j)).norm(),
                   unit() * a_.norm() * (x.col(j).norm() + least));
    };
    return worst_of(b_.cols(), of_column).ratio;
  }

  double disagreement(const Matrix<W>& x, const Matrix<W>& expected) const {
    const Vector<R> sizes = columns_.cwiseInverse();
    const auto of_column = [&](std::int64_t j) {
      const R size = (sizes.asDiagonal() * expected.col(j)).norm() + sizes.norm() * least;
      return ratio((sizes.asDiagonal() * (x.col(j) - expected.col(j))).norm(),
                   unit() * condition_ * size);
    };
    return worst_of(b_.cols(), of_column).ratio;
  }

 private:
  static constexpr R least = std::numeric_limits<Real<T>>::min();
  static constexpr auto inverse_or_one = [](R size) { return size > 0 ? 1 / size : 1; };

  static Vector<R> units_of_columns(const Matrix<W>& a) {
    return a.colwise().norm().transpose().unaryExpr(inverse_or_one);
  }
  R unit() const { return static_cast<R>(a_.rows()) * epsilon<T>; }

  Matrix<W> a_;
  Matrix<W> b_;
  Vector<R> columns_;
  R condition_ = 1;
};

}  // namespace covey::host_ref
