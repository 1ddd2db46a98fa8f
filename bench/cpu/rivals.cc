// For QR, least squares and eigenproblems.
#include "bench/rivals.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "bench/cpu/loops.h"

namespace covey::bench {

template <class T>
auto Rivals<T>::qr(const Cell& cell, View<T> a, View<T> tau) -> Contenders {
  const auto geqrf =
      pick(LAPACKE_sgeqrf_work, LAPACKE_dgeqrf_work, LAPACKE_cgeqrf_work, LAPACKE_zgeqrf_work);
  return {eigen_loop(cell, a,
                     [=]<int N>(std::int64_t b) {
                       const Eigen::HouseholderQR<Eigen::Matrix<T, N, N>> factors(map<N, N>(a, b));
                       map<N, N>(a, b) = factors.matrixQR();
                       map<N, 1>(tau, b) = factors.hCoeffs();
                     }),
          lapack_loop(cell, a, [=](std::int64_t b, T* work, int size) {
            geqrf(by_columns, a.rows, a.columns, &a(b), a.rows, &tau(b), work, size);
          })};
}

template <class T>
auto Rivals<T>::lstsq(const Cell& cell, View<T> a, View<T> b) -> Contenders {
  const auto gels =
      pick(LAPACKE_sgels_work, LAPACKE_dgels_work, LAPACKE_cgels_work, LAPACKE_zgels_work);
  const auto solve_one = [=]<int N>(std::int64_t k) {
    const Eigen::Matrix<T, N, 1> x = map<N, N>(a, k).householderQr().solve(map<N, 1>(b, k));
    std::ranges::copy(x, &b(k));
  };
  const auto solve_all = [=](std::int64_t k) {
    map<any, any>(b, k).topRows(a.columns) =
        map<any, any>(a, k).householderQr().solve(map<any, any>(b, k)).eval();
  };
  return {b.columns == 1 ? eigen_loop(cell, a, solve_one) : loop(cell, a.batch, solve_all),
          lapack_loop(
              cell, a,
              [=](std::int64_t k, T* work, int size) {
                gels(by_columns, 'N', a.rows, a.columns, b.columns, &a(k), a.rows, &b(k), a.rows,
                     work, size);
              },
              64 * b.columns)};
}

template <class T>
auto Rivals<T>::product(const Cell& cell, View<T> a, View<T> b, View<T> x) -> Contenders {
  Contender all = loop(cell, cell.threads, [=, parts = cell.threads](std::int64_t part) {
    const std::int64_t first = b.batch * part / parts;
    const std::int64_t count = (b.batch * (part + 1) / parts - first) * b.columns;
    using Dense = Eigen::Map<Eigen::Matrix<T, any, any>>;
    Dense(&x(first), x.rows, count).noalias() =
        Dense(a.data, x.rows, b.rows) * Dense(&b(first), b.rows, count);
  });
  all.matrices = b.batch;
  return {all};
}

template <class T>
auto Rivals<T>::gram_solve(const Cell& cell, View<T> a, View<T> /*tau*/, View<T> b) -> Contenders {
  return {loop(cell, a.batch, [=](std::int64_t k) {
    const auto factors = map<any, any>(a, k).householderQr();
    const auto r = factors.matrixQR().topRows(a.columns);
    r.template triangularView<Eigen::Upper>().adjoint().solveInPlace(map<any, any>(b, k));
    r.template triangularView<Eigen::Upper>().solveInPlace(map<any, any>(b, k));
  })};
}

template <class T>
auto Rivals<T>::apply_q(const Cell& cell, View<T> factors, View<T> tau, View<T> c) -> Contenders {
  return {loop(cell, c.batch, [=](std::int64_t b) {
    map<any, any>(c, b).applyOnTheLeft(
        Eigen::householderSequence(map<any, any>(factors, b), map<any, 1>(tau, b)));
  })};
}

template <class T>
auto Rivals<T>::power(const Cell& cell, View<T> a, View<T> x, View<T> /*y*/, int steps)
    -> Contenders {
  const auto gemv = pick(cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv);
  return {eigen_loop(cell, a,
                     [=]<int N>(std::int64_t b) {
                       Eigen::Matrix<T, N, 1> v = map<N, 1>(x, b);
                       Eigen::Matrix<T, N, 1> image(a.rows);
                       for (int step = 0; step < steps; ++step) {
                         image.noalias() = map<N, N>(a, b) * v;
                         v = image * (1 / image.norm());
                       }
                       map<N, 1>(x, b) = v;
                     }),
          lapack_loop(cell, a, [=](std::int64_t b, T* work, int /*size*/) {
            const Eigen::Map<Eigen::Matrix<T, any, 1>> image(work, a.rows);
            const std::array<T, 2> numbers{0, 1};
            const auto number = [&](int i) {
              if constexpr (is_complex)
                return &numbers.at(i);
              else
                return numbers.at(i);
            };
            for (int step = 0; step < steps; ++step) {
              gemv(CblasColMajor, CblasNoTrans, a.rows, a.rows, number(1), &a(b), a.rows, &x(b), 1,
                   number(0), work, 1);
              map<any, 1>(x, b) = image * (1 / image.norm());
            }
          })};
}

template <class T>
auto Rivals<T>::eigh(const Cell& cell, View<T> a, View<Real<T>> values, bool with_vectors)
    -> Contenders {
  const auto syev =
      pick(LAPACKE_ssyev_work, LAPACKE_dsyev_work, LAPACKE_cheev_work, LAPACKE_zheev_work);
  const auto syevd =
      pick(LAPACKE_ssyevd_work, LAPACKE_dsyevd_work, LAPACKE_cheevd_work, LAPACKE_zheevd_work);
  const auto n = static_cast<int>(a.rows);
  const auto call = [=](auto routine, std::int64_t b, auto... rest) {
    routine(by_columns, with_vectors ? 'V' : 'N', 'L', n, &a(b), n, &values(b), rest...);
  };
  const int count = 2 * n * n + 5 * n + 3;
  const int size = 2 * n * n + 64 * (n + 70);
  const auto lapack = [&](bool divides) {
    return loop(
        cell, a.batch,
        [=, work = std::vector<T>(size), reals = std::vector<R>(count),
         integers = std::vector<int>(count)](std::int64_t b) mutable {
          if constexpr (detail::is_complex<T>) {
            divides ? call(syevd, b, work.data(), size, reals.data(), count, integers.data(), count)
                    : call(syev, b, work.data(), size, reals.data());
          } else {
            divides ? call(syevd, b, work.data(), size, integers.data(), count)
                    : call(syev, b, work.data(), size);
          }
        },
        true);
  };
  return {eigen_loop(cell, a,
                     [=]<int N>(std::int64_t b) {
                       const Eigen::SelfAdjointEigenSolver<Eigen::Matrix<T, N, N>> solver(
                           map<N, N>(a, b),
                           with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
                       map<N, 1>(values, b) = solver.eigenvalues();
                       if (with_vectors) map<N, N>(a, b) = solver.eigenvectors();
                     }),
          lapack(false), lapack(true)};
}

template <class T>
auto Rivals<T>::generalized_eigh(const Cell& cell, View<T> a, View<T> b, View<Real<T>> values)
    -> Contenders {
  return {loop(cell, a.batch, [=](std::int64_t k) {
    const Eigen::GeneralizedSelfAdjointEigenSolver<Eigen::Matrix<T, any, any>> solver(
        map<any, any>(a, k), map<any, any>(b, k));
    map<any, 1>(values, k) = solver.eigenvalues();
    map<any, any>(a, k) = solver.eigenvectors();
  })};
}

template struct Rivals<Scalar>;

}  // namespace covey::bench
