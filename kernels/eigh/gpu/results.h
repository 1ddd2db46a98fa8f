// From the eigenpairs that a solver has found to the caller's results: scale, phase and status.
#pragma once

#include <cmath>
#include <cstdint>

#include "covey/status.h"
#include "kernels/eigh/gpu/pencil.h"
#include "kernels/eigh/gpu/tridiagonal.h"
#include "kernels/math/phase.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "lib/operations/eigh.h"

namespace covey::kernels {

/// The standard problem's eigenpairs, as one thread sees them.
template <class T>
struct FoundPairs {
  Eigenvalue<Real<T>> own;
  int exponent;  ///< The value is yet to be multiplied by 2^this.
  Tile<T> vectors;
  Verdict<> verdict;  ///< So far.
};

/// A team of `Width` lanes gives a vector the phase convention, or NaN if it is flagged. Its
/// entries are at most about `peak`.
template <int Width, Group W, class T>
COVEY_DEVICE void finish_vector(W warp, T* v, Magnitude peak, const detail::EighProblem<T>& problem,
                                Status status) {
  static_assert(Width == 1 || Width == warp_size, "several teams would diverge at its shuffles");
  const auto n = static_cast<int>(problem.a.rows);
  const int lane = warp.thread_rank() % Width;
  const auto over_team = [&](auto own) {
    return Width == 1 ? own : warp.reduce(Width, own, Max{});
  };
  const Real<T> factor = Scaling<Real<T>>(peak).factor();
  int row = problem.phase_reference;
  if (row == detail::no_phase_reference || is_zero(v[row] * factor)) {
    Real<T> largest2 = 0;
    COVEY_UNROLL_BY(4)
    for (int i = lane; i < n; i += Width) largest2 = max(largest2, abs2(v[i] * factor));
    largest2 = over_team(largest2);
    row = lane;
    while (row < n - 1 && !is_strong(v[row] * factor, largest2)) row += Width;
    if (Width > 1) row = min(-over_team(-row), n - 1);
  }
  const T turn = turn_for(v[row] * factor);
  const auto finished = [&](int i) {
    const T entry = turned(v[i], turn, i == row);
    return problem.conjugated ? conj(entry) : entry;
  };
  if constexpr (Width == 1) {
    COVEY_UNROLL_BY(4)
    for (int i = 0; i < n; ++i) v[i] = finished(i);
  } else {
    warp.sync();  // Every lane has read the anchor before it is turned.
    RowRange{lane, Width, n}.set_rows(0, v, finished);
  }
  if (status == Status::ok) return;
  for (int i = lane; i < n; i += Width) v[i] = not_a_number<T>();
}

/// Finishes the vectors in their tile, each by one thread or, for loads from the workspace to
/// coalesce, by a `Width` of a warp. If the subgroup `writes`, it also stores
/// the eigenvalues and the status. The caller has a barrier before, and needs one after.
template <bool HasRoom = false, int Width = 1, Group G, class T>
COVEY_DEVICE void finish_pairs(Subgroup<G> group, const Pencil<G, T>& pencil, FoundPairs<T> found,
                               const detail::EighProblem<T>& problem, std::int64_t matrix,
                               bool writes) {
  using R = Real<T>;
  const R value = std::ldexp(found.own.value, pencil.exponent_of_values() + found.exponent);
  const int place = found.own.index - problem.first;
  const bool has_value = 0 <= place && place < static_cast<int>(problem.eigenvalues.rows);
  const bool has_vector = group.thread_rank() < found.vectors.columns;

  Magnitude vector_peak = magnitude(R{1});
  if (has_vector) {
    T* const v = found.vectors.column(group.thread_rank());
    if (problem.phase_reference != detail::no_phase_reference) {
      T& entry = v[pencil.place_of(problem.phase_reference)];
      entry = zero_if_noise(entry, found.vectors.rows);
    }
    if (problem.is_generalized()) vector_peak = pencil.template restore<HasRoom>(v);
  }

  found.verdict.flag(!found.own.converged, Status::not_converged);
  found.verdict.flag(!is_finite<R>(vector_peak) || (has_value && !is_finite<R>(magnitude(value))),
                     Status::overflow);
  const Status status = Verdict<>{group.reduce(found.verdict.code, Max{})}.status();
  const int first = group.thread_rank() & -Width;
  for (int j = first; j < min(first + Width, found.vectors.columns); ++j) {
    const Magnitude peak =
        Width == 1 ? vector_peak : group.warp().broadcast(Width, vector_peak, j - first);
    finish_vector<Width>(group.warp(), found.vectors.column(j), peak, problem, status);
  }
  if (writes && has_value)
    problem.eigenvalues(matrix, place) = status == Status::ok ? value : not_a_number<R>();
  if (writes && group.thread_rank() == 0) problem.status(matrix) = status;
}

/// For a matrix whose vectors cannot be stored along with its neighbours'. That is rare.
template <Group G, class T>
COVEY_DEVICE void store_by_rows(Subgroup<G> group, Tile<T> vectors, const View<T>& to,
                                std::int64_t matrix) {
  COVEY_UNROLL_BY(1)
  for (int j = 0; group.thread_rank() < vectors.rows && j < vectors.columns; ++j)
    to(matrix, group.thread_rank(), j) = vectors(group.thread_rank(), j);
}

}  // namespace covey::kernels
