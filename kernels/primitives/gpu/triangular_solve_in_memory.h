// Triangular solves in memory, as in BLAS's trsv. There are two loop orders. A team sweeps the
// triangle's columns, at one broadcast for each. A lone thread sums along its rows, in a register.
#pragma once

#include "kernels/math/rank.h"
#include "kernels/math/roots.h"
#include "kernels/runtime/cuda/group.h"
#include "kernels/runtime/cuda/team.h"

namespace covey::kernels {

/// A team sets x = R^-1 x, or R^-H x. `r` has `r(i, j)` above the diagonal, and a real
/// `r.diagonal(k)`. Each entry of x stays with its lane, so there is no barrier. If `Grows`, each
/// entry is `grown` before it is solved for, as the condition estimate needs.
template <bool Adjoint, bool Grows = false, Group G, class UpperTriangle, class T>
COVEY_DEVICE void substitute(G group, Team team, const UpperTriangle& r, int n, T* x) {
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

/// One thread solves with the rows and columns from `begin` to n of a lower or `Upper` triangle,
/// whose entries are `entry(i, k)`. The entries of x lie `stride` apart.
template <bool Upper, class T, class Entry>
COVEY_DEVICE void substitute_alone(Entry entry, const Real<T>* inverse_diagonal, int begin, int n,
                                   T* x, int stride = 1) {
  for (int step = begin; step < n; ++step) {
    const int i = Upper ? n - 1 - (step - begin) : step;
    T sum = x[i * stride];
    COVEY_UNROLL_BY(4)
    for (int k = Upper ? i + 1 : begin; k < (Upper ? n : i); ++k)
      sum = add_product(sum, -entry(i, k), x[k * stride]);
    x[i * stride] = sum * inverse_diagonal[i];
  }
}

}  // namespace covey::kernels
