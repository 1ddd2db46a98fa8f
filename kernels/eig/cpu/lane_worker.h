// The worker of `kernels/eig/worker.h` that is a CPU vector, for both ways to pack.
#pragma once

#include "kernels/eig/worker.h"
#include "kernels/runtime/cpu/matrix.h"

namespace covey::kernels::cpu {

/// What `for_rows` visits.
struct ChunkOfRows {
  int number;
};

/// A matrix or a vector, with the accessors that the eigensolver uses.
template <class S, int Span>
struct EigArray {
  Matrix<S, Span> matrix;

  S get(ChunkOfRows rows, int j = 0) const { return matrix.column(j)[rows.number]; }
  S get(int i, int j = 0) const { return matrix.get(i, j); }
  void set(ChunkOfRows rows, int j, S x) const { matrix.column(j)[rows.number] = x; }
  void set(auto i, S x) const { set(i, 0, x); }

  /// Packed along, a sweep sets neighbouring rows in turn. A store of just the entry spares each
  /// the wait for the last one's chunk.
  void set(int i, int j, S x) const {
    if constexpr (Span == 1) {
      matrix.set(i, j, x);
    } else {
      auto* const entries = reinterpret_cast<typename Real<S>::Entry*>(
          &matrix.column(j)[Column<S, Span>::chunk_of(i)]);
      entries[i & (Span - 1)] = real(x).all.first();
      if constexpr (is_complex<S>) entries[Span + (i & (Span - 1))] = x.im.all.first();
    }
  }
};

template <int Span>
struct EigArrays {
  template <class S>
  using Of = EigArray<S, Span>;
};

template <class S, int Span>
class LaneWorker : public EigVectors<EigArrays<Span>::template Of, S, Real<S>> {
  using V = Real<S>;
  using C = Complex<V>;

 public:
  using Scalar = S;
  using Index = V;
  using Mask = typename V::Mask;

  LaneWorker(ChunkArena<Span>& arena, int n, bool has_vectors) : n_(n), has_vectors_(has_vectors) {
    const auto take = [&]<class Chunk>(EigArray<Chunk, Span>& array, int columns) {
      array.matrix = arena.template matrix<Chunk>(n, columns);
    };
    const int if_vectors = has_vectors ? 1 : 0;
    take(h, n);
    take(z, n * if_vectors);
    take(this->units, 1);
    take(this->reflector, 1);
    take(this->values, 1);
    take(this->sizes, 1);
    take(this->places, if_vectors);
    take(this->right_side, if_vectors);
    take(this->eigenvector, if_vectors);
    take(sorted_values, 1);
    take(sorted_vectors, n * if_vectors);
  }

  int n() const { return n_; }
  bool has_vectors() const { return has_vectors_; }

  static void in_order(int begin, int end, auto visit) {
    for (int k = begin; k < end; ++k) visit(k);
  }
  static void in_reverse(int begin, int end, auto visit) {
    for (int k = end - 1; k >= begin; --k) visit(k);
  }
  static void for_columns(int begin, int end, auto visit) { in_order(begin, end, visit); }
  static void for_rows(int begin, int end, auto visit) {
    in_order(Column<S, Span>::chunk_of(begin), Column<S, Span>::chunks_for(end),
             [&](int c) { visit(ChunkOfRows{c}); });
  }
  static void down_column(int begin, int end, auto visit) { for_rows(begin, end, visit); }
  static V number_of(ChunkOfRows rows) { return Column<S, Span>::rows_of(rows.number); }
  static void once(auto act) { act(); }

  static void at(V index, int begin, int end, auto visit) {
    if constexpr (Span == 1) {
      in_order(begin, end, [&](int k) {
        if (any(index == k)) visit(k, index == k);
      });
    } else if (const int k = least(index); begin <= k && k < end) {
      visit(k, Mask(true));
    }
  }

  static V sum_of_columns(V x) { return x; }
  static V max_of_columns(V x) { return x; }
  static V sum_of_rows(V x) { return total<Span>(x); }
  static V max_of_rows(V x) { return cpu::greatest<Span>(x); }
  static S sum_down_column(S x) { return total<Span>(x); }

  static bool any(Mask holds) { return simd::any(holds); }
  static bool any_in_lockstep(Mask holds) { return any(holds); }
  static int greatest(V index) {
    return static_cast<int>(cpu::greatest<V::size / Span>(index).all.first());
  }
  static int least(V index) { return -greatest(-index); }
  static void sync() {}

  void put_value(V place, C value) const {
    at(place, 0, n_, [&](int k, Mask is_here) {
      sorted_values.set(k, select(is_here, value, sorted_values.get(k)));
    });
  }
  void put_vector(V place, Mask is_due, auto entry) const {
    at(select(is_due, place, -1), 0, n_, [&](int k, Mask is_here) {
      for_rows(0, n_, [&](ChunkOfRows rows) {
        sorted_vectors.set(rows, k, select(is_here, entry(rows), sorted_vectors.get(rows, k)));
      });
    });
  }

  EigArray<S, Span> h;
  EigArray<S, Span> z;
  EigArray<C, Span> sorted_values;
  EigArray<C, Span> sorted_vectors;

 private:
  int n_;
  bool has_vectors_;
};

}  // namespace covey::kernels::cpu
