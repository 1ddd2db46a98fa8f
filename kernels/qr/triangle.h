// What the solvers do with a finished R in memory. It is anything that has `r(i, j)` above the
// diagonal, and a real `r.diagonal(k)`.
#pragma once

#include "kernels/group/group.h"
#include "kernels/group/tile.h"
#include "kernels/math/reflector.h"
#include "kernels/math/roots.h"

namespace covey::kernels {

/// A team sets x = R^-1 x, or R^-H x. Each entry stays with its lane, so there is no barrier.
template <bool Adjoint, Group G, class Triangle, class T>
COVEY_DEVICE void substitute(G group, Team team, const Triangle& r, int n, T* x) {
  for (int step = 0; step < n; ++step) {
    const int k = Adjoint ? step : n - 1 - step;
    T solved = 0;
    if (team.owns(k)) x[k] = solved = x[k] * reciprocal(r.diagonal(k));
    solved = group.warp().broadcast(team.width, solved, k & (team.width - 1));
    team.for_each_own(Adjoint ? k + 1 : 0, Adjoint ? n : k, [&](int i) {
      x[i] = add_product(x[i], Adjoint ? conj(r(k, i)) : r(i, k), -solved);
    });
  }
}

/// Among this thread's share of the n columns, of a matrix with so many `rows`. Reflectors keep
/// norms, so R's column has the norm of the matrix's.
template <Group G, class Triangle>
COVEY_DEVICE bool has_dependent_column(G group, int width, const Triangle& r, int rows, int n) {
  bool found = false;
  for_each_team(group, width, n, [&](int j, Team team) {
    const auto diagonal = r.diagonal(j);
    auto norm2 = team.owns(0) ? diagonal * diagonal : 0;
    team.for_each_own(0, j, [&](int i) { norm2 = add_abs2(norm2, r(i, j)); });
    norm2 = team_sum(group, width, norm2);
    found = found || (team.has_column && is_dependent(diagonal, norm2, rows));
  });
  return found;
}

}  // namespace covey::kernels
