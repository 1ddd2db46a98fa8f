// The end of least squares in memory: x = R^-1 (Q^H b), or Q [R^-H b; 0] for a wide matrix, as in
// LAPACK's gels, and the rank rule.
#pragma once

#include <cmath>

#include "covey/detail/call.h"
#include "covey/status.h"
#include "kernels/lstsq/gpu/adjoint_scale.h"
#include "kernels/primitives/gpu/condition_in_memory.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/held_column.h"
#include "kernels/runtime/cuda/subgroup.h"

namespace covey::kernels {

/// The QR of A, and Q^H B, with each column at its own scale.
template <class T>
struct TriangularSystem {
  Tile<T> r;
  Tile<T> b;
  const Scaling<Real<T>>* scalings;  ///< Of A's columns, and then of B's.
  Magnitude largest_input;           ///< The largest that this thread saw in A and B.
};

/// Overwrites the first rows of `system.b` with x, at the caller's scale. Teams of `width` lanes
/// take a column each. `spare` has an entry for each column of A. The caller has a barrier before.
template <Group G, class T>
COVEY_DEVICE Status solve_least_squares(G group, int width, const TriangularSystem<T>& system,
                                        Real<T>* residual_norms, T* spare) {
  using R = Real<T>;
  const Tile<T> b = system.b;
  const int n = system.r.columns;
  Evidence<R> evidence{.largest_input = system.largest_input,
                       .deficient = is_rank_deficient(Subgroup<G>(group), system.r, n, spare)};
  for_each_team(group, width, b.columns, [&](int j, Team team) {
    T* const x = b.column(j);
    const Scaling<R> of_b = system.scalings[n + j];
    R tail2 = 0;
    team.for_each_own(n, b.rows, [&](int i) { tail2 = add_abs2(tail2, x[i]); });
    const R residual = std::sqrt(team_sum(group, width, tail2)) * of_b.inverse();
    if (team.owns(0)) residual_norms[j] = residual;
    evidence.largest_output = max(evidence.largest_output, magnitude(residual));

    substitute<false>(group, team, system.r, n, x);
    team.for_each_own(0, n, [&](int i) {
      x[i] = times_power_of_two(x[i], system.scalings[i].shift() - of_b.shift());
      evidence.largest_output = max(evidence.largest_output, magnitude(x[i]));
    });
  });

  const Status status = evidence.status(group, group.size());
  if (status != Status::ok) {
    for_each_team(group, width, b.columns, [&](int j, Team team) {
      team.for_each_own(0, n, [&](int i) { b(i, j) = not_a_number<T>(); });
      if (team.owns(0)) residual_norms[j] = not_a_number<R>();
    });
  }
  return status;
}

/// For the QR of a wide matrix's transpose, and one right-hand side, which `system.b` has in its
/// first rows. The first warp overwrites all rows with x, and each lane may then read those that it
/// owns as a `Team`. The caller has a barrier before.
template <Group G, class T>
COVEY_DEVICE Status solve_minimum_norm(G group, const TriangularSystem<T>& system, const T* tau,
                                       T* spare) {
  using R = Real<T>;
  static_assert(detail::max_columns <= HeldColumn<T>::most_rows);
  const Tile<T> r = system.r;
  T* const x = system.b.data;
  Evidence<R> evidence{.largest_input = system.largest_input,
                       .deficient = is_rank_deficient(Subgroup<G>(group), r, r.columns, spare)};
  if (group.thread_rank() < warp_size) {
    const Team team{group.thread_rank(), warp_size, true};
    AdjointScale<R> scale;
    team.for_each_own(0, r.columns, [&](int i) { scale.see(x[i], system.scalings[i].shift()); });
    scale.share(group, warp_size);
    evidence.largest_input = max(evidence.largest_input, scale.peak);
    team.for_each_own(0, r.rows, [&](int i) {
      x[i] = i < r.columns
                 ? times_power_of_two(conj(x[i]), system.scalings[i].shift() + scale.shift())
                 : T{0};
    });
    substitute<true>(group, team, r, r.columns, x);
    group.warp().sync();  // R^-H b is whole before the lanes take other rows of it.
    HeldColumn<T> held(team, r.rows, x);
    held.template multiply<false>(group, r, tau);
    held.store(x);
    group.warp().sync();  // x is whole before the lanes take their own rows again.
    team.for_each_own(0, r.rows, [&](int i) {
      x[i] = times_power_of_two(conj(x[i]), -scale.shift());
      evidence.largest_output = max(evidence.largest_output, magnitude(x[i]));
    });
  }
  return evidence.status(group, group.size());
}

}  // namespace covey::kernels
