// A loop over Eigen, at a compile-time size where the shape is the standard table's, and a loop
// over OpenBLAS. Their users are compiled for each scalar type, and for the machine that builds
// them.
#pragma once

#include <complex>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <cblas.h>
#include <lapacke.h>

#include <Eigen/Dense>
#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "bench/rivals.h"

namespace covey::bench {

using Scalar = COVEY_SCALAR;
using R = Real<Scalar>;
constexpr bool is_complex = detail::is_complex<Scalar>;
constexpr int by_columns = LAPACK_COL_MAJOR;

template <int Rows, int Columns, class T>
auto map(View<T> view, std::int64_t matrix) {
  return Eigen::Map<Eigen::Matrix<T, Rows, Columns>>(&view(matrix), view.rows, view.columns);
}

/// Of LAPACK's four precisions, in its order.
template <class... Functions>
static auto pick(Functions... functions) {
  return std::get<(is_complex ? 2 : 0) + (sizeof(R) == sizeof(double) ? 1 : 0)>(
      std::tuple(functions...));
}

/// Calls `solve(matrix)`. Each thread has its own copy, and so its own scratch.
template <class Solve>
Contender loop(const Cell& cell, std::int64_t batch, const Solve& solve, bool is_lapack = false) {
  openblas_set_num_threads(1);
  const auto run = [batch, copies = std::vector(cell.threads, solve)]() mutable {
    const auto threads = static_cast<int>(copies.size());
#pragma omp parallel for num_threads(threads) if (threads > 1)
    for (int thread = 0; thread < threads; ++thread) {
      for (std::int64_t b = batch * thread / threads; b < batch * (thread + 1) / threads; ++b)
        copies[thread](b);
    }
  };
  return {batch, run, is_lapack};
}

/// `loop` over `solve.operator()<N>(matrix)`.
template <class Solve>
static Contender eigen_loop(const Cell& cell, View<Scalar> a, Solve solve) {
  Contender chosen =
      loop(cell, a.batch, [=](std::int64_t b) { solve.template operator()<Eigen::Dynamic>(b); });
  [&]<int... N>(std::integer_sequence<int, N...>) {
    ((a.rows == N && a.columns == N
          ? void(chosen =
                     loop(cell, a.batch, [=](std::int64_t b) { solve.template operator()<N>(b); }))
          : void()),
     ...);
  }(std::integer_sequence<int, COVEY_ORDERS>{});
  return chosen;
}

/// `loop` over `solve(matrix, work, size of work)`, with more than any routine here asks for.
template <class Solve>
static Contender lapack_loop(const Cell& cell, View<Scalar> a, Solve solve, std::int64_t more = 0) {
  const auto size =
      static_cast<int>(more + 64 * (a.rows + a.columns + 70) + 2 * a.columns * a.columns);
  return loop(
      cell, a.batch,
      [=, work = std::vector<Scalar>(size)](std::int64_t b) mutable {
        solve(b, work.data(), size);
      },
      true);
}

constexpr int any = Eigen::Dynamic;

}  // namespace covey::bench
