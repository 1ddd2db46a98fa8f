// The Hermitian eigenproblem, written once over a "reduction": a tier's way to take the matrix to
// real tridiagonal form and its eigenvectors back. Every thread of the crew makes each call:
//
//   matrix()             the tile that the matrix was fetched to
//   scale()              scales the matrix to about 1, and returns the magnitude that it had
//   tridiagonalise()     returns the Tridiagonal, and keeps the reflectors
//   real_vectors(k)      room for the k eigenvectors of that
//   back_transform(k)    returns a tile of the matrix's own eigenvectors
#pragma once

#include <cmath>
#include <cstdint>

#include "covey/detail/eigh_problem.h"
#include "covey/status.h"
#include "kernels/eigh/divide_and_conquer.h"
#include "kernels/eigh/few_pairs.h"
#include "kernels/eigh/pencil.h"
#include "kernels/group/crew.h"
#include "kernels/math/phase.h"

namespace covey::kernels {

/// Returns at least the `count` eigenvalues ranked from `first` on, each to one thread, and writes
/// their vectors to `z` if it has columns. The caller has a barrier before, and needs one after.
template <int PanelRows, Group G, class R>
COVEY_DEVICE Eigenvalue<R> solve_tridiagonal(Crew<G> crew, const Tridiagonal<R>& t, int first,
                                             int count, Tile<R> z) {
  const bool are_few = FewPairs<G, R>::suits(count, t.n);
  Eigenvalue<R> own;
  bool solved = false;
  if (are_few) {
    FewPairs<G, R> pairs(crew, t, count);
    own = pairs.find_values(first);
    solved = z.columns == 0 || pairs.find_vectors(z);
    if (crew.warp().all(solved)) return own;
    crew.sync();  // The scratch and the vectors have been read before they are overwritten.
  }
  const Eigenvalue<R> of_all = divide_and_conquer<PanelRows>(crew, t, first, z, !solved);
  own.converged = solved || of_all.converged;
  return are_few ? own : of_all;
}

/// Gives a vector the phase convention, or NaN if it is flagged. Its entries are at most about
/// `size`.
template <class T>
COVEY_DEVICE void finish_vector(T* v, Magnitude size, const detail::EighProblem<T>& problem,
                                Status status) {
  const auto n = static_cast<int>(problem.a.rows);
  const Real<T> factor = Scaling<Real<T>>(size).factor();
  Anchor<T> anchor{};
  COVEY_UNROLL_BY(4)
  for (int i = 0; i < n; ++i)
    anchor = max(anchor, Anchor<T>::candidate(i, v[i] * factor, problem.phase_reference));
  const T turn = anchor.turn();
  COVEY_UNROLL_BY(4)
  for (int i = 0; i < n; ++i) {
    const T turned = anchor.turned(i, v[i], turn);
    v[i] = problem.conjugated ? conj(turned) : turned;
  }
  if (status == Status::ok) return;
  for (int i = 0; i < n; ++i) v[i] = not_a_number<T>();
}

/// Solves one matrix and, if it is `in_batch`, writes its eigenvalues and status. Returns the tile
/// of its eigenvectors. The caller has a barrier before, and needs one after.
template <Group G, class T, class Reduction>
COVEY_DEVICE Tile<T> solve_hermitian(Crew<G> crew, Reduction& reduction, Tile<T> b,
                                     const detail::EighProblem<T>& problem, std::int64_t matrix,
                                     bool in_batch) {
  using R = Real<T>;
  const auto n = static_cast<int>(problem.a.rows);
  const auto count = static_cast<int>(problem.eigenvalues.rows);
  const auto vector_count = static_cast<int>(problem.eigenvectors.columns);
  const bool generalized = problem.is_generalized();
  Status status = Status::ok;
  const auto flag = [&](bool fails, Status cause) {
    if (fails && status == Status::ok) status = cause;
  };

  Pencil pencil(crew, b);
  if (generalized) {
    status = pencil.reduce(reduction.matrix(), problem.loading);
    crew.sync();  // The reduced matrix is whole before other threads read it.
  }
  const Magnitude size = reduction.scale();
  flag(!is_finite<R>(size), generalized ? Status::overflow : Status::non_finite);
  const Tridiagonal<R> tridiagonal = reduction.tridiagonalise();
  crew.sync();  // The tridiagonal matrix is whole before other threads read it.
  const Eigenvalue<R> own = solve_tridiagonal<Reduction::panel_rows>(
      crew, tridiagonal, problem.first, count, reduction.real_vectors(vector_count));
  const R value = std::ldexp(own.value, pencil.exponent_of_values() - Scaling<R>(size).shift());
  const int place = own.rank - problem.first;
  const bool selected = 0 <= place && place < count;

  Tile<T> v{};
  Magnitude vector_size = magnitude(R{1});
  if (vector_count > 0) {
    crew.sync();  // The real vectors are whole before other threads read them.
    v = reduction.back_transform(vector_count);
    crew.sync();  // The vectors are whole before threads take one each.
    if (const int i = problem.phase_reference;
        i != detail::no_phase_reference && crew.rank() < vector_count)
      v(i, crew.rank()) = zero_if_noise(v(i, crew.rank()), n);
    if (generalized && crew.rank() < vector_count)
      vector_size = pencil.restore(v.column(crew.rank()));
  }

  flag(crew.any(!own.converged), Status::not_converged);
  flag(crew.any(!is_finite<R>(vector_size) || (selected && !is_finite<R>(magnitude(value)))),
       Status::overflow);
  if (crew.rank() < vector_count)
    finish_vector(v.column(crew.rank()), vector_size, problem, status);
  if (in_batch && selected)
    problem.eigenvalues(matrix, place) = status == Status::ok ? value : not_a_number<R>();
  if (in_batch && crew.rank() == 0) problem.status(matrix) = status;
  return v;
}

}  // namespace covey::kernels
