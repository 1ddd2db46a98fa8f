// From the eigenpairs that a solver has found to the caller's results: scale, phase and status.
#pragma once

#include <cmath>
#include <cstdint>

#include "covey/detail/eigh_problem.h"
#include "covey/status.h"
#include "kernels/eigh/pencil.h"
#include "kernels/eigh/tridiagonal.h"
#include "kernels/group/crew.h"
#include "kernels/math/phase.h"

namespace covey::kernels {

/// Of the standard problem, as one thread sees them.
template <class T>
struct FoundPairs {
  Eigenvalue<Real<T>> own;
  int exponent;  ///< The value is yet to be multiplied by 2 to this.
  Tile<T> vectors;
  Status status;  ///< So far.
};

/// Gives a vector the phase convention, or NaN if it is flagged. Its entries are at most about
/// `size`.
template <class T>
COVEY_DEVICE void finish_vector(T* v, Magnitude size, const detail::EighProblem<T>& problem,
                                Status status) {
  const auto n = static_cast<int>(problem.a.rows);
  const Real<T> factor = Scaling<Real<T>>(size).factor();
  int row = problem.phase_reference;
  if (row == detail::no_phase_reference || is_zero(v[row] * factor)) {
    Real<T> largest2 = 0;
    COVEY_UNROLL_BY(4)
    for (int i = 0; i < n; ++i) largest2 = max(largest2, abs2(v[i] * factor));
    row = 0;
    while (row < n - 1 && !is_strong(v[row] * factor, largest2)) ++row;
  }
  const Anchor<T> anchor{row, v[row] * factor};
  const T turn = anchor.turn();
  COVEY_UNROLL_BY(4)
  for (int i = 0; i < n; ++i) {
    const T turned = anchor.turned(i, v[i], turn);
    v[i] = problem.conjugated ? conj(turned) : turned;
  }
  if (status == Status::ok) return;
  for (int i = 0; i < n; ++i) v[i] = not_a_number<T>();
}

/// Finishes the vectors in their tile, each by one thread. If the crew `writes`, it also stores the
/// eigenvalues and the status. The caller has a barrier before, and needs one after.
template <Group G, class T>
COVEY_DEVICE void finish_pairs(Crew<G> crew, const Pencil<G, T>& pencil, FoundPairs<T> found,
                               const detail::EighProblem<T>& problem, std::int64_t matrix,
                               bool writes) {
  using R = Real<T>;
  const R value = std::ldexp(found.own.value, pencil.exponent_of_values() + found.exponent);
  const int place = found.own.rank - problem.first;
  const bool has_value = 0 <= place && place < static_cast<int>(problem.eigenvalues.rows);
  const bool has_vector = crew.rank() < found.vectors.columns;

  Magnitude vector_size = magnitude(R{1});
  if (has_vector) {
    T* const v = found.vectors.column(crew.rank());
    if (problem.phase_reference != detail::no_phase_reference) {
      T& entry = v[pencil.place_of(problem.phase_reference)];
      entry = zero_if_noise(entry, found.vectors.rows);
    }
    if (problem.is_generalized()) vector_size = pencil.restore(v);
  }

  const auto flag = [&](bool fails, Status cause) {
    if (crew.any(fails) && found.status == Status::ok) found.status = cause;
  };
  flag(!found.own.converged, Status::not_converged);
  flag(!is_finite<R>(vector_size) || (has_value && !is_finite<R>(magnitude(value))),
       Status::overflow);
  if (has_vector)
    finish_vector(found.vectors.column(crew.rank()), vector_size, problem, found.status);
  if (writes && has_value)
    problem.eigenvalues(matrix, place) = found.status == Status::ok ? value : not_a_number<R>();
  if (writes && crew.rank() == 0) problem.status(matrix) = found.status;
}

/// For a matrix whose vectors cannot be stored along with its neighbours'. That is rare.
template <Group G, class T>
COVEY_DEVICE void store_by_rows(Crew<G> crew, Tile<T> vectors, const View<T>& to,
                                std::int64_t matrix) {
  COVEY_UNROLL_BY(1)
  for (int j = 0; crew.rank() < vectors.rows && j < vectors.columns; ++j)
    to(matrix, crew.rank(), j) = vectors(crew.rank(), j);
}

}  // namespace covey::kernels
