// What must hold of any call of covey/solve.h: the right answer, or a status that it deserves.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <vector>

#include "covey/covey.h"
#include "tests/support/properties.h"
#include "tests/support/square_calls.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

Sizes inverse_or_one(const Sizes& sizes) {
  return sizes.unaryExpr([](Long size) { return size > 0 ? 1 / size : 1; });
}

/// The matrix that the call reads. A factor is returned as a lower triangle, or as it is applied.
template <class T>
Exact as_read(const SquareCall<T>& asked, Exact a) {
  if (!asked.is_hermitian() && !asked.is_given_factor()) return a;
  if (asked.triangle == Triangle::upper) a.adjointInPlace();
  a.template triangularView<Eigen::StrictlyUpper>().setZero();
  if (asked.is_hermitian()) {
    a.diagonal() = a.diagonal().real().template cast<std::complex<Long>>().eval();
    a.template triangularView<Eigen::StrictlyUpper>() = a.adjoint().eval();
  }
  if (asked.function == Square::solve_triangular &&
      (asked.triangle == Triangle::upper) != asked.adjoint)
    a.adjointInPlace();
  return a;
}

/// Once its rows have been scaled, in the better of the two orders.
Long condition_in_best_units(const Exact& a) {
  const auto with_even_rows = [](const Exact& m) {
    return Exact(inverse_or_one(m.cwiseAbs().rowwise().maxCoeff()).asDiagonal() * m);
  };
  const Sizes of_columns = inverse_or_one(a.cwiseAbs().colwise().maxCoeff().transpose());
  return std::min(least_condition(with_even_rows(a)),
                  least_condition(with_even_rows(a * of_columns.asDiagonal())));
}

/// Whether a Hermitian matrix, given a unit diagonal, has an eigenvalue below `bound`.
bool is_nearly_indefinite(const Exact& a, Long bound) {
  if (!(a.diagonal().real().array() > 0).all()) return true;
  return eigenvalues_below(a, Exact(a.diagonal().asDiagonal()), bound) > 0;
}

/// Each matrix but a general one is made to suit the call, unless it is to be bad.
template <class T>
Batch<T> matrices_for(Trial<T>& trial, const SquareCall<T>& asked) {
  Batch<T> a = trial.matrices(trial.rows, trial.rows);
  if (!asked.is_hermitian()) return a;
  for (std::int64_t b = 0; b < a.count(); ++b) {
    if (trial.tame[b] || trial.dice.one_in(3)) continue;
    const Exact given = exact(a, b);
    if (!given.allFinite()) continue;
    // A covariance, with the square roots of the rows' sizes for its gains.
    const Sizes gains =
        inverse_or_one(given.rowwise().norm()).cwiseSqrt() / std::sqrt(Long{2} * trial.rows);
    const Exact half = gains.asDiagonal() * given;
    const Exact covariance = half * half.adjoint();
    for (int j = 0; j < trial.rows; ++j) {
      for (int i = 0; i < trial.rows; ++i) a(b, i, j) = narrow<T>(Wide(covariance(i, j)));
    }
  }
  return a;
}

template <class T>
void judge_solution(Trial<T>& trial, const SquareCall<T>& asked, std::int64_t number,
                    const Exact& read, const Exact& b, const Solved<T>& found,
                    const Solved<T>& eigens) {
  const bool is_factored = asked.function == Square::cholesky_solve;
  const Exact a = is_factored ? Exact(read * read.adjoint()) : read;
  const auto excuses = [&](Status status) {
    if (status == Status::not_positive_definite) return is_nearly_indefinite(a, 256 * eps<T>);
    if (status == Status::rank_deficient) {
      return asked.is_given_factor() ? (read.diagonal().array() == Long{0}).any()
                                     : condition_in_best_units(a) * eps<T> > 0.001;
    }
    // An x of no accuracy may be of any size. Only a triangle is solved with at such a condition.
    if (asked.is_given_factor() &&
        (is_factored ? least_condition(read.adjoint()) : condition_in_best_units(read)) * eps<T> >
            0.001)
      return true;
    return eigens.status(number) != Status::ok ||
           exact(eigens.x, number).cwiseAbs().maxCoeff() > Limits<T>::max() * 1e-3;
  };
  trial.judge(number, found.status(number), read.allFinite() && b.allFinite(),
              all_nan(found.x.select({number})), excuses, [&] {
                const Exact x = exact(found.x, number);
                const Long size = is_factored ? read.squaredNorm() : a.norm();
                const Sizes sizes = size * (x.colwise().norm().transpose().array() + least<T>);
                return trial.ratio((a * x - b).colwise().norm().transpose(), sizes);
              });
}

