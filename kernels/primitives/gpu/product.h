// The dot product of two columns, by a team.
#pragma once

#include "kernels/math/scalar.h"
#include "kernels/runtime/cuda/group.h"
#include "kernels/runtime/cuda/team.h"

namespace covey::kernels {

/// In memory: `sum` plus the sum of left(i) x_i, over the rows from `top` down. `Burst` entries of
/// `left` are loaded at a time. Every lane of the team gets the result.
template <int Burst = 4, Group G, class T, class Left>
COVEY_DEVICE T dot_product(G group, RowRange range, int top, Left left, const T* x, T sum = 0) {
  in_bursts<Burst>(top + range.lane, range.width, range.end, left,
                   [&](int i, T entry) { sum = add_product(sum, entry, x[i]); });
  return team_sum(group, range.width, sum);
}

/// In registers: one lane's share of v^T x, or v^H x, over at least the rows from `top` down. It
/// sums from the bottom up, so only its end has to wait for a reflector's head.
template <class Frag, bool Conjugated>
COVEY_DEVICE auto partial_dot(const typename Frag::Column& v, const typename Frag::Column& x,
                              int top = 0) {
  typename Frag::Entry sum = 0;
  Frag::for_each_row(top, [&](int r) {
    sum = add_product(sum, Conjugated ? conj(v.row[r]) : v.row[r], x.row[r]);
  });
  return sum;
}

/// x += weight v, likewise.
template <class Frag>
COVEY_DEVICE void add_multiple(typename Frag::Column& x, const typename Frag::Column& v,
                               typename Frag::Entry weight, int top = 0) {
  Frag::for_each_row(top, [&](int r) { x.row[r] = add_product(x.row[r], v.row[r], weight); });
}

/// One lane's share of the squared norm, likewise.
template <class Frag>
COVEY_DEVICE auto partial_norm2(const typename Frag::Column& x, int top = 0) {
  Real<typename Frag::Entry> sum = 0;
  Frag::for_each_row(top, [&](int r) { sum = add_abs2(sum, x.row[r]); });
  return sum;
}

}  // namespace covey::kernels
