// What is made from a = L diag(values) S^T, by the subgroup that has it in tiles: the
// pseudo-inverse, the polar factors and least-squares solutions.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/product.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/runtime/cuda/transfer.h"
#include "kernels/svd/gpu/report.h"
#include "kernels/svd/gpu/truncation.h"
#include "lib/operations/svd.h"

namespace covey::kernels {

/// The values descend, and are 2^shift times too large.
template <class T>
struct Decomposition {
  Tile<T> long_vectors;
  Tile<T> short_vectors;
  const Real<T>* values;
  int shift;
};

/// Calls `use(i, j, the sum of p(i, k) weight(k) q(j, k))` for all the rows of both, with
/// neighbouring threads on neighbouring i. A few j share each entry of p.
template <bool ConjugatesP = false, Group G, class T, class Weight, class Use>
COVEY_DEVICE void for_each_product(Subgroup<G> group, Tile<T> p, Tile<T> q, Weight weight,
                                   Use use) {
  constexpr int abreast = 4;
  COVEY_UNROLL_BY(1)
  for (int place = group.thread_rank(); place < p.rows * ceil_div(q.rows, abreast);
       place += group.size()) {
    const int i = place % p.rows;
    const int first = place / p.rows * abreast;
    T sums[abreast]{};
    COVEY_UNROLL_BY(2)
    for (int k = 0; k < p.columns; ++k) {
      const T own = (ConjugatesP ? conj(p(i, k)) : p(i, k)) * weight(k);
      unrolled<abreast>(
          0, [&](int c) { sums[c] = add_product(sums[c], own, q(min(first + c, q.rows - 1), k)); });
    }
    unrolled<abreast>(0, [&](int c) {
      if (first + c < q.rows) use(i, first + c, sums[c]);
    });
  }
}

template <class T>
struct ProductScratch {
  COVEY_HOST_DEVICE constexpr ProductScratch(Arena& arena, int capacity)
      : of_x(arena.take<T>(capacity)),
        of_fit(arena.take<T>(capacity)),
        weights(arena.take<Real<T>>(capacity)) {}

  T* of_x;  ///< The coefficients of one column of x, and of A x, along the singular vectors.
  T* of_fit;
  Real<T>* weights;
};

/// Each `store` begins after a barrier. A subgroup that is not `in_batch` only keeps in lockstep
/// with its warp.
template <Group G, class T>
struct Products {
  using R = Real<T>;

  Subgroup<G> group;
  const detail::SvdProblem<T>& problem;
  std::int64_t matrix;
  bool in_batch;
  Decomposition<T> f;
  ProductScratch<T> scratch;
  Evidence<R>& evidence;

  /// The pseudo-inverse, or the polar decomposition's U.
  COVEY_DEVICE void store_long_product() const {
    const bool inverts = problem.form == detail::SvdForm::pseudo_inverse;
    const Truncation<R> truncation = own_truncation();
    if (const int k = group.thread_rank(); k < count())
      scratch.weights[k] = inverts ? truncation.inverse(f.values[k]) : copysign(R{1}, f.values[k]);
    group.sync();  // The weights are written before other threads read them.
    for_each_product(
        group, f.long_vectors, f.short_vectors, [&](int k) { return scratch.weights[k]; },
        [&](int i, int j, T sum) {
          write(problem.long_result, i, j, inverts ? times_power_of_two(conj(sum), f.shift) : sum);
        });
  }

  COVEY_DEVICE void store_hermitian_factor() const {
    for_each_product<true>(
        group, f.short_vectors, f.short_vectors, [&](int k) { return f.values[k]; },
        [&](int i, int j, T sum) {
          const T entry = times_power_of_two(i == j ? T(real(sum)) : sum, -f.shift);
          if (i >= j) write(problem.short_result, i, j, entry);
          if (i > j) write(problem.short_result, j, i, conj(entry));
        });
  }

  /// Returns the rank.
  COVEY_DEVICE int store_solutions(ColumnRange columns) const {
    const ScaledTruncation<R> truncation = own_truncation();
    const int k = group.thread_rank();
    if (k < count()) scratch.weights[k] = truncation.inverse(f.values[k]);
    const int rank = group.reduce(k < count() && truncation.keeps(f.values[k]) ? 1 : 0, Plus{});
    COVEY_UNROLL_BY(1)
    for (std::int64_t j = columns.begin; j < columns.end; ++j) solve_column(j, truncation);
    return rank;
  }

 private:
  COVEY_DEVICE int count() const { return f.short_vectors.columns; }

  COVEY_DEVICE ScaledTruncation<R> own_truncation() const {
    return truncation_for(problem, in_batch ? matrix : 0, count() > 0 ? f.values[0] : 0, f.shift,
                          evidence);
  }

  COVEY_DEVICE void write(const View<T>& to, int i, std::int64_t j, T entry) const {
    evidence.largest_output = max(evidence.largest_output, magnitude(entry));
    if (in_batch) to(matrix, i, j) = entry;
  }

  /// With the caller's A = P diag(values) Q^T, x is conj(Q) diag(weights) P^H b.
  COVEY_DEVICE void solve_column(std::int64_t j, const ScaledTruncation<R>& truncation) const {
    const Tile<T> p = problem.is_transposed ? f.short_vectors : f.long_vectors;
    const Tile<T> q = problem.is_transposed ? f.long_vectors : f.short_vectors;
    const auto given = [&](int i) { return in_batch ? problem.b(matrix, i, j) : T{0}; };
    const auto own_rows = [&](int rows) {
      return RowRange{group.thread_rank(), group.size(), rows};
    };
    Magnitude peak = 0;
    own_rows(p.rows).for_each_row(0, [&](int i) { peak = max(peak, magnitude(given(i))); });
    peak = group.reduce(peak, Max{});
    evidence.largest_input = max(evidence.largest_input, peak);
    const Scaling<R> scaling(peak);
    const auto b = [&](int i) { return given(i) * scaling.factor(); };

    group.sync();  // The weights are written, and the last column's coefficients have been read.
    for_each_column(
        group, width_for_all(group, count()), p.rows, count(), [&](int k, RowRange range) {
          const T along =
              conj(dot_product(group, range, 0, [&](int i) { return conj(b(i)); }, p.column(k)));
          if (range.lane > 0 || range.end == 0) return;
          scratch.of_x[k] = along * scratch.weights[k];
          scratch.of_fit[k] = along * -truncation.fitted(f.values[k], scratch.weights[k]);
        });
    group.sync();  // The coefficients are whole before other threads read them.

    own_rows(q.rows).template for_each_row<1>(0, [&](int i) {
      T x = 0;
      for (int k = 0; k < count(); ++k) x = add_product(x, conj(q(i, k)), scratch.of_x[k]);
      write(problem.x, i, j, times_power_of_two(x, truncation.shift_of_x - scaling.shift()));
    });
    R norm2 = 0;
    own_rows(p.rows).template for_each_row<1>(0, [&](int i) {
      T rest = b(i);
      for (int k = 0; k < count(); ++k) rest = add_product(rest, p(i, k), scratch.of_fit[k]);
      norm2 = add_abs2(norm2, rest);
    });
    const R norm = std::sqrt(group.reduce(norm2, Plus{})) * scaling.inverse();
    evidence.largest_output = max(evidence.largest_output, magnitude(norm));
    if (in_batch && group.thread_rank() == 0) problem.residual_norms(matrix, j) = norm;
  }
};

}  // namespace covey::kernels
