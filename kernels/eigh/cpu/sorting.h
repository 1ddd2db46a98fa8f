// Sorts the rows and columns of Hermitian matrices, each lane's in its own order.
#pragma once

#include "kernels/runtime/cpu/matrix.h"

namespace covey::kernels::cpu {

/// A permutation in the form of LAPACK's pivots: at step k, row k changes places with a later one.
template <class S, int Span>
class Sorting {
  using V = Real<S>;
  using Mask = typename V::Mask;

 public:
  Sorting(ChunkArena<Span>& arena, int n)
      : keys(arena.template take<V>(n)), n_(n), partners_(arena.template take<V>(n)) {}

  /// Sorts `keys`, with the least first, in the lanes that are `wanted`, and keeps the permutation.
  COVEY_ROUTINE void sort(const Mask& wanted) const {
    for (int k = 0; k < n_; ++k) {
      V least = keys[k];
      V partner = k;
      for (int j = k + 1; j < n_; ++j) {
        const Mask wins = wanted && keys[j] < least;
        least = select(wins, keys[j], least);
        partner = select(wins, j, partner);
      }
      partners_[k] = partner;
      for_each_partner(k, [&](int j, Mask moves) { exchange_where(moves, keys[k], keys[j]); });
    }
  }

  COVEY_ROUTINE void apply(const Matrix<S, Span>& a) const {
    for (int k = 0; k < n_; ++k) {
      for_each_partner(k, [&](int j, Mask moves) {
        for (int c = 0; c < a.chunks(); ++c) exchange_where(moves, a.column(k)[c], a.column(j)[c]);
        exchange_rows(a, k, j, moves);
      });
    }
  }

  /// Returns the rows of `v` to their first order.
  COVEY_ROUTINE void undo(const Matrix<S, Span>& v) const {
    for (int k = n_ - 1; k >= 0; --k)
      for_each_partner(k, [&](int j, Mask moves) { exchange_rows(v, k, j, moves); });
  }

  /// Where row i has gone.
  V place_of(int i) const {
    V place = i;
    for (int k = 0; k < n_; ++k)
      place = select(place == k, partners_[k], select(place == partners_[k], k, place));
    return place;
  }

  V* keys;

 private:
  void for_each_partner(int k, const auto& visit) const {
    for (int j = k + 1; j < n_; ++j) {
      if (const Mask moves = partners_[k] == j; simd::any(moves)) visit(j, moves);
    }
  }

  static void exchange_rows(Matrix<S, Span> a, int first, int second, Mask moves) {
    for (int j = 0; j < a.columns; ++j) {
      S x = a.get(first, j);
      S y = a.get(second, j);
      exchange_where(moves, x, y);
      a.set(first, j, x);
      a.set(second, j, y);
    }
  }

  int n_;
  V* partners_;
};

}  // namespace covey::kernels::cpu
