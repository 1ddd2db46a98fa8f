// Householder reflectors H = I - tau v v^H in a tile, as LAPACK's larfg, larf and unm2r have them.
#pragma once

#include "kernels/math/reflector.h"
#include "kernels/primitives/gpu/held_column.h"
#include "kernels/primitives/gpu/product.h"

namespace covey::kernels {

/// One warp overwrites the `length` entries of `x` with beta and the reflector's vector.
template <Group W, class T>
COVEY_DEVICE void make_reflector(W warp, T* x, int length, T& tau) {
  const RowRange range{warp.thread_rank(), warp_size, length};
  Real<T> tail2 = 0;
  range.for_each_row(1, [&](int i) { tail2 = add_abs2(tail2, x[i]); });
  const Reflector<T> h = reflector_for(x[0], team_sum(warp, warp_size, tail2));
  range.set_rows(1, x, [&](int i) { return x[i] * h.tail_scale; });
  warp.sync();  // Every lane has read x[0] before it becomes beta.
  if (range.leads()) {
    x[0] = h.beta;
    tau = h.tau;
  }
}

/// v^H x over a team, where v[0] is taken to be 1.
template <Group G, class T>
COVEY_DEVICE T reflector_dot(G group, RowRange range, const T* v, const T* x) {
  return dot_product(
      group, range, 1, [&](int i) { return conj(v[i]); }, x, range.leads() ? x[0] : T{0});
}

/// a -= tau v (v^H a), where v[0] is taken to be 1.
template <Group G, class T>
COVEY_DEVICE void apply_reflector(G group, int width, const T* v, T tau, Tile<T> a) {
  for_each_column(group, width, a.rows, a.columns, [&](int j, RowRange range) {
    T* const x = a.column(j);
    const T weight = -tau * reflector_dot(group, range, v, x);
    if (range.leads()) x[0] = x[0] + weight;
    range.set_rows(1, x, [&](int i) { return add_product(x[i], v[i], weight); });
  });
}

/// Multiplies `c` by the product of the reflectors in `factors`, or by its adjoint. A column stays
/// with its team, so the warps go at their own pace. The caller has a barrier before, and needs one
/// after.
template <bool Adjoint, Group G, class T>
COVEY_DEVICE void apply_reflectors(G group, Tile<T> factors, const T* tau, Tile<T> c) {
  if (c.rows <= HeldColumn<T>::most_rows) {
    for_each_team(group, HeldColumn<T>::width_for(c.rows), c.columns, [&](int j, Team team) {
      HeldColumn<T> x(team, c.rows, c.column(j));
      x.template multiply<Adjoint>(group, factors, tau);
      group.warp().sync();  // Teams with no column have read this one before it is overwritten.
      x.store(c.column(j));
    });
    return;
  }
  const int count = min(factors.rows, factors.columns);
  for (int step = 0; step < count; ++step) {
    const int k = Adjoint ? step : count - 1 - step;
    apply_reflector(group, warp_size, &factors(k, k), Adjoint ? conj(tau[k]) : tau[k],
                    c.corner(k, 0));
    group.warp().sync();  // A warp has written its column before its lanes take other rows of it.
  }
}

}  // namespace covey::kernels
