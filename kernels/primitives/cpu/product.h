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

/// So many chunks of four columns take half of the registers. Only AVX-512 has 32.
template <class S>
inline constexpr int product_chunks =
    (sizeof(xsimd::batch<float>) < 64 ? 2 : 4) / (is_complex<S> ? 2 : 1);

/// From the chunks from `top` to `bottom` of x's first columns, subtracts the columns of `a` from
/// `begin` to `end`, each times `weight(its number, x's column)`. The sums stay in registers.
template <int Count, class S, int Span, class Weight>
void subtract_product(Matrix<S, Span> a, int begin, int end, const Weight& weight,
                      Matrix<S, Span> x, int top, int bottom) {
  if (begin >= end) return;
  in_blocks<max(product_chunks<S> * 4 / max(Count, 4), 1)>(top, bottom, [&]<int Chunks>(int first) {
    S sums[Count][Chunks]{};
    const auto for_each_sum = [&](const auto& visit) {
      COVEY_UNROLLED
      for (int j = 0; j < Count; ++j) {
        COVEY_UNROLLED
        for (int c = 0; c < Chunks; ++c) visit(sums[j][c], first + c, j);
      }
    };
    for (int k = begin; k < end; ++k) {
      for_each_sum(
          [&](S& sum, int c, int j) { sum = add_product(sum, a.column(k)[c], weight(k, j)); });
    }
    for_each_sum([&](S sum, int c, int j) { x.column(j)[c] = x.column(j)[c] - sum; });
  });
}

}  // namespace covey::kernels::cpu
