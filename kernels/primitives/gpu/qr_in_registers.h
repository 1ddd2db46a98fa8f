// Householder QR of a matrix that a grid of lanes holds in registers.
//
// The steps k that fall in one slot of columns make a round. Rounds are unrolled, and each
// skips the registers that earlier ones have finished. The steps within a round are a
// real loop, which keeps even 128 x 128 within the instruction cache.
//
// A matrix smaller than its size class sits as far down the diagonal as it can. It then skips the
// first steps, which are the costliest.
#pragma once

#include <cstdint>

#include "covey/view.h"
#include "kernels/math/reflector.h"
#include "kernels/primitives/gpu/column_scaling.h"
#include "kernels/primitives/gpu/reflector_in_registers.h"
#include "kernels/runtime/cuda/fragment.h"
#include "kernels/runtime/cuda/group.h"

namespace covey::kernels {

/// The steps k that a matrix needs: the part of the size class's diagonal that it covers.
struct Steps {
  int begin;
  int end;

  /// For a matrix that needs room for `all_columns`, in fragments that hold `rows`.
  template <class Class, class T>
  COVEY_HOST_DEVICE static Steps of(const View<T>& a, std::int64_t all_columns,
                                    int rows = Class::rows) {
    const int skip =
        min(rows - static_cast<int>(a.rows), Class::columns - static_cast<int>(all_columns));
    return {skip, skip + static_cast<int>(min(a.rows, a.columns))};
  }
};

/// What a reflector is made from. Keeping this, and making it again, takes fewer registers.
template <class T>
struct PivotColumn {
  T alpha;
  Real<T> tail2;

  COVEY_DEVICE Reflector<T> reflector() const { return reflector_for(alpha, tail2); }
};

/// Makes reflector k from the published `pivot`, and applies it to the columns from `first_column`
/// on. The diagonal starts below the first `above` rows, which is known when compiling.
template <Group G, class T, class Class>
COVEY_DEVICE PivotColumn<T> qr_step(G group, Fragment<T, Class>& a, const T* pivot, int round,
                                    int k, int first_column, int above = 0) {
  ReflectorRows<T, Class> v(a, pivot, above + round * Class::column_lanes, above + k);
  const PivotColumn<T> column{pivot[above + k], v.norm2(group)};
  const Reflector<T> h = column.reflector();
  v.set_head(a, h.head);
  v.apply(group, h.sigma, a, round, first_column);
  return column;
}

/// A reflector's adjoint, as I + gain v v^H, but for the tail of v.
template <class T>
struct HeadAndGain {
  T head;
  T gain;
};

/// Multiplies `c` by the adjoint of the product of the reflectors whose tails are in `tile`.
/// `rest_of(k)` returns a `HeadAndGain`.
template <Group G, class T, class Class, class RestOf>
COVEY_DEVICE void apply_q_adjoint(G group, const T* tile, RestOf rest_of, Steps steps,
                                  Fragment<T, Class>& c) {
  COVEY_UNROLL
  for (int top = 0; top < Class::rows; top += Class::column_lanes) {
    COVEY_UNROLL_BY(1)
    for (int k = max(top, steps.begin); k < min(top + Class::column_lanes, steps.end); ++k) {
      ReflectorRows<T, Class> v(c, c.column_in(tile, k), top, k);
      const HeadAndGain<T> rest = rest_of(k);
      v.set_head(c, rest.head);
      v.apply(group, rest.gain, c, 0, every_column);
    }
  }
}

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

/// Sets `q` to the leading columns of the product of the reflectors in `tile`. Going backwards,
/// reflector k meets only the corner from row and column k on. Nothing is written to shared
/// memory, so there is no barrier.
template <Group G, class T, class Class>
COVEY_DEVICE void form_q(G group, const T* tile, const T* tau, Steps steps, bool positive_diagonal,
                         Fragment<T, Class>& q) {
  using Frag = Fragment<T, Class>;
  q.assign([&](int i, int j) {
    if (i != j) return Real<T>{0};
    return positive_diagonal && j < steps.end ? sign_of(q.column_in(tile, j)[j]) : 1;
  });
  COVEY_UNROLL
  for (int round = Frag::column_slots - 1; round >= 0; --round) {
    const int top = round * Class::column_lanes;
    COVEY_UNROLL_BY(1)
    for (int k = min(top + Class::column_lanes, steps.end) - 1; k >= max(top, steps.begin); --k) {
      ReflectorRows<T, Class> v(q, q.column_in(tile, k), top, k);
      v.set_head(q, 1);
      v.apply(group, -tau[k], q, round, k);
    }
  }
}

}  // namespace covey::kernels
