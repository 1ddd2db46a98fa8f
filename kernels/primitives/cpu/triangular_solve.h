// Triangular solves, as in BLAS's trsm. Both run down the triangle's columns: a solve subtracts
// multiples of them, and a solve with the adjoint takes dot products with them.
#pragma once

#include "kernels/math/rank.h"
#include "kernels/primitives/cpu/product.h"

namespace covey::kernels::cpu {

/// In the chunks that the diagonal crosses, `entries` has zeros on it and beyond it. The diagonal's
/// reciprocals lie apart, and may be complex.
template <bool IsUpper, class S, int Span, class Inverse = Real<S>>
struct Triangular {
  Matrix<S, Span> entries;
  Inverse* inverses;

  /// x = T^-1 x. Where T is lower, x may be known to be zero above row `top`. If `Grows`, each
  /// entry of x is `grown` before it is solved for.
  template <bool Grows = false>
  COVEY_ROUTINE void solve(Matrix<S, Span> x, int top = 0) const {
    const Triangular t = *this;
    const int n = t.entries.columns;
    const int first_band = top / band;
    const int bands = ceil_div(n, band);
    constexpr int most = Span > 1 && !Grows && product_chunks<S> >= 4 ? 8 : 4;
    in_blocks<most>(0, x.columns, [&]<int Count>(int first) {
      const Matrix<S, Span> block = x.columns_from(first, Count);
      for (int turn = first_band; turn < bands; ++turn) {
        const int begin = (IsUpper ? bands - 1 - turn : turn) * band;
        const int end = min(begin + band, n);
        subtract_product<Count>(
            t.entries, IsUpper ? end : top, IsUpper ? n : begin,
            [&](int k, int j) { return block.get(k, j); }, block, Column<S, Span>::chunk_of(begin),
            Column<S, Span>::chunks_for(end));
        if constexpr (Span == 1) {
          t.template solve_band<Count, Grows>(block, max(begin, top), end);
        } else {
          t.template solve_two_chunks<Count, Grows>(block, max(begin, top), end);
        }
      }
    });
  }

  /// x = T^-H x, likewise.
  template <bool Grows = false>
  COVEY_ROUTINE void solve_adjoint(Matrix<S, Span> x) const {
    const Triangular t = *this;
    const int n = t.entries.columns;
    in_blocks<4>(0, x.columns, [&]<int Count>(int first) {
      const Matrix<S, Span> block = x.columns_from(first, Count);
      for (int turn = 0; turn < n; ++turn) {
        const int k = IsUpper ? turn : n - 1 - turn;
        S known[Count]{};
        add_dots(t.entries.column(k), block, first_chunk(k, 0), end_chunk(k, n), known);
        COVEY_UNROLLED
        for (int j = 0; j < Count; ++j) {
          const S rest = block.get(k, j) - total<Span>(known[j]);
          block.set(k, j, (Grows ? grown(rest) : rest) * conj(t.inverses[k]));
        }
      }
    });
  }

 private:
  /// The rows whose sums stay in registers while all that are solved are subtracted.
  static constexpr int band = Span == 1 ? 4 : 2 * Span;

  /// The chunks of column k that lie off the diagonal, among the rows from `begin` to `end`.
  static int first_chunk(int k, int begin) {
    return Column<S, Span>::chunk_of(IsUpper ? begin : k + 1);
  }
  static int end_chunk(int k, int end) { return Column<S, Span>::chunks_for(IsUpper ? k : end); }

  template <int Count, bool Grows>
  void solve_band(Matrix<S, Span> block, int begin, int end) const {
    for (int turn = begin; turn < end; ++turn) {
      const int k = IsUpper ? end - 1 - (turn - begin) : turn;
      S weights[Count];
      COVEY_UNROLLED
      for (int j = 0; j < Count; ++j) {
        const S solved = (Grows ? grown(block.get(k, j)) : block.get(k, j)) * inverses[k];
        block.set(k, j, solved);
        weights[j] = -solved;
      }
      add_multiples(entries.column(k), block, first_chunk(k, begin), end_chunk(k, end), weights);
    }
  }

  /// `solve_band` where the lanes are rows. Each step would wait for the last one's stores, so a
  /// chunk is solved in registers.
  template <int Count, bool Grows>
  void solve_two_chunks(Matrix<S, Span> block, int begin, int end) const {
    const int middle = min(round_up(begin + 1, Span), end);
    for (int turn = 0; turn < 2; ++turn) {
      const bool is_top = (turn == 0) != IsUpper;
      const int first = is_top ? begin : middle;
      const int last = is_top ? middle : end;
      if (first == last) continue;
      const int c = Column<S, Span>::chunk_of(first);
      subtract_product<Count>(
          entries, IsUpper ? last : begin, IsUpper ? end : first,
          [&](int k, int j) { return block.get(k, j); }, block, c, c + 1);
      solve_chunk<Count, Grows>(block, first, last);
    }
  }

  template <int Count, bool Grows>
  void solve_chunk(Matrix<S, Span> block, int begin, int end) const {
    const int c = Column<S, Span>::chunk_of(begin);
    S x[Count];
    COVEY_UNROLLED
    for (int j = 0; j < Count; ++j) x[j] = block.column(j)[c];
    for (int turn = begin; turn < end; ++turn) {
      const int k = IsUpper ? end - 1 - (turn - begin) : turn;
      const Real<S> rows = Column<S, Span>::rows_of(c);
      const S column = select(IsUpper ? rows < k : rows > k, entries.column(k)[c], S{});
      COVEY_UNROLLED
      for (int j = 0; j < Count; ++j) {
        const S rest = lane_of(x[j], k - c * Span);
        const S solved = (Grows ? grown(rest) : rest) * inverses[k];
        x[j] = select(rows == k, solved, add_product(x[j], column, -solved));
      }
    }
    COVEY_UNROLLED
    for (int j = 0; j < Count; ++j) block.column(j)[c] = x[j];
  }
};

template <class S, int Span>
using UpperTriangle = Triangular<true, S, Span>;
template <class S, int Span>
using LowerTriangle = Triangular<false, S, Span>;

}  // namespace covey::kernels::cpu
