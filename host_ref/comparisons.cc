// How far an answer is from Eigen's, in units of what rounding may cause. Each unit is the
// first-order perturbation bound of its problem, so sound answers agree at any condition.
#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "covey/compare.h"
#include "host_ref/eigen_views.h"
#include "host_ref/measures.h"
#include "host_ref/systems.h"
#include "host_ref/wider.h"

namespace covey::detail {
namespace {

using namespace host_ref;

/// `may_differ(k)` says whether matrix k is one for which either of its two statuses will do.
template <class Residual, class Disagreement>
Comparison compare(
    View<const Status> found, View<const Status> eigens, const Residual& residual,
    const Disagreement& disagreement,
    const std::function<bool(std::int64_t)>& may_differ = [](std::int64_t) { return false; }) {
  Comparison result{
      .residual = worst_of(
          found.batch, [&](std::int64_t k) { return found(k) == Status::ok ? residual(k) : 0; }),
      .disagreement = worst_of(found.batch, [&](std::int64_t k) {
        if (found(k) != eigens(k)) return may_differ(k) ? 0 : infinity;
        return found(k) == Status::ok ? disagreement(k) : 0;
      })};
  for (std::int64_t k = 0; k < found.batch; ++k) result.flagged += found(k) == Status::ok ? 0 : 1;
  return result;
}

/// `found`, less `expected` turned to its phase.
template <class W>
Vector<W> difference_but_for_phase(const Vector<W>& found, const Vector<W>& expected) {
  const W overlap = expected.dot(found);
  return found - expected * (overlap == W{0} ? W{1} : overlap / std::abs(overlap));
}

}  // namespace

/// Q follows from R and the residual, as far as it is determined at all.
template <Scalar T>
Comparison Comparisons<T>::qr(HostBatch<T>& a, const QrAnswer<T>& found) {
  const QrAnswer<T> eigens(Reference{}, a);
  const View<const T> given = a.view();
  const auto residual = [&](std::int64_t k) {
    const View<const T> q = found.q.view().slice(k, 1);
    return worse(qr_residual(given.slice(k, 1), q, found.r.view().slice(k, 1)).ratio,
                 orthogonality_loss(q).ratio);
  };
  const auto disagreement = [&](std::int64_t k) {
    const auto inverse_sizes = column_sizes<T>(read_wider(given, k)).cwiseInverse().eval();
    const Matrix<Wider<T>> expected = read_wider(eigens.r.view(), k) * inverse_sizes.asDiagonal();
    Matrix<Wider<T>> r = read_wider(found.r.view(), k) * inverse_sizes.asDiagonal();
    for (Eigen::Index i = 0; i < r.rows(); ++i) {
      if (std::real(r(i, i)) * std::real(expected(i, i)) < 0) r.row(i) *= -1;
    }
    const std::vector<double> conditions = leading_conditions(expected);
    const auto of_column = [&](std::int64_t j) {
      return ratio(static_cast<double>((r.col(j) - expected.col(j)).norm()),
                   static_cast<double>(given.rows) * epsilon<T> * conditions[j]);
    };
    return worst_of(given.columns, of_column).ratio;
  };
  return compare(found.status.view(), eigens.status.view(), residual, disagreement);
}

template <Scalar T>
Comparison Comparisons<T>::lstsq(HostBatch<T>& a, HostBatch<T>& b, const LstsqAnswer<T>& found) {
  const LstsqAnswer<T> eigens(Reference{}, a, b);
  const View<const T> given = a.view();
  HostBatch<T> tall(given.rows < given.columns ? given.transposed() : given);
  const QrAnswer<T> factors(Reference{}, tall);
  const auto residual = [&](std::int64_t k) {
    return BalancedSystem<T>(given, b.view(), k)
        .residual(read_wider(found.x.view(), k), read_wider(found.residual_norms.view(), k));
  };
  const auto disagreement = [&](std::int64_t k) {
    return BalancedSystem<T>(given, b.view(), k)
        .disagreement(read_wider(found.x.view(), k), read_wider(eigens.x.view(), k),
                      read_wider(factors.r.view(), k));
  };
  // Eigen works in a wider type, and solves some matrices that the rank rule lets others flag.
  const auto may_differ = [&](std::int64_t k) {
    const BalancedSystem<T> system(given, b.view(), k);
    return found.status.view()(k) == Status::rank_deficient &&
           eigens.status.view()(k) != Status::non_finite &&
           system.condition_from(read_wider(factors.r.view(), k)) * epsilon<T> >= 0.002;
  };
  return compare(found.status.view(), eigens.status.view(), residual, disagreement, may_differ);
}

template <Scalar T>
Comparison Comparisons<T>::solve(HostBatch<T>& a, HostBatch<T>& b, Assume assume, Triangle triangle,
                                 const SolveAnswer<T>& found) {
  const SolveAnswer<T> eigens(Reference{}, a, b, assume, triangle);
  const View<const T> given = a.view();
  const bool is_hermitian = assume == Assume::positive_definite;
  const auto system = [&](std::int64_t k) {
    Matrix<T> matrix = is_hermitian ? read_hermitian(given, k) : read(given, k);
    if (is_hermitian && triangle == Triangle::upper)
      matrix = read_hermitian(given.transposed(), k).transpose();
    return ScaledSquare<T>(matrix.template cast<Wider<T>>(), read_wider<T>(b.view(), k),
                           is_hermitian);
  };
  const auto x_of = [](const SolveAnswer<T>& answer, std::int64_t k) {
    return read_wider(answer.x.view(), k);
  };
  // Eigen works in a wider type, and solves some matrices that the rank rule lets others flag.
  const auto may_differ = [&](std::int64_t k) {
    const Status singular = is_hermitian ? Status::not_positive_definite : Status::rank_deficient;
    return found.status.view()(k) == singular && eigens.status.view()(k) != Status::non_finite &&
           system(k).condition() * epsilon<T> >= 0.001;
  };
  return compare(
      found.status.view(), eigens.status.view(),
      [&](std::int64_t k) { return system(k).residual(x_of(found, k)); },
      [&](std::int64_t k) { return system(k).disagreement(x_of(found, k), x_of(eigens, k)); },
      may_differ);
}

/// An eigenvalue is as sensitive as its left and right vectors are near orthogonal. A difference
/// between vectors counts as much as A - lambda I sees of it.
template <Scalar T>
Comparison Comparisons<T>::power_iteration(HostBatch<T>& a, const PowerAnswer<T>& found) {
  using W = Wider<T>;
  const View<const T> given = a.view();
  HostBatch<T> transposed(given.transposed());
  const PowerAnswer<T> eigens(Reference{}, a);
  const PowerAnswer<T> left(Reference{}, transposed);
  const auto residual = [&](std::int64_t k) {
    const View<const T> vector = found.vectors.view().slice(k, 1);
    return worse(
        eigenpair_residual(given.slice(k, 1), found.values.view().slice(k, 1), vector).ratio,
        orthogonality_loss(vector).ratio);
  };
  const auto disagreement = [&](std::int64_t k) {
    const Matrix<W> matrix = read_wider(given, k);
    const Vector<W> vector = read_wider(eigens.vectors.view(), k);
    const W value = eigens.values.view()(k);
    const Vector<W> apart =
        difference_but_for_phase<W>(read_wider(found.vectors.view(), k), vector);
    const auto error = std::max(std::abs(W(found.values.view()(k)) - value),
                                (matrix * apart - value * apart).norm() / 2);
    const auto firmness = std::abs(read_wider(left.vectors.view(), k).cwiseProduct(vector).sum());
    // Each of the two iterations stops as far from the pair as the tolerance lets it.
    const WiderReal<T> unit = 2 * std::sqrt(static_cast<double>(given.rows)) * epsilon<T>;
    return ratio(error * firmness, unit * (matrix.norm() + std::numeric_limits<Real<T>>::min()));
  };
  return compare(found.status.view(), eigens.status.view(), residual, disagreement);
}

/// An eigenvector is as firm as its eigenvalue is far from the others.
template <Scalar T>
Comparison Comparisons<T>::eigh(HostBatch<T>& a, Triangle triangle, const EighAnswer<T>& found) {
  using R = WiderReal<T>;
  const EighAnswer<T> eigens(Reference{}, a, triangle);
  const View<const T> given = a.view();
  const std::int64_t n = given.rows;
  const auto residual = [&](std::int64_t k) {
    const View<const T> vectors = found.vectors.view().slice(k, 1);
    return worse(
        eigh_residual(given.slice(k, 1), found.values.view().slice(k, 1), vectors, triangle).ratio,
        orthogonality_loss(vectors).ratio);
  };
  const auto disagreement = [&](std::int64_t k) {
    const Vector<R> values = read_wider(eigens.values.view(), k);
    const auto vectors = read_wider(found.vectors.view(), k);
    const auto expected = read_wider(eigens.vectors.view(), k);
    const auto of_pair = [&](std::int64_t j) {
      const R size = std::max(-values(0), values(n - 1)) + std::numeric_limits<Real<T>>::min();
      const R gap = std::min(j > 0 ? values(j) - values(j - 1) : size,
                             j < n - 1 ? values(j + 1) - values(j) : size);
      const R apart = difference_but_for_phase<Wider<T>>(vectors.col(j), expected.col(j)).norm();
      const R unit = static_cast<R>(n) * epsilon<T> * size;
      return worse(ratio(std::abs(found.values.view()(k, j) - values(j)), unit),
                   ratio(apart * gap, unit));
    };
    return worst_of(n, of_pair).ratio;
  };
  return compare(found.status.view(), eigens.status.view(), residual, disagreement);
}

/// By the theorem of Bauer and Fike, each value lies near one of Eigen's, which is as firm as its
/// row of V^-1 is short. The traces of A and its square show a value that stands in for another.
/// The vectors follow from the residual.
template <Scalar T>
Comparison Comparisons<T>::eig(HostBatch<T>& a, const EigAnswer<T>& found) {
  using R = WiderReal<T>;
  using C = std::complex<R>;
  using Result = std::complex<Real<T>>;
  const EigAnswer<T> eigens(Reference{}, a);
  const std::int64_t n = a.view().rows;
  const R rounding = static_cast<R>(n) * epsilon<T>;
  const auto matrix_of = [&](std::int64_t k) -> Matrix<C> {
    return read<T>(a.view(), k).template cast<C>();
  };
  const auto unit_of = [&](std::int64_t k) {
    return rounding * (matrix_of(k).norm() + std::numeric_limits<Real<T>>::min());
  };
  const auto residual = [&](std::int64_t k) {
    const Vector<C> values = read_wider<Result>(found.values.view(), k);
    const Matrix<C> vectors = read_wider<Result>(found.vectors.view(), k);
    const Matrix<C> errors = matrix_of(k) * vectors - vectors * values.asDiagonal();
    const R unit = unit_of(k);
    const auto of_pair = [&](std::int64_t j) {
      return worse(ratio(errors.col(j).norm(), unit),
                   ratio(std::abs(vectors.col(j).norm() - 1), rounding));
    };
    const Matrix<C> given = matrix_of(k);
    const C of_square = given.cwiseProduct(given.transpose()).sum() - values.array().square().sum();
    const double of_traces = worse(ratio(std::abs(given.trace() - values.sum()), unit),
                                   ratio(std::abs(of_square), unit * unit / rounding));
    return worse(worst_of(n, of_pair).ratio, of_traces);
  };
  const auto disagreement = [&](std::int64_t k) {
    const Vector<C> values = read_wider<Result>(eigens.values.view(), k);
    const Matrix<C> vectors = read_wider<Result>(eigens.vectors.view(), k);
    const Vector<R> conditions = vectors.inverse().rowwise().norm();
    if (!conditions.allFinite()) return 0.0;
    const R unit = unit_of(k);
    const auto of_value = [&](std::int64_t j) {
      const Vector<R> apart = (values.array() - C(found.values.view()(k, j))).abs();
      return ratio(apart.cwiseQuotient(conditions).template minCoeff<Eigen::PropagateNaN>(), unit);
    };
    return worst_of(n, of_value).ratio;
  };
  return compare(found.status.view(), eigens.status.view(), residual, disagreement);
}

/// A singular vector is as firm as its value is far from the others, and from zero. The left ones
/// follow from the right ones and the residual.
template <Scalar T>
Comparison Comparisons<T>::svd(HostBatch<T>& a, const SvdAnswer<T>& found) {
  using W = Wider<T>;
  using R = WiderReal<T>;
  const SvdAnswer<T> eigens(Reference{}, a);
  const View<const T> given = a.view();
  const auto unit_of = [&](std::int64_t k) {
    return static_cast<R>(std::max(given.rows, given.columns)) * epsilon<T> *
           (read_wider(given, k).norm() + std::numeric_limits<Real<T>>::min());
  };
  const auto residual = [&](std::int64_t k) {
    const Matrix<W> scaled =
        read_wider(found.u.view(), k) * Vector<R>(read_wider(found.values.view(), k)).asDiagonal();
    const R error = (read_wider(given, k) - scaled * read_wider(found.vh.view(), k)).norm();
    return worse(ratio(error, unit_of(k)),
                 worse(orthogonality_loss(found.u.view().slice(k, 1)).ratio,
                       orthogonality_loss(found.vh.view().slice(k, 1).transposed()).ratio));
  };
  const auto disagreement = [&](std::int64_t k) {
    const Vector<R> values = read_wider(eigens.values.view(), k);
    const auto vectors = read_wider(found.vh.view().transposed(), k);
    const auto expected = read_wider(eigens.vh.view().transposed(), k);
    const R unit = unit_of(k);
    const auto of_triplet = [&](std::int64_t j) {
      const R gap = std::min(values(j > 0 ? j - 1 : 0) - (j > 0 ? values(j) : 0),
                             values(j) - (j + 1 < values.size() ? values(j + 1) : 0));
      const R apart = difference_but_for_phase<W>(vectors.col(j), expected.col(j)).norm();
      return worse(ratio(std::abs(found.values.view()(k, j) - values(j)), unit),
                   ratio(apart * gap, unit));
    };
    return worst_of(values.size(), of_triplet).ratio;
  };
  return compare(found.status.view(), eigens.status.view(), residual, disagreement);
}

template struct Comparisons<COVEY_SCALAR>;

}  // namespace covey::detail
