// Householder QR, as in LAPACK's geqrf: scale the columns, triangularise, scale R back, and give
// the status. This is for a tile, and `register_driver.h` for fragments.
#pragma once

#include <cstdint>

#include "covey/status.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/qr_in_memory.h"
#include "kernels/qr/gpu/pivoting.h"
#include "kernels/runtime/cuda/transfer.h"
#include "lib/operations/qr.h"

namespace covey::kernels {

/// Returns R to the caller's scale, and the largest magnitude that this thread saw in it.
template <Group G, class T>
COVEY_DEVICE Magnitude unscale_r(G group, int width, Tile<T> a, const Scaling<Real<T>>* scalings) {
  Magnitude largest = 0;
  for_each_column(group, width, a.rows, a.columns, [&](int j, RowRange range) {
    range.end = min(range.end, j + 1);
    const Real<T> factor = scalings[j].inverse();
    range.set_rows(0, a.column(j), [&](int i) {
      const T entry = a(i, j) * factor;
      largest = max(largest, magnitude(entry));
      return entry;
    });
  });
  return largest;
}

/// Overwrites `a` and `tau` with LAPACK's format. `scalings` is scratch, one per column, and
/// `buffer` may be empty. The caller has a barrier before, and needs one after.
template <Group G, class T>
COVEY_DEVICE Status householder_qr(G group, int width, Tile<T> a, T* tau,
                                   Scaling<Real<T>>* scalings, Pivots<Real<T>> pivots,
                                   Tile<T> buffer) {
  Evidence<Real<T>> evidence{.largest_input = scale_columns(group, width, a, scalings)};
  if (pivots.order != nullptr) {
    triangularise_with_pivoting(group, width, a, tau, scalings, pivots);
  } else {
    triangularise(group, width, a, tau, buffer);
  }
  group.sync();  // The last reflector has been applied before other teams unscale those columns.
  evidence.largest_output = unscale_r(group, width, a, scalings);

  const Status status = evidence.status(group, group.size());
  if (status != Status::ok) {
    assign(group, width, a, [](int, int) { return not_a_number<T>(); });
    for (int k = group.thread_rank(); k < min(a.rows, a.columns); k += group.size())
      tau[k] = not_a_number<T>();
  }
  return status;
}

/// Stores tiles that are in LAPACK's format: whole, or with zeros in place of the reflectors.
template <Group G, class T, int Matrices, int Abreast>
COVEY_DEVICE void store_r(G group, Tiles<T, Matrices, Abreast> factors, View<T> r,
                          const detail::QrProblem<T>& problem) {
  // x - x is 0, except in a flagged matrix, where it is NaN as it should be.
  const auto zero = [](T x) { return x - x; };  // NOLINT(misc-redundant-expression)
  if (problem.keeps_reflectors) {
    store(group, factors, r);
  } else if (problem.positive_diagonal) {
    for_each_entry(group, r, factors, [&](T& global, const T& local, int i, int j) {
      global = i <= j ? local * sign_of((&local)[(i - j) * factors.leading]) : zero(local);
    });
  } else {
    for_each_entry(group, r, factors, [&](T& global, const T& local, int i, int j) {
      global = i <= j ? local : zero(local);
    });
  }
}

/// Stores the status of a matrix whose results have left in parts, and NaN over those if it is
/// flagged. The caller has a barrier before.
template <Group G, class T>
COVEY_DEVICE void report(G group, const detail::QrProblem<T>& problem, std::int64_t matrix,
                         Status status) {
  if (group.thread_rank() == 0) problem.status(matrix) = status;
  if (status == Status::ok) return;
  fill(group, problem.r.slice(matrix, 1), not_a_number<T>());
  fill(group, problem.q.slice(matrix, 1), not_a_number<T>());
  fill(group, problem.tau.slice(matrix, 1), not_a_number<T>());
}

}  // namespace covey::kernels
