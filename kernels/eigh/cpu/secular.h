// `secular_root` of `kernels/math/secular.h`, with a root of one equation in each lane.
#pragma once

#include "kernels/math/secular.h"
#include "kernels/runtime/cpu/lanes.h"

namespace covey::kernels::cpu {

/// Finds the roots above the poles from `first` on, and returns whether they all converged. Lanes
/// past the last pole repeat its root.
template <class V, class R>
COVEY_ROUTINE bool secular_roots(const Pole<R>* poles, int count, int first, R reach,
                                 SecularRoot<V>& roots) {
  using Mask = typename V::Mask;
  const auto own = [&](int lane) { return min(first + lane, count - 1); };
  const auto partner = [&](int lane) {
    return own(lane) < count - 1 ? own(lane) + 1 : max(count - 2, 0);
  };
  const auto poles_at = [&](const auto& place) {
    return Pole<V>{gather<V>([&](int lane) { return poles[place(lane)].value; }),
                   gather<V>([&](int lane) { return poles[place(lane)].weight; })};
  };
  const V near_place = gather<V>(own);
  const V far_place = gather<V>(partner);
  const Mask is_last = near_place == count - 1;
  Pole<V> near = poles_at(own);
  Pole<V> far = poles_at(partner);
  if (count == 1) far.weight = 0;
  SecularRoot<V> x{near.value, select(is_last, reach, (far.value - near.value) * 0.5)};
  V low = 0;
  V high = x.offset;
  Mask done(false);

  for (int step = 0; step < most_secular_steps && !xsimd::all(done); ++step) {
    SecularRest<V> rest;
    V place = 0;
    for (int i = 0; i < count; ++i, place += 1) {
      const Mask is_apart = place == near_place || place == far_place;
      rest.add({poles[i].value, select(is_apart, 0, V{poles[i].weight})}, x);
    }

    // The sign at the midpoint says which pole is the nearer.
    if (step == 0) {
      const Mask upper = !is_last && rest.value * x.offset + far.weight < near.weight;
      const auto pick = [&](Pole<V> a, Pole<V> b) {
        return Pole<V>{select(upper, a.value, b.value), select(upper, a.weight, b.weight)};
      };
      const Pole<V> lower = near;
      near = pick(far, lower);
      far = pick(lower, far);
      x = {near.value, select(upper, -x.offset, x.offset)};
      low = min(x.offset, 0);
      high = max(x.offset, 0);
    }
    rest.add(far, x);

    const V own_term = near.weight / x.offset;
    const V next = rest.better_offset(near.weight, x.offset);
    const Mask settles = abs(next - x.offset) <= last_secular_step<R> * abs(x.offset);
    const Mask vanishes = abs(rest.value - own_term) <= 2 * Format<R>::epsilon * rest.bound;
    low = select(rest.value < own_term, x.offset, low);
    high = select(rest.value < own_term, high, x.offset);
    const Mask trusted = low < next && next < high && Mask(!must_bisect(step));
    const V moved = select(settles || trusted, next, (low + high) * 0.5);
    x.offset = select(done || (vanishes && !settles), x.offset, moved);
    done = done || settles || vanishes;
  }
  roots = x;
  return xsimd::all(done);
}

}  // namespace covey::kernels::cpu
