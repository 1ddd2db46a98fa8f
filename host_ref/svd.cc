// The SVD by Eigen's divide and conquer, in the wider type, and the textbook's formulas on top.
#include <Eigen/Core>
#include <Eigen/LU>
#include <Eigen/SVD>
#include <cmath>
#include <cstdint>
#include <optional>

#include "host_ref/backend.h"
#include "host_ref/eigen_views.h"
#include "host_ref/phase.h"
#include "host_ref/wider.h"
#include "lib/call/checkpoint.h"
#include "lib/operations/svd.h"

namespace covey::host_ref {
namespace {

using detail::SvdForm;

/// Of the caller's own matrix, which may be wide.
template <class W>
struct Factors {
  Matrix<W> u;
  Vector<Real<W>> s;
  Matrix<W> v;
};

/// Eigen's divide and conquer can report success with vectors that are not orthonormal, as for a
/// complex matrix of ones. Jacobi's method, which is far slower, then takes its place.
template <class W>
std::optional<Factors<W>> square_factors(const Matrix<W>& a) {
  constexpr int options =
      Eigen::ComputeFullU | Eigen::ComputeFullV | int{Eigen::DisableQRDecomposition};
  const auto is_unitary = [](const Matrix<W>& q) {
    const Matrix<W> gram = Matrix<W>(q.adjoint()) * q;
    return (gram - Matrix<W>::Identity(q.cols(), q.cols())).norm() <=
           30 * static_cast<Real<W>>(q.cols()) * Eigen::NumTraits<W>::epsilon();
  };
  const Eigen::BDCSVD<Matrix<W>, options> quick(a);
  if (quick.info() == Eigen::Success && is_unitary(quick.matrixU()) && is_unitary(quick.matrixV()))
    return Factors<W>{quick.matrixU(), quick.singularValues(), quick.matrixV()};
  detail::checkpoint();
  const Eigen::JacobiSVD<Matrix<W>, options> sure(a);
  if (sure.info() != Eigen::Success) return std::nullopt;
  return Factors<W>{sure.matrixU(), sure.singularValues(), sure.matrixV()};
}

/// Eigen's takes no empty matrix.
template <class W>
std::optional<Factors<W>> factors_of(const Matrix<W>& a, bool is_full) {
  const Eigen::Index k = std::min(a.rows(), a.cols());
  const auto identity = [&](Eigen::Index rows) {
    return Matrix<W>::Identity(rows, is_full ? rows : k);
  };
  if (k == 0) return Factors<W>{identity(a.rows()), {}, identity(a.cols())};
  const bool is_wide = a.rows() < a.cols();
  const Eigen::HouseholderQR<Matrix<W>> qr(is_wide ? Matrix<W>(a.adjoint()) : a);
  detail::checkpoint();
  const auto of_r =
      square_factors<W>(qr.matrixQR().topRows(k).template triangularView<Eigen::Upper>());
  if (!of_r) return std::nullopt;
  detail::checkpoint();
  Matrix<W> tall = identity(qr.rows());
  tall.topLeftCorner(k, k) = of_r->u;
  tall.applyOnTheLeft(qr.householderQ());
  if (is_wide) return Factors<W>{of_r->v, of_r->s, tall};
  return Factors<W>{tall, of_r->s, of_r->v};
}

/// Returns whether it is in T's range.
template <class T, class Wide>
bool store(View<T> to, std::int64_t matrix, const Wide& result) {
  const Matrix<T> narrow = rounded<T>(result);
  write(to, matrix, narrow);
  return narrow.allFinite();
}

template <class T>
bool store_factors(const detail::SvdProblem<T>& problem, std::int64_t matrix, Factors<Wider<T>> f) {
  using W = Wider<T>;
  if (!store(problem.values, matrix, f.s.head(problem.values.rows))) return false;
  if (problem.form == SvdForm::values) return true;
  for (Eigen::Index k = 0; k < f.v.cols(); ++k) {
    const Vector<W> turned = with_fixed_phase<W>(f.v.col(k), detail::no_phase_reference);
    if (k < f.s.size()) f.u.col(k) *= f.v.col(k).dot(turned);
    f.v.col(k) = turned;
  }
  const View<T> u = problem.is_transposed ? problem.short_result : problem.long_result;
  const View<T> v = problem.is_transposed ? problem.long_result : problem.short_result;
  return store(u, matrix, f.u.leftCols(u.columns)) &&
         store(v, matrix, Matrix<W>(f.v.leftCols(v.columns).conjugate()));
}

template <class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): a real type's rotation changes the factors.
bool store_polar(const detail::SvdProblem<T>& problem, std::int64_t matrix, Factors<Wider<T>> f) {
  using M = Matrix<Wider<T>>;
  if constexpr (!detail::is_complex<T>) {
    if (problem.wants_rotation && f.s.size() > 0 && f.u.determinant() * f.v.determinant() < 0) {
      f.u.rightCols(1) *= -1;
      f.s.tail(1) *= -1;
    }
  }
  const M adjoint = f.v.adjoint();
  const M half = M(f.v * (f.s / 2).asDiagonal()) * adjoint;
  return store(problem.long_result, matrix, M(f.u * adjoint)) &&
         store(problem.short_result, matrix, M(half + half.adjoint()));
}

/// The matrix that takes b to x.
template <class W>
Matrix<W> inverse_of(const Factors<W>& f, Eigen::Index rank, Real<W> ridge) {
  Vector<Real<W>> weights = Vector<Real<W>>::Zero(f.s.size());
  for (Eigen::Index k = 0; k < rank; ++k) weights(k) = f.s(k) / (f.s(k) * f.s(k) + ridge);
  return Matrix<W>(f.v * weights.asDiagonal()) * Matrix<W>(f.u.adjoint());
}

template <class T>
Status store_solutions(const detail::SvdProblem<T>& problem, std::int64_t matrix,
                       const Matrix<Wider<T>>& a, const Matrix<Wider<T>>& inverse) {
  using W = Wider<T>;
  bool overflows = false;
  for (std::int64_t j = 0; j < problem.b.columns; ++j) {
    detail::checkpoint();
    const auto entry = [&](Eigen::Index i) { return W(problem.b(matrix, i, j)); };
    const Vector<W> b = Vector<W>::NullaryExpr(problem.b.rows, entry);
    if (!b.allFinite()) return Status::non_finite;
    const Vector<W> wide = inverse * b;
    const Vector<T> x = rounded<T>(wide);
    const auto norm = static_cast<Real<T>>((a * wide - b).norm());
    for (Eigen::Index i = 0; i < x.size(); ++i) problem.x(matrix, i, j) = x(i);
    problem.residual_norms(matrix, j) = norm;
    overflows = overflows || !x.allFinite() || !std::isfinite(norm);
  }
  return overflows ? Status::overflow : Status::ok;
}

template <class T>
Status decompose(const detail::SvdProblem<T>& problem, std::int64_t matrix) {
  using W = Wider<T>;
  using R = WiderReal<T>;
  const Matrix<W> a =
      read_wider(problem.is_transposed ? problem.a.transposed() : problem.a, matrix);
  const R ridge = problem.ridges.rows > 0 ? R{problem.ridges(matrix)}
                                          : R{problem.ridge_root} * problem.ridge_root;
  const R rcond = problem.rconds.rows > 0 ? problem.rconds(matrix) : problem.rcond;
  if (!a.allFinite() || !std::isfinite(ridge + rcond) || ridge < 0 || rcond < 0)
    return Status::non_finite;
  const auto f = factors_of(a, problem.is_completed());
  if (!f) return Status::not_converged;

  const auto unless_too_large = [](bool fits) { return fits ? Status::ok : Status::overflow; };
  if (problem.form <= SvdForm::factors) return unless_too_large(store_factors(problem, matrix, *f));
  if (problem.form == SvdForm::polar) return unless_too_large(store_polar(problem, matrix, *f));
  const Eigen::Index rank = f->s.size() == 0 ? 0 : (f->s.array() > rcond * f->s(0)).count();
  const Matrix<W> inverse = inverse_of(*f, rank, ridge);
  if (problem.form == SvdForm::pseudo_inverse) {
    const View<T> to = problem.long_result;
    return unless_too_large(store(problem.is_transposed ? to : to.transposed(), matrix, inverse));
  }
  problem.ranks(matrix) = static_cast<std::int32_t>(rank);
  return store_solutions(problem, matrix, a, inverse);
}

}  // namespace
}  // namespace covey::host_ref

namespace covey::detail {

template <class T>
static Status solve(Reference /*executor*/, const SvdProblem<T>& problem, std::int64_t matrix) {
  const Status status = host_ref::decompose(problem, matrix);
  if (status == Status::ok) return status;
  for (const View<T>& result : {problem.long_result, problem.short_result, problem.x})
    host_ref::fill(result, matrix, host_ref::not_a_number<T>());
  for (const View<Real<T>>& result : {problem.values, problem.residual_norms})
    host_ref::fill(result, matrix, host_ref::not_a_number<Real<T>>());
  host_ref::fill(problem.ranks, matrix, 0);
  return status;
}

}  // namespace covey::detail

COVEY_REFERENCE_BACKEND(SvdProblem);
