// The inner loops: one column against a few others at once, which share its loads and give the
// multipliers independent sums to work on.
#pragma once

#include "kernels/runtime/cpu/matrix.h"

namespace covey::kernels::cpu {

/// Adds the products of conj(v) and each of the first columns of x, chunk by chunk.
template <int Count, class S, int Span>
void add_dots(Column<S, Span> v, Matrix<S, Span> x, int begin, int end, S (&sums)[Count]) {
  sum_in_runs(begin, end, sums, [&](int first, int last, auto& run) {
    for (int c = first; c < last; ++c) {
      const S entry = conj(v[c]);
      COVEY_UNROLLED
      for (int j = 0; j < Count; ++j) run[j] = add_product(run[j], entry, x.column(j)[c]);
    }
  });
}

/// Adds a multiple of v to each of the first columns of x.
template <int Count, class S, int Span>
void add_multiples(Column<S, Span> v, Matrix<S, Span> x, int begin, int end,
                   const S (&weights)[Count]) {
  for (int c = begin; c < end; ++c) {
    const S entry = v[c];
    COVEY_UNROLLED
    for (int j = 0; j < Count; ++j) x.column(j)[c] = add_product(x.column(j)[c], entry, weights[j]);
  }
}

}  // namespace covey::kernels::cpu
