// The product with reflectors that lie in shared memory, of a matrix in registers.
#pragma once

#include "kernels/primitives/gpu/qr_in_registers.h"

namespace covey::kernels {

/// Multiplies `x` by the product of the reflectors I + gain w w^H. Number k has its head in row k +
/// `Below`, and its tail below that in `column_of(k)`. Nothing is written to shared memory, so
/// there is no barrier.
template <int Below, Group G, class T, class Class, class ColumnOf>
COVEY_DEVICE void apply_q(G group, ColumnOf column_of, const HeadAndGain<T>* rests, Steps steps,
                          Fragment<T, Class>& x) {
  COVEY_UNROLL
  for (int top = Class::columns - Class::column_lanes; top >= 0; top -= Class::column_lanes) {
    COVEY_UNROLL_BY(1)
    for (int k = min(top + Class::column_lanes, steps.end - Below) - 1; k >= max(top, steps.begin);
         --k) {
      ReflectorRows<T, Class> w(x, column_of(k), top + Below, k + Below);
      w.set_head(x, rests[k].head);
      w.apply(group, rests[k].gain, x, 0, every_column);
    }
  }
}

}  // namespace covey::kernels
