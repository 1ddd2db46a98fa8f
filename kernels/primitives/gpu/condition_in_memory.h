// The condition estimate of `kernels/math/rank.h`, for a triangle in memory.
#pragma once

#include "kernels/math/rank.h"
#include "kernels/primitives/gpu/triangular_solve_in_memory.h"
#include "kernels/runtime/cuda/subgroup.h"

namespace covey::kernels {

/// The whole subgroup takes the product, and its first warp alone makes the solves.
template <int Most, Group G, class UpperTriangle, class T>
struct TriangleProbe {
  using R = Real<T>;

  Subgroup<G> group;
  const UpperTriangle& r;
  int n;
  T* w;
  Team team{group.thread_rank() % warp_size, min(group.size(), warp_size),
            group.thread_rank() < warp_size};

  /// Reflectors keep norms, so R's column has the norm of the matrix's.
  COVEY_DEVICE R norm2(int k) const {
    R sum = abs2(r.diagonal(k));
    COVEY_UNROLL_BY(4)
    for (int i = 0; i < k; ++i) sum = add_abs2(sum, r(i, k));
    return sum;
  }

  template <class Factor>
  COVEY_DEVICE R product(Factor factor) const {
    R own = 1;
    for (int k = group.thread_rank(); k < n; k += group.size())
      own *= factor(norm2(k), reciprocal(r.diagonal(k)));
    return group.reduce(own, Times{});
  }

  template <class Term>
  COVEY_DEVICE R sum(Term term) const {
    R own = 0;
    team.for_each_own(0, n, [&](int k) { own += term(w[k], norm2(k)); });
    return team_sum(group, team.width, own);
  }

  COVEY_DEVICE void solve_growing() const {
    team.for_each_own(0, n, [&](int k) { w[k] = 0; });
    solve</*Adjoint=*/false>();
  }
  COVEY_DEVICE void solve_adjoint() const { solve</*Adjoint=*/true>(); }
  COVEY_DEVICE bool all(bool holds) const { return group.warp().all(holds || !team.has_column); }

  template <bool Adjoint>
  COVEY_DEVICE void solve() const {
    if constexpr (warp_size < Most && Most <= most_held_by_warp) {
      substitute_held<Adjoint, round_up(Most, warp_size), warp_size, /*Grows=*/!Adjoint>(
          group, team.lane, team.has_column, r, n, w, 1);
    } else {
      substitute<Adjoint, /*Grows=*/!Adjoint>(group, team, r, n, w);
    }
  }
};

/// Gives the answer to the subgroup's first warp, and false to any other. `spare` has room for n.
/// `Most` is a register kernel's limit on n. If that is above a warp's size, so is the group.
template <TriangleOf Source = TriangleOf::qr, int Most = 0, Group G, class UpperTriangle, class T>
COVEY_DEVICE bool is_rank_deficient(Subgroup<G> group, const UpperTriangle& r, int n, T* spare) {
  const TriangleProbe<Most, G, UpperTriangle, T> probe{group, r, n, spare};
  return is_rank_deficient<T, Source>(probe) && probe.team.has_column;
}

}  // namespace covey::kernels
