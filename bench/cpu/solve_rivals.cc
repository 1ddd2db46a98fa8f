// For square systems: Eigen's LU with partial pivoting and its Cholesky, and OpenBLAS's.
#include <cstdint>
#include <vector>

#include "bench/cpu/loops.h"
#include "bench/rivals.h"

namespace covey::bench {
namespace {

using detail::SolveForm;
using T = Scalar;

/// `solve(its matrix of a, of b, of x)`. One right-hand side is a vector when compiling.
template <class Solve>
Contender eigen_solves(const Cell& cell, View<T> a, View<T> b, View<T> x, Solve solve) {
  if (b.columns > 1) {
    return loop(cell, a.batch, [=](std::int64_t k) {
      solve(map<any, any>(a, k), map<any, any>(b, k), map<any, any>(x, k));
    });
  }
  return eigen_loop(cell, a, [=]<int N>(std::int64_t k) {
    solve(map<N, N>(a, k), map<N, 1>(b, k), map<N, 1>(x, k));
  });
}

Contender eigen(const Cell& cell, SolveForm form, View<T> a, View<T> b, View<T> x) {
  const auto at_any_size = [&](auto solve) {
    return loop(cell, a.batch, [=](std::int64_t k) { solve(map<any, any>(a, k), k); });
  };
  const bool inverts = b.columns == 0;
  switch (form) {
    case SolveForm::general:
      if (inverts) {
        return eigen_loop(
            cell, a, [=]<int N>(std::int64_t k) { map<N, N>(x, k) = map<N, N>(a, k).inverse(); });
      }
      return eigen_solves(cell, a, b, x, [](const auto& m, const auto& given, auto found) {
        found = m.partialPivLu().solve(given);
      });
    case SolveForm::determinant:
      return eigen_loop(cell, a,
                        [=]<int N>(std::int64_t k) { x(k) = map<N, N>(a, k).determinant(); });
    case SolveForm::cholesky:
      return eigen_loop(cell, a, [=]<int N>(std::int64_t k) {
        map<N, N>(x, k) = map<N, N>(a, k).llt().matrixL();
      });
    case SolveForm::positive_definite:
      if (inverts) {
        return at_any_size([=](const auto& m, std::int64_t k) {
          map<any, any>(x, k) = m.llt().solve(Eigen::Matrix<T, any, any>::Identity(a.rows, a.rows));
        });
      }
      return eigen_solves(cell, a, b, x, [](const auto& m, const auto& given, auto found) {
        found = m.llt().solve(given);
      });
    default:
      return eigen_solves(cell, a, b, x, [form](const auto& m, const auto& given, auto found) {
        found = m.template triangularView<Eigen::Lower>().solve(given);
        if (form == SolveForm::factored)
          m.adjoint().template triangularView<Eigen::Upper>().solveInPlace(found);
      });
  }
}

/// An inverse is solved for from the identity, as NumPy's is.
Contender lapack(const Cell& cell, SolveForm form, View<T> a, View<T> b, View<T> x) {
  const auto getrf =
      pick(LAPACKE_sgetrf_work, LAPACKE_dgetrf_work, LAPACKE_cgetrf_work, LAPACKE_zgetrf_work);
  const auto getrs =
      pick(LAPACKE_sgetrs_work, LAPACKE_dgetrs_work, LAPACKE_cgetrs_work, LAPACKE_zgetrs_work);
  const auto potrf =
      pick(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work, LAPACKE_zpotrf_work);
  const auto potrs =
      pick(LAPACKE_spotrs_work, LAPACKE_dpotrs_work, LAPACKE_cpotrs_work, LAPACKE_zpotrs_work);
  const auto trtrs =
      pick(LAPACKE_strtrs_work, LAPACKE_dtrtrs_work, LAPACKE_ctrtrs_work, LAPACKE_ztrtrs_work);
  const auto n = static_cast<int>(a.rows);
  const auto solve = [=, pivots = std::vector<int>(n)](std::int64_t k) mutable {
    if (form <= SolveForm::determinant) getrf(by_columns, n, n, &a(k), n, pivots.data());
    if (form == SolveForm::cholesky || form == SolveForm::positive_definite)
      potrf(by_columns, 'L', n, &a(k), n);
    if (form == SolveForm::determinant || form == SolveForm::cholesky) return;
    if (b.columns == 0) map<any, any>(x, k).setIdentity();
    T* const sides = b.columns == 0 ? &x(k) : &b(k);
    const auto count = static_cast<int>(x.columns);
    if (form == SolveForm::general) {
      getrs(by_columns, 'N', n, count, &a(k), n, pivots.data(), sides, n);
    } else if (form == SolveForm::triangle) {
      trtrs(by_columns, 'L', 'N', 'N', n, count, &a(k), n, sides, n);
    } else {
      potrs(by_columns, 'L', n, count, &a(k), n, sides, n);
    }
  };
  return loop(cell, a.batch, solve, /*is_lapack=*/true);
}

}  // namespace

template <class U>
std::vector<Contender> SolveRivals<U>::of(const Cell& cell, SolveForm form, View<U> a, View<U> b,
                                          View<U> x) {
  return {eigen(cell, form, a, b, x), lapack(cell, form, a, b, x)};
}

template struct SolveRivals<Scalar>;

}  // namespace covey::bench
