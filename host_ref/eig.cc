// Eigen's Schur form, in a wider type. Eigen does not balance, and its own eigenvectors overflow
// for a defective matrix, so those two steps are here.
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "host_ref/backend.h"
#include "host_ref/eigen_views.h"
#include "host_ref/phase.h"
#include "host_ref/wider.h"
#include "lib/call/checkpoint.h"
#include "lib/operations/eig.h"

namespace covey::host_ref {
namespace {

using Eigen::Index;

/// a = D^-1 P^T A P D, which is upper triangular but for its rows and columns from `begin` to
/// `end`.
template <class W>
struct Balanced {
  using R = Real<W>;

  explicit Balanced(const Matrix<W>& given)
      : a(given), basis(Matrix<W>::Identity(a.rows(), a.rows())), end(a.rows()) {
    while (isolate_one()) continue;
    while (even_out()) detail::checkpoint();
    // A graded matrix keeps its small eigenvalues only with its large rows first.
    for (Index k = begin; k < end; ++k) {
      const Vector<R> sizes = coupled().rowwise().norm().tail(end - k);
      Index largest = 0;
      if (sizes.maxCoeff(&largest) > 4 * sizes(0)) permute(k, k + largest);
    }
  }

  auto coupled() { return a.block(begin, begin, end - begin, end - begin); }

  /// By a unitary matrix, within the coupled part.
  void change_basis(const Matrix<W>& q) {
    a.middleRows(begin, q.rows()) =
        Matrix<W>(q.adjoint()) * Matrix<W>(a.middleRows(begin, q.rows()));
    for (Matrix<W>* const m : {&a, &basis})
      m->middleCols(begin, q.rows()) = Matrix<W>(m->middleCols(begin, q.rows())) * q;
  }

  Matrix<W> a;
  Matrix<W> basis;  ///< P D.
  Index begin = 0;
  Index end;

 private:
  void permute(Index i, Index j) {
    a.row(i).swap(a.row(j));
    a.col(i).swap(a.col(j));
    basis.col(i).swap(basis.col(j));
  }

  bool isolate_one() {
    for (Index k = 0; k < end - begin; ++k) {
      const Index on_diagonal = coupled()(k, k) == W{0} ? 0 : 1;
      const bool row_is_bare = (coupled().row(k).array() != W{0}).count() == on_diagonal;
      if (!row_is_bare && (coupled().col(k).array() != W{0}).count() > on_diagonal) continue;
      const Index from = begin + k;
      permute(from, row_is_bare ? --end : begin++);
      return true;
    }
    return false;
  }

  bool even_out() {
    const R most_units = std::sqrt(std::sqrt(std::numeric_limits<R>::max()));
    bool has_changed = false;
    for (Index k = begin; k < end; ++k) {
      const R column = coupled().col(k - begin).norm();
      const R row = coupled().row(k - begin).norm();
      const R factor = std::exp2(std::round(std::log2(row / column) / 2));
      const R unit = basis.col(k).norm() * factor;
      if (!(column * factor + row / factor < R(0.95) * (column + row)) ||
          std::max(unit, 1 / unit) > most_units)
        continue;
      a.col(k) *= factor;
      a.row(k) /= factor;
      basis.col(k) *= factor;
      has_changed = true;
    }
    return has_changed;
  }
};

/// A = U T U^-1, with T upper triangular.
template <class C>
struct Triangular {
  Matrix<C> t;
  Matrix<C> u;

  /// Rotates a real 2 x 2 block, so that its upper eigenvalue comes first, and then the conjugate.
  void split_pair(Index k) {
    const C half_gap = (t(k, k) - t(k + 1, k + 1)) / C{2};
    const C offset(half_gap.real(),
                   std::sqrt(std::abs(half_gap * half_gap + t(k, k + 1) * t(k + 1, k))));
    const C upper = t(k + 1, k + 1).real() + offset;
    Eigen::JacobiRotation<C> rotation;
    rotation.makeGivens(offset, t(k + 1, k));
    t.applyOnTheLeft(k, k + 1, rotation.adjoint());
    t.applyOnTheRight(k, k + 1, rotation);
    u.applyOnTheRight(k, k + 1, rotation);
    t(k, k) = upper;
    t(k + 1, k + 1) = std::conj(upper);
  }

