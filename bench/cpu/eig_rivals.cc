// For the eigenproblem of any square matrix: Eigen's two solvers, and OpenBLAS's geev.
#include <complex>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "bench/cpu/loops.h"
#include "bench/rivals.h"

namespace covey::bench {
namespace {

using T = Scalar;
using C = std::complex<R>;

/// Past 16, sizes that are known when compiling gain these solvers nothing.
template <int Known>
void diagonalise(View<T> a, View<C> values, View<C> vectors, std::int64_t b) {
  constexpr int n = Known <= 16 ? Known : any;
  using Matrix = Eigen::Matrix<T, n, n>;
  using Solver =
      std::conditional_t<is_complex, Eigen::ComplexEigenSolver<Matrix>, Eigen::EigenSolver<Matrix>>;
  const Solver solver(map<n, n>(a, b), vectors.batch > 0);
  map<n, 1>(values, b) = solver.eigenvalues();
  if (vectors.batch > 0) map<n, n>(vectors, b) = solver.eigenvectors();
}

/// For a real matrix it is spared the work of unpacking the results into complex numbers.
template <class U>
Contender lapack(const Cell& cell, View<U> a, View<C> values, View<C> vectors) {
  const auto n = static_cast<int>(a.rows);
  const bool has_vectors = vectors.batch > 0;
  return lapack_loop(cell, a, [=](std::int64_t b, U* work, int size) {
    const auto geev =
        pick(LAPACKE_sgeev_work, LAPACKE_dgeev_work, LAPACKE_cgeev_work, LAPACKE_zgeev_work);
    auto* const w = reinterpret_cast<U*>(&values(b));
    auto* const v = has_vectors ? reinterpret_cast<U*>(&vectors(b)) : nullptr;
    const auto call = [&](auto... rest) {
      geev(by_columns, 'N', has_vectors ? 'V' : 'N', n, &a(b), n, w, rest...);
    };
    if constexpr (detail::is_complex<U>) {
      call(nullptr, n, v, n, work + n, size - n, reinterpret_cast<R*>(work));
    } else {
      call(w + n, nullptr, n, v, n, work, size);
    }
  });
}

}  // namespace

template <class U>
std::vector<Contender> EigRivals<U>::of(const Cell& cell, View<U> a, View<Result> values,
                                        View<Result> vectors) {
  return {lapack(cell, a, values, vectors), eigen_loop(cell, a, [=]<int N>(std::int64_t b) {
            diagonalise<N>(a, values, vectors, b);
          })};
}

template struct EigRivals<Scalar>;

}  // namespace covey::bench
