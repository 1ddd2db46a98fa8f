// The Hermitian eigenproblem, as in LAPACK's heevd: reduce to tridiagonal form, solve that, and
// transform the vectors back. It is written once over a "reduction": a tier's way to take the
// matrix to real tridiagonal form and its eigenvectors back. Every thread of the subgroup makes
// each call:
//
//   matrix()             the tile that the matrix was fetched to
//   tridiagonal()        the room for the Tridiagonal
//   scale()              scales the matrix to about 1, and returns the magnitude that it had
//   tridiagonalise()     fills the Tridiagonal, and keeps the reflectors
//   real_vectors(k)      room for k eigenvectors of the tridiagonal matrix
//   back_transform(k)    returns a tile of the matrix's own eigenvectors
//
// Its constants shape the shared steps: `band_rows` and `vectors_abreast` are for `mix_vectors`,
// `lanes_per_vector` for `finish_pairs`, and `is_small` and `has_room` describe its registers.
#pragma once

#include <cmath>
#include <cstdint>

#include "covey/status.h"
#include "kernels/eigh/gpu/divide_and_conquer.h"
#include "kernels/eigh/gpu/few_pairs.h"
#include "kernels/eigh/gpu/graded.h"
#include "kernels/eigh/gpu/pencil.h"
#include "kernels/eigh/gpu/results.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "lib/operations/eigh.h"

#ifdef __CUDACC__
#define COVEY_DEVICE_CALL __device__ __noinline__
#else
#define COVEY_DEVICE_CALL inline
#endif

namespace covey::kernels {

/// Returns at least the `count` eigenvalues from index `first` on, each to one thread, and writes
/// their vectors to `z` if it has columns. The caller has a barrier before, and needs one after.
template <int BandRows, int Abreast, Group G, class R>
COVEY_DEVICE Eigenvalue<R> solve_tridiagonal(Subgroup<G> group, const Tridiagonal<R>& t, int first,
                                             int count, Tile<R> z) {
  const bool are_few = FewPairs<G, R>::suits(count, t.n);
  Eigenvalue<R> own;
  bool solved = false;
  if (are_few) {
    FewPairs<G, R> pairs(group, t, count);
    own = pairs.find_values(first);
    solved = z.columns == 0 || pairs.find_vectors(z);
    if (group.warp().all(solved)) return own;
    group.sync();  // The scratch and the vectors have been read before they are overwritten.
  }
  const Eigenvalue<R> of_all = divide_and_conquer<BandRows, Abreast>(group, t, first, z, !solved);
  own.converged = solved || of_all.converged;
  return are_few ? own : of_all;
}

/// Solves a matrix that is `wanted`, writes all its results, and returns true. One that proves not
/// to be positive definite is left as it was. The caller has a barrier before, and needs one after.
template <Group G, class T>
COVEY_DEVICE bool solve_graded(Subgroup<G> group, Tile<T> a, const Tridiagonal<Real<T>>& spare,
                               const Pencil<G, T>& pencil, const detail::EighProblem<T>& problem,
                               std::int64_t matrix, bool wanted) {
  wanted &= has_definite_minors(group, a);
  if (group.warp().all(!wanted)) return false;
  GradedSolver<G, T> solver(group, a, spare);
  const bool solves = solver.factor(wanted);
  group.sync();  // G, or the restored matrix, is whole before other threads read it.
  if (group.warp().all(!solves)) return false;

  const Eigenvalue<Real<T>> own = solver.diagonalise(solves, problem.first);
  group.sync();  // The vectors are whole before threads take one each.
  const Tile<T> v = a.first_columns(solves ? static_cast<int>(problem.eigenvectors.columns) : 0);
  finish_pairs(group, pencil, {own, 0, v, {}}, problem, matrix, solves);
  group.sync();  // The vectors are final before threads take a row each.
  store_by_rows(group, v, problem.eigenvectors, matrix);
  return solves;
}

/// `solve_graded`, not inlined. That keeps the rare path out of a large kernel's register
/// allocation. In a small kernel the call's own cost is the greater: both measured on an H100.
template <Group G, class T>
COVEY_DEVICE_CALL bool call_solve_graded(Subgroup<G> group, Tile<T> a, Tridiagonal<Real<T>> spare,
                                         Pencil<G, T> pencil, const detail::EighProblem<T>& problem,
                                         std::int64_t matrix, bool wanted) {
  return solve_graded(group, a, spare, pencil, problem, matrix, wanted);
}

/// Solves one matrix and, if it is `in_batch`, writes its eigenvalues and status. Returns the tile
/// of the eigenvectors that the caller has yet to store: all of them, or none. The caller has a
/// barrier before, and needs one after.
template <Group G, class T, class Reduction>
COVEY_DEVICE Tile<T> solve_hermitian(Subgroup<G> group, Reduction& reduction,
                                     const PencilScratch<T>& of_b,
                                     const detail::EighProblem<T>& problem, std::int64_t matrix,
                                     bool in_batch) {
  using R = Real<T>;
  const Tile<T> a = reduction.matrix();
  const auto vector_count = static_cast<int>(problem.eigenvectors.columns);
  Verdict<> verdict;
  Pencil pencil(group, of_b);
  if (problem.is_generalized()) [[unlikely]] {
    verdict = pencil.template reduce<Reduction::has_room>(
        a, in_batch ? loading_of(problem.loading, matrix) : 0);
    group.sync();  // The reduced matrix is whole before other threads read it.
  }

  bool is_solved = false;
  const bool may_be_graded =
      has_wide_diagonal(group, a.rows, [&](int i) { return a.diagonal(i); }) && in_batch &&
      verdict.is_ok();
  if (!group.warp().all(!may_be_graded)) [[unlikely]] {
    const Tridiagonal<R> spare = reduction.tridiagonal();
    if constexpr (Reduction::is_small) {
      is_solved = solve_graded(group, a, spare, pencil, problem, matrix, may_be_graded);
    } else {
      is_solved = call_solve_graded(group, a, spare, pencil, problem, matrix, may_be_graded);
    }
    if (group.warp().all(is_solved || !in_batch)) return {};
  }

  const Magnitude peak = reduction.scale();
  verdict.flag(!is_finite<R>(peak),
               problem.is_generalized() ? Status::overflow : Status::non_finite);
  reduction.tridiagonalise();
  group.sync();  // The tridiagonal matrix is whole before other threads read it.
  const Eigenvalue<R> own = solve_tridiagonal<Reduction::band_rows, Reduction::vectors_abreast>(
      group, reduction.tridiagonal(), problem.first, static_cast<int>(problem.eigenvalues.rows),
      reduction.real_vectors(vector_count));

  Tile<T> v{};
  if (vector_count > 0) {
    group.sync();  // The real vectors are whole before other threads read them.
    v = reduction.back_transform(vector_count);
    group.sync();  // The vectors are whole before threads take one each.
  }
  finish_pairs<Reduction::has_room, Reduction::lanes_per_vector>(
      group, pencil, {own, -Scaling<R>(peak).shift(), v, verdict}, problem, matrix,
      in_batch && !is_solved);
  return v.first_columns(is_solved ? 0 : vector_count);
}

}  // namespace covey::kernels