  Vector<C> eigenvector(Index j) const {
    using R = Real<C>;
    const R least_pivot = std::max(std::numeric_limits<R>::epsilon() * std::abs(t(j, j)),
                                   std::sqrt(std::numeric_limits<R>::min()));
    Vector<C> x = Vector<C>::Unit(j + 1, j);
    for (Index i = j; i > 0; --i) {
      x.head(i) += t.col(i).head(i) * x(i);
      const C pivot = t(j, j) - t(i - 1, i - 1);
      x(i - 1) /= std::abs(pivot) < least_pivot ? C{least_pivot} : pivot;
      if (const R size = std::abs(x(i - 1)); size > 1) x /= size;
    }
    return with_fixed_phase(unit<C>(u.leftCols(j + 1) * x), detail::no_phase_reference);
  }
};

/// Brings the coupled part to Schur form, and returns whether Eigen has converged.
template <class W>
bool reduce_to_schur(Balanced<W>& b) {
  using Schur = std::conditional_t<is_complex<W>, Eigen::ComplexSchur<Matrix<W>>,
                                   Eigen::RealSchur<Matrix<W>>>;
  if (b.begin == b.end) return true;
  Schur schur(b.end - b.begin);
  schur.setMaxIterations(30 * std::max<Index>(b.a.rows(), 100));
  schur.compute(b.coupled());
  // Eigen's shifts stall on some symmetries between two conjugate pairs. Another basis breaks
  // those.
  for (int attempt = 1; attempt < 4 && schur.info() != Eigen::Success; ++attempt) {
    const Index count = b.end - b.begin;
    const auto entry = [&](Index i) { return W(std::sin(static_cast<double>((i + 1) * attempt))); };
    const Vector<W> v = Vector<W>::NullaryExpr(count, entry).normalized();
    b.change_basis(Matrix<W>::Identity(count, count) - W{2} * v * v.adjoint());
    schur.compute(b.coupled());
  }
  if (schur.info() != Eigen::Success) return false;
  b.change_basis(schur.matrixU());
  b.coupled() = schur.matrixT();
  return true;
}

template <class W, class C = std::complex<Real<W>>>
std::optional<Triangular<C>> triangular_form(const Matrix<W>& given) {
  Balanced<W> b(given);
  if (!reduce_to_schur(b)) return std::nullopt;
  Triangular<C> form{b.a.template cast<C>(), b.basis.template cast<C>()};
  for (Index k = b.begin; k + 1 < b.end; ++k) {
    if (!is_complex<W> && b.a(k + 1, k) != W{0}) form.split_pair(k);
  }
  return form;
}

template <class T>
Status diagonalise(const detail::EigProblem<T>& problem, std::int64_t matrix) {
  using C = std::complex<WiderReal<T>>;
  using Result = std::complex<Real<T>>;
  const Matrix<Wider<T>> a = read_wider(problem.a, matrix);
  if (!a.allFinite()) return Status::non_finite;
  const auto form = triangular_form(a);
  if (!form) return Status::not_converged;
  const Vector<C> values = form->t.diagonal();
  if (!rounded<Result>(values).allFinite()) return Status::overflow;
  std::vector<Index> order(a.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index j) { return std::abs(values(j)); });
  write(problem.eigenvalues, matrix, rounded<Result>(Vector<C>(values(order))));
  if (!problem.has_vectors()) return Status::ok;

  Matrix<C> vectors(a.rows(), a.rows());
  for (Index j = 0; j < a.rows(); ++j) {
    detail::checkpoint();
    const bool ends_pair = !is_complex<T> && values(j).imag() < 0;
    vectors.col(j) = ends_pair ? Vector<C>(vectors.col(j - 1).conjugate()) : form->eigenvector(j);
    if (!is_complex<T> && values(j).imag() == 0)
      vectors.col(j) = vectors.col(j).real().normalized().template cast<C>();
  }
  write(problem.eigenvectors, matrix,
        rounded<Result>(Matrix<C>(vectors(Eigen::placeholders::all, order))));
  return Status::ok;
}

}  // namespace
}  // namespace covey::host_ref

namespace covey::detail {

template <class T>
static Status solve(Reference /*executor*/, const EigProblem<T>& problem, std::int64_t matrix) {
  const Status status = host_ref::diagonalise(problem, matrix);
  if (status == Status::ok) return status;
  for (const auto& result : {problem.eigenvalues, problem.eigenvectors})
    host_ref::fill(result, matrix, host_ref::not_a_number<std::complex<Real<T>>>());
  return status;
}

}  // namespace covey::detail

COVEY_REFERENCE_BACKEND(EigProblem);
