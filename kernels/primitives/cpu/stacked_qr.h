// QR of a triangle stacked on dense rows, as in `kernels/primitives/gpu/stacked_factors.h`: [top;
// rows] = Q [R; 0].
#pragma once

#include <cstdint>

#include "kernels/math/stacked_reflector.h"
#include "kernels/primitives/cpu/product.h"
#include "kernels/runtime/cpu/matrix.h"

namespace covey::kernels::cpu {

/// Columns that are stacked as the matrix is: an entry for each of its columns, over one for each
/// dense row.
template <class S, int Span>
struct StackedColumns {
  Matrix<S, Span> top;
  Matrix<S, Span> bottom;

  StackedColumns columns_from(int first, int count) const {
    return {top.columns_from(first, count), bottom.columns_from(first, count)};
  }
};

template <class S, int Span>
struct StackedQr {
  using V = Real<S>;

  StackedQr(ChunkArena<Span>& arena, std::int64_t rows, std::int64_t columns)
      : a{arena.template matrix<S>(columns, columns), arena.template matrix<S>(rows, columns)},
        shifts(arena.template matrix<V>(columns, 1)),
        reflectors(arena.template take<StackedReflector<S>>(columns)) {}

  /// Scales the columns, and leaves R above the top's diagonal, with zeros on it, and the
  /// reflectors' tails in the bottom. Returns the largest magnitude in the input.
  V factor() const {
    const int n = a.top.columns;
    const int m = a.bottom.rows;
    V largest = 0;
    shifts.clear();
    for (int j = 0; j < n; ++j) {
      const V peak = max(a.top.column(j).largest(0, j + 1), a.bottom.column(j).largest(0, m));
      const V shift = shift_for(peak, column_exponent<V>);
      a.top.column(j).scale(0, j + 1, power_of_two(shift));
      a.bottom.column(j).scale(0, m, power_of_two(shift));
      shifts.set(j, 0, shift);
      largest = max(largest, peak);
    }
    for (int first = 0, width = a.bottom.panel_width(); first < n; first += width) {
      const int end = min(first + width, n);
      for (int k = 0; k < end; ++k) {
        if (k >= first) {
          reflectors[k] = StackedReflector<S>::of(a.top.get(k, k), a.bottom.column(k).norm2(0, m));
          a.top.set(k, k, S{});
        }
        if (const int next = max(first, k + 1); next < end)
          reflect(k, true, a.columns_from(next, end - next));
      }
    }
    return largest;
  }

  /// Applies reflector k, or its adjoint.
  COVEY_ROUTINE void reflect(int k, bool adjoint, const StackedColumns<S, Span>& given) const {
    const StackedColumns<S, Span> whole = given;
    const StackedReflector<S>& h = reflectors[k];
    const Column<S, Span> tail = a.bottom.column(k);
    in_blocks<4>(0, whole.top.columns, [&]<int Count>(int first) {
      const StackedColumns<S, Span> x = whole.columns_from(first, Count);
      S weights[Count]{};
      add_dots(tail, x.bottom, 0, x.bottom.chunks(), weights);
      COVEY_UNROLLED
      for (int j = 0; j < Count; ++j) {
        const S dot = total<Span>(weights[j]);
        const S above = x.top.get(k, j);
        weights[j] = h.weight(above, dot, adjoint);
        x.top.set(
            k, j,
            adjoint ? h.change_of(above, dot) - above : add_product(above, h.head, weights[j]));
      }
      add_multiples(tail, x.bottom, 0, x.bottom.chunks(), weights);
    });
  }

  V diagonal(int k) const { return reflectors[k].beta; }

  StackedColumns<S, Span> a;
  Matrix<V, Span> shifts;  ///< The exponents by which the columns are scaled.
  StackedReflector<S>* reflectors;
};

}  // namespace covey::kernels::cpu
