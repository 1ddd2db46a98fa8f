// The SVD, as in LAPACK's gesdd: reduce to bidiagonal form, solve that, and transform the vectors
// back. It is written once over a "reduction", which is a tier's way to take the first and the last
// of those steps. Every thread of the subgroup makes each call:
//
//   scale()              scales the matrix, and returns the magnitude that it had
//   bidiagonal()         the room for the Bidiagonal
//   bidiagonalise()      fills that, keeps the reflectors, and returns the product of their
//                        determinants, if they are real, to the first thread
//   real_vectors(k)      room for k pairs of the bidiagonal matrix's vectors
//   long_vectors(k, j)   returns a tile of L's first k columns or, if j > 0, of a few from j on.
//                        The first k come last, and may overwrite the reflectors
//   short_vectors(k)     returns a tile of S's first k columns, after that
#pragma once

#include <cstdint>

#include "kernels/svd/gpu/divide_and_conquer.h"
#include "kernels/svd/gpu/phases.h"
#include "kernels/svd/gpu/products.h"
#include "kernels/svd/gpu/report.h"

namespace covey::kernels {

/// Returns L's first `count` columns, and on the way stores any that complete it.
template <Group G, class T, class Reduction>
COVEY_DEVICE Tile<T> find_long_vectors(Subgroup<G> group, Reduction& reduction,
                                       const detail::SvdProblem<T>& problem, const View<T>& to,
                                       int count) {
  // One loop serves both, so that the code for the reflectors stands once.
  COVEY_UNROLL_BY(1)
  for (int first = count;;) {
    const bool completes = first < problem.long_result.columns;
    const Tile<T> vectors = reduction.long_vectors(count, completes ? first : 0);
    if (!completes) return vectors;
    group.sync();  // The vectors are whole before teams take one each.
    if (problem.is_transposed) {
      fix_phases(group, vectors, Tile<T>{vectors.data, 0, vectors.columns, 0});
      group.sync();  // They are final before other threads store them.
    }
    store(group, tiles_of(vectors), columns_of(to, first, vectors.columns));
    group.sync();  // They are stored before the next ones overwrite them.
    first += vectors.columns;
  }
}

/// For the nearest rotation: the least of the n values takes the sign of det(U V^H).
template <Group G, class R>
COVEY_DEVICE void sign_least_value(Subgroup<G> group, R of_reflectors, int n,
                                   SingularValue<R>& own) {
  const R determinant =
      group.reduce(own.orientation * (group.thread_rank() == 0 ? of_reflectors : 1), Times{});
  if (own.index == n - 1) own.value = copysign(own.value, determinant);
}

/// What a subgroup is to solve.
struct SvdTask {
  std::int64_t matrix;
  bool in_batch = true;  ///< If not, it only keeps in lockstep with its warp.
  int part = 0;          ///< See `BlockContext::part`.
  int shift = 0;         ///< The reduction's matrix is 2^this times the problem's.
};

/// Solves one matrix, and writes all its results. The caller has a barrier before, and needs one
/// after.
template <Group G, class T, class Reduction>
COVEY_DEVICE void solve_svd(Subgroup<G> group, Reduction& reduction,
                            const detail::SvdProblem<T>& problem, SvdTask task) {
  const std::int64_t matrix = task.matrix;
  const bool in_batch = task.in_batch;
  using R = Real<T>;
  using Form = detail::SvdForm;
  const auto own_part = [&](View<T> view) {
    view.rows = in_batch ? view.rows : 0;
    return view.slice(matrix, 1);
  };
  const int count = problem.pairs();
  Evidence<R> evidence{.largest_input = reduction.scale()};
  const R of_reflectors = reduction.bidiagonalise();
  group.sync();  // The bidiagonal matrix is whole before other threads read it.
  const Bidiagonal<R> b = reduction.bidiagonal();
  const int shift = task.shift + Scaling<R>(evidence.largest_input, svd_matrix_exponent).shift() +
                    scale_bidiagonal(group, b, is_finite<R>(evidence.largest_input));
  group.sync();  // It is scaled before other threads read it.
  SingularValue<R> own =
      divide_and_conquer<Reduction::band_rows>(group, b, reduction.real_vectors(count));

  if (problem.wants_rotation) sign_least_value(group, of_reflectors, b.n, own);
  if (0 <= own.index && own.index < static_cast<int>(problem.values.rows) && in_batch) {
    const R value = times_power_of_two(own.value, -shift);
    evidence.largest_output = magnitude(value);
    problem.values(matrix, own.index) = value;
  }

  int rank = 0;
  if (problem.form != Form::values) {
    group.sync();  // The real vectors are whole, and the diagonal read, before the next step.
    if (own.index != no_index) b.d[own.index] = own.value;
    const Tile<T> long_vectors =
        find_long_vectors(group, reduction, problem, own_part(problem.long_result), count);
    const Decomposition<T> f{long_vectors, reduction.short_vectors(count), b.d, shift};
    group.sync();  // The vectors and the sorted values are whole before other threads read them.
    const Products<G, T> products{
        group, problem, matrix, in_batch, f, b.template borrow<ProductScratch<T>>(), evidence};
    if (problem.form == Form::factors) {
      fix_phases(group, problem.is_transposed ? f.long_vectors : f.short_vectors,
                 problem.is_transposed ? f.short_vectors : f.long_vectors);
      group.sync();  // The vectors are final before other threads store them.
      store(group, tiles_of(f.long_vectors), columns_of(own_part(problem.long_result), 0, count));
      store(group, tiles_of(f.short_vectors), own_part(problem.short_result));
    } else if (problem.form == Form::least_squares) {
      rank = products.store_solutions(ColumnRange::of(problem.b.columns, problem.share, task.part));
    } else if (count > 0) {
      products.store_long_product();
      if (problem.form == Form::polar) products.store_hermitian_factor();
    }
  }

  Verdict<> verdict = evidence.verdict();
  verdict.flag(!own.converged, Status::not_converged);
  const Status status = Verdict<>{group.reduce(verdict.code, Max{})}.status();
  group.sync();  // Other threads have stored their results before NaN overwrites them.
  if (in_batch) report(group, problem, matrix, task.part, status, rank);
}

}  // namespace covey::kernels