template <class T>
void judge_factor(Trial<T>& trial, const SquareCall<T>& asked, std::int64_t number, const Exact& a,
                  const Solved<T>& found) {
  const auto excuses = [&](Status) { return is_nearly_indefinite(a, 4 * trial.rows * eps<T>); };
  trial.judge(number, found.status(number), a.allFinite(), all_nan(found.x.select({number})),
              excuses, [&] {
                Exact l = exact(found.x, number);
                if (asked.triangle == Triangle::upper) l.adjointInPlace();
                CHECK(l.isLowerTriangular(0));
                const Sizes gains = a.diagonal().real().cwiseSqrt();
                const Exact error = (l * l.adjoint() - a) * gains.cwiseInverse().asDiagonal();
                return trial.ratio(error.cwiseAbs().rowwise().maxCoeff(), gains);
              });
}

/// A relative error of eps in A changes the determinant by as much, times A's condition.
template <class T>
void judge_determinant(Trial<T>& trial, const SquareCall<T>& asked, std::int64_t number,
                       const Exact& a, const Solved<T>& found, const Solved<T>& eigens) {
  // Even a tame matrix has a determinant that may overflow.
  if (asked.function == Square::det) trial.tame[number] = false;
  const Long logarithm = eigens.residual_norms(number);
  const auto condition = [&] { return condition_in_best_units(a); };
  const auto excuses = [&](Status status) {
    return status == Status::overflow && asked.function == Square::det &&
           (logarithm > std::log(Limits<T>::max()) - 1 || condition() * eps<T> > 0.001);
  };
  trial.judge(
      number, found.status(number), a.allFinite(), all_nan(found.x.select({number})), excuses, [&] {
        if (condition() * eps<T> > 0.001) return 0.0;
        const std::complex<Long> sign = exact(eigens.x, number)(0);
        const std::complex<Long> value = exact(found.x, number)(0);
        const Long error =
            asked.function == Square::det
                ? std::abs(value - sign * std::exp(logarithm)) / (std::exp(logarithm) + least<T>)
                : std::abs(value - sign) + std::abs(found.residual_norms(number) - logarithm);
        return trial.ratio(Sizes::Constant(1, error),
                           Sizes::Constant(1, condition() + std::abs(logarithm)));
      });
}

void check_calls(const char* name, const std::vector<Square>& functions) {
  for_random_calls(name, [&]<class T>(Trial<T>& trial) {
    const int n = trial.columns = trial.rows;
    const Square function = functions.at(trial.dice.between(0, std::ssize(functions) - 1));
    const SquareCall<T> asked{.function = function,
                              .is_definite = function <= Square::inv && trial.dice.one_in(2),
                              .triangle = trial.dice.one_in(2) ? Triangle::lower : Triangle::upper,
                              .adjoint = trial.dice.one_in(2),
                              .layout = trial.dice.layout()};
    CAPTURE(asked);
    const Batch<T> a = matrices_for(trial, asked);
    const Batch<T> b = asked.has_b()
                           ? trial.matrices(n, trial.dice.one_in(2) ? 1 : trial.dice.between(2, 5))
                           : identity<T>(a.count(), n, n);
    const Solved<T> found = answer(target(), asked, a, b);
    const Solved<T> eigens =
        answer(reference, asked.is_determinant() ? SquareCall<T>{Square::slogdet} : asked, a, b);
    for (std::int64_t k = 0; k < a.count(); ++k) {
      const Exact read = as_read(asked, exact(a, k));
      if (asked.is_determinant()) {
        judge_determinant(trial, asked, k, read, found, eigens);
      } else if (function == Square::cholesky) {
        judge_factor(trial, asked, k, read, found);
      } else {
        judge_solution(trial, asked, k, read, exact(b, k), found, eigens);
      }
    }
  });
}

TEST_SUITE_BEGIN("contract");

TEST_CASE("properties: solve and inv") { check_calls("solve", {Square::solve, Square::inv}); }

TEST_CASE("properties: cholesky") { check_calls("cholesky", {Square::cholesky}); }

TEST_CASE("properties: solves with a triangle") {
  check_calls("triangles", {Square::cholesky_solve, Square::solve_triangular});
}

TEST_CASE("properties: determinants") { check_calls("det", {Square::det, Square::slogdet}); }

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
