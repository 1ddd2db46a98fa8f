// What the solvers do with a finished R in memory. It is anything that has `r(i, j)` above the
// diagonal, and a real `r.diagonal(k)`.
#pragma once

#include "kernels/group/crew.h"
#include "kernels/group/group.h"
#include "kernels/group/tile.h"
#include "kernels/math/rank.h"
#include "kernels/math/roots.h"

namespace covey::kernels {

/// A team sets x = R^-1 x, or R^-H x. Each entry stays with its lane, so there is no barrier. If it
/// `Grows`, each entry of x is `grown` before it is solved for.
template <bool Adjoint, bool Grows = false, Group G, class Triangle, class T>
COVEY_DEVICE void substitute(G group, Team team, const Triangle& r, int n, T* x) {
  for (int step = 0; step < n; ++step) {
    const int k = Adjoint ? step : n - 1 - step;
    T solved = 0;
    if (team.owns(k)) x[k] = solved = (Grows ? grown(x[k]) : x[k]) * reciprocal(r.diagonal(k));
    solved = group.warp().broadcast(team.width, solved, k & (team.width - 1));
    team.for_each_own(Adjoint ? k + 1 : 0, Adjoint ? n : k, [&](int i) {
      x[i] = add_product(x[i], Adjoint ? conj(r(k, i)) : r(i, k), -solved);
    });
  }
}

/// The probe of `kernels/math/rank.h`, for a triangle in memory. The whole crew takes the product,
/// and its first warp alone makes the solves.
template <Group G, class Triangle, class T>
struct TriangleProbe {
  using R = Real<T>;

  Crew<G> crew;
  const Triangle& r;
  int n;
  T* w;
  Team team{crew.rank() % warp_size, min(crew.size(), warp_size), crew.rank() < warp_size};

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
    for (int k = crew.rank(); k < n; k += crew.size())
      own *= factor(norm2(k), reciprocal(r.diagonal(k)));
    return crew.combined(own, Times{});
  }

  template <class Term>
  COVEY_DEVICE R sum(Term term) const {
    R own = 0;
    team.for_each_own(0, n, [&](int k) { own += term(w[k], norm2(k)); });
    return team_sum(crew, team.width, own);
  }

  COVEY_DEVICE void solve_growing() const {
    team.for_each_own(0, n, [&](int k) { w[k] = 0; });
    substitute<false, true>(crew, team, r, n, w);
  }
  COVEY_DEVICE void solve_adjoint() const { substitute<true>(crew, team, r, n, w); }
  COVEY_DEVICE bool all(bool holds) const { return crew.warp().all(holds || !team.has_column); }
};

/// Gives the verdict to the crew's first warp, and false to any other. `spare` has room for n.
template <Group G, class Triangle, class T>
COVEY_DEVICE bool is_rank_deficient(Crew<G> crew, const Triangle& r, int n, T* spare) {
  const TriangleProbe<G, Triangle, T> probe{crew, r, n, spare};
  return is_rank_deficient<T>(probe) && probe.team.has_column;
}

}  // namespace covey::kernels
