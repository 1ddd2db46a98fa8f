// Triangular solves in memory, as in BLAS's trsv. There are two loop orders. A team sweeps the
// triangle's columns, at one broadcast for each. A lone thread sums along its rows, in a register.
#pragma once

#include "kernels/math/rank.h"
#include "kernels/math/roots.h"
#include "kernels/runtime/cuda/group.h"
#include "kernels/runtime/cuda/team.h"

namespace covey::kernels {

/// Of R, or of its adjoint.
template <bool Adjoint, class UpperTriangle>
COVEY_DEVICE auto entry_of(const UpperTriangle& r, int i, int k) {
  return Adjoint ? conj(r(k, i)) : r(i, k);
}

/// Likewise, the reciprocal of a diagonal entry.
template <bool Adjoint, class UpperTriangle>
COVEY_DEVICE auto inverse_at(const UpperTriangle& r, int k) {
  if constexpr (requires { r.reciprocals; }) {
    return Adjoint ? conj(r.reciprocals[k]) : r.reciprocals[k];
  } else {
    return reciprocal(r.diagonal(k));
  }
}

/// A team sets x = R^-1 x, or R^-H x. `r` has `r(i, j)` above the diagonal, and either a real
/// `r.diagonal(k)` or `r.reciprocals`. Each entry of x stays with its lane, so there is no barrier.
/// If `Grows`, each entry is `grown` before it is solved for, as the condition estimate needs.
template <bool Adjoint, bool Grows = false, Group G, class UpperTriangle, class T>
COVEY_DEVICE void substitute(G group, Team team, const UpperTriangle& r, int n, T* x) {
  for (int step = 0; step < n; ++step) {
    const int k = Adjoint ? step : n - 1 - step;
    T solved = 0;
    if (team.owns(k)) x[k] = solved = (Grows ? grown(x[k]) : x[k]) * inverse_at<Adjoint>(r, k);
    solved = group.warp().broadcast(team.width, solved, k & (team.width - 1));
    team.for_each_own(Adjoint ? k + 1 : 0, Adjoint ? n : k, [&](int i) {
      x[i] = add_product(x[i], entry_of<Adjoint>(r, i, k), -solved);
    });
  }
}

/// `substitute` by one thread, for n up to `Most`, with x in registers meanwhile. It first
/// multiplies x by `factor`.
template <bool Adjoint, int Most, class UpperTriangle, class T>
COVEY_DEVICE void substitute_held(const UpperTriangle& r, int n, T* x, Real<T> factor) {
  T held[Most];
  COVEY_UNROLL
  for (int i = 0; i < Most; ++i) held[i] = i < n ? x[i] * factor : T{0};
  COVEY_UNROLL
  for (int step = 0; step < Most; ++step) {
    const int k = Adjoint ? step : Most - 1 - step;
    if (k >= n) continue;
    COVEY_UNROLL
    for (int i = 0; Adjoint && i < k; ++i) held[k] = add_product(held[k], conj(r(i, k)), -held[i]);
    x[k] = held[k] = held[k] * reciprocal(r.diagonal(k));
    COVEY_UNROLL
    for (int i = 0; !Adjoint && i < k; ++i) held[i] = add_product(held[i], r(i, k), -held[k]);
  }
}

/// Up to so many rows, a warp has the registers to hold x.
inline constexpr int most_held_by_warp = 4 * warp_size;

/// The same by a team of `Lanes`, which hold the rows of x in turn. Unless it `solves`, a team only
/// keeps in lockstep with its warp.
template <bool Adjoint, int Most, int Lanes, bool Grows = false, Group G, class UpperTriangle,
          class T>
COVEY_DEVICE void substitute_held(G group, int lane, bool solves, const UpperTriangle& r, int n,
                                  T* x, Real<T> factor) {
  constexpr int slots = Most / Lanes;
  T held[slots];
  Real<T> inverses[slots];
  const auto has = [&](int slot) { return solves && slot * Lanes + lane < n; };
  unrolled<slots>(0, [&](int slot) {
    held[slot] = has(slot) ? x[slot * Lanes + lane] * factor : T{0};
    inverses[slot] = has(slot) ? reciprocal(r.diagonal(slot * Lanes + lane)) : 0;
  });
  const auto eliminate = [&](int round, int k, T solved) {
    unrolled<slots>(0, [&](int slot) {
      const int i = slot * Lanes + lane;
      if (Adjoint ? slot >= round && k < i && i < n : slot <= round && i < k)
        held[slot] = add_product(held[slot], entry_of<Adjoint>(r, i, k), solved);
    });
  };
  const auto in_order = [](int done, int count) { return Adjoint ? done : count - 1 - done; };
  unrolled<slots>(0, [&](int turn) {
    const int round = in_order(turn, slots);
    const int steps = min(Lanes, n - round * Lanes);
    COVEY_UNROLL_BY(1)
    for (int done = 0; done < steps; ++done) {
      const int from = in_order(done, steps);
      const int k = round * Lanes + from;
      if (Grows && lane == from) held[round] = grown(held[round]);
      const T solved = -group.warp().broadcast(Lanes, held[round] * inverses[round], from);
      eliminate(round, k, solved);
    }
  });
  unrolled<slots>(0, [&](int slot) {
    if (has(slot)) x[slot * Lanes + lane] = held[slot] * inverses[slot];
  });
}

/// One thread solves with the rows and columns from `begin` to n of a lower or `Upper` triangle,
/// whose entries are `entry(i, k)`. The entries of x lie `stride` apart. A few rows at a time share
/// the loads of x, and give the multipliers independent sums. Doubles take fewer, unless the
/// kernel `HasRoom` in its registers.
template <bool Upper, bool HasRoom = false, class T, class Entry>
COVEY_DEVICE void substitute_alone(Entry entry, const Real<T>* inverse_diagonal, int begin, int n,
                                   T* x, int stride = 1) {
  constexpr int rows = sizeof(Real<T>) > 4 && !HasRoom ? 2 : 4;
  const auto row_at = [&](int step) { return Upper ? n - 1 - (step - begin) : step; };
  COVEY_UNROLL_BY(1)
  for (int first = begin; first < n; first += rows) {
    int own[rows];  // Past the end, the last row is solved again, and not stored.
    T sums[rows];
    unrolled<rows>(0, [&](int r) {
      own[r] = row_at(min(first + r, n - 1));
      sums[r] = x[own[r] * stride];
    });
    COVEY_UNROLL_BY(1)
    for (int done = begin; done < first; done += rows) {
      unrolled<rows>(0, [&](int r) {
        const int k = row_at(done + r);
        const T solved = -x[k * stride];
        unrolled<rows>(0, [&](int i) { sums[i] = add_product(sums[i], entry(own[i], k), solved); });
      });
    }
    unrolled<rows>(0, [&](int r) {
      if (first + r >= n) return;
      x[own[r] * stride] = sums[r] = sums[r] * inverse_diagonal[own[r]];
      unrolled<rows>(r + 1, [&](int i) {
        if (first + i < n) sums[i] = add_product(sums[i], entry(own[i], own[r]), -sums[r]);
      });
    });
  }
}

}  // namespace covey::kernels
