// For the SVD: Eigen's Jacobi method and its divide and conquer, and OpenBLAS's gesdd.
#include <cstdint>
#include <vector>

#include "bench/cpu/loops.h"
#include "bench/rivals.h"

namespace covey::bench {
namespace {

using detail::SvdForm;
using T = Scalar;

struct Results {
  SvdForm form;
  View<T> u;
  View<R> values;
  View<T> v;

  /// `u` takes the pseudo-inverse's adjoint, or the polar decomposition's U, and `v` its H.
  template <int N>
  void store(std::int64_t b, const auto& left, const auto& s, const auto& right) const {
    if (form == SvdForm::pseudo_inverse) {
      map<N, N>(u, b) = left * s.cwiseInverse().asDiagonal() * right.adjoint();
    } else if (form == SvdForm::polar) {
      map<N, N>(u, b) = left * right.adjoint();
      map<N, N>(v, b) = right * s.asDiagonal() * right.adjoint();
    } else {
      map<N, N>(u, b) = left;
      map<N, N>(v, b) = right;
      map<N, 1>(values, b) = s;
    }
  }
};

/// Past 16, sizes that are known when compiling gain Eigen's SVDs nothing.
template <template <class, int> class Method, int Known>
void decompose(View<T> a, const Results& to, std::int64_t b) {
  constexpr int n = Known <= 16 ? Known : any;
  using Matrix = Eigen::Matrix<T, n, n>;
  if (to.form == SvdForm::values) {
    map<n, 1>(to.values, b) = Method<Matrix, 0>(map<n, n>(a, b)).singularValues();
    return;
  }
  const Method<Matrix, Eigen::ComputeThinU | Eigen::ComputeThinV> svd(map<n, n>(a, b));
  to.store<n>(b, svd.matrixU(), svd.singularValues(), svd.matrixV());
}

Contender lapack(const Cell& cell, View<T> a, const Results& to) {
  using Matrix = Eigen::Matrix<T, any, any>;
  const auto gesdd =
      pick(LAPACKE_sgesdd_work, LAPACKE_dgesdd_work, LAPACKE_cgesdd_work, LAPACKE_zgesdd_work);
  const auto m = static_cast<int>(a.rows);
  const auto n = static_cast<int>(a.columns);
  const int size = 5 * n * n + 2 * m * n + 64 * (m + n + 70);
  const auto solve = [=, work = std::vector<T>(size), reals = std::vector<R>(size),
                      integers = std::vector<int>(8 * n)](std::int64_t b) mutable {
    const auto call = [&](auto routine, auto... rest) {
      routine(by_columns, to.form == SvdForm::values ? 'N' : 'S', m, n, &a(b), m, &to.values(b),
              &to.u(b), m, &to.v(b), n, work.data(), size, rest..., integers.data());
    };
    [&](auto routine) {
      if constexpr (requires { routine(0, 'N', 0, 0, {}, 0, {}, {}, 0, {}, 0, {}, 0, {}); }) {
        call(routine);
      } else {
        call(routine, reals.data());
      }
    }(gesdd);
    if (to.form > SvdForm::factors) {
      to.store<any>(b, Matrix(map<any, any>(to.u, b)), map<any, 1>(to.values, b),
                    Matrix(map<any, any>(to.v, b).adjoint()));
    }
  };
  return loop(cell, a.batch, solve, /*is_lapack=*/true);
}

}  // namespace

template <class U>
std::vector<Contender> SvdRivals<U>::of(const Cell& cell, SvdForm form, View<U> a, View<U> u,
                                        View<Real<U>> values, View<U> v) {
  const Results to{form, u, values, v};
  std::vector<Contender> all{lapack(cell, a, to)};
  // Below 16 columns, divide and conquer hands over to Jacobi's method.
  if (a.columns <= 32) {
    all.push_back(eigen_loop(
        cell, a, [=]<int N>(std::int64_t b) { decompose<Eigen::JacobiSVD, N>(a, to, b); }));
  }
  if (a.columns >= 16)
    all.push_back(
        loop(cell, a.batch, [=](std::int64_t b) { decompose<Eigen::BDCSVD, any>(a, to, b); }));
  return all;
}

template struct SvdRivals<Scalar>;

}  // namespace covey::bench
