// Householder QR with block reflectors, as in LAPACK's geqrt, for a matrix that is packed along.
//
// One reflector takes a sum across a chunk's lanes for every column. A block of them is
// Q^H = I - V T^H V^H, and with V^H stored by itself that is two products with no such sum.
#pragma once

#include "kernels/primitives/cpu/qr.h"
#include "kernels/primitives/cpu/triangular_solve.h"

namespace covey::kernels::cpu {

template <class S, int Span>
class BlockReflectors {
  using Entries = Matrix<S, Span>;
  static constexpr int width = zen::block_reflector_width;
  static_assert(width % Span == 0);

 public:
  /// For a square matrix of order n.
  BlockReflectors(ChunkArena<Span>& arena, int n)
      : rows_(round_up(n, Span)),
        v_(arena.template matrix<S>(n, width)),
        adjoints_(arena.template matrix<S>(width, n / width * rows_)),
        products_(arena.template matrix<S>(n, n / width * width)),
        gram_{arena.template matrix<S>(width, width), arena.template take<S>(width)},
        small_(arena.template matrix<S>(width, width)) {}

  /// Overwrites scaled columns with R and the reflectors.
  void triangularise(Entries a, Column<S, Span> tau) const {
    for (int first = 0; first < a.columns; first += width) {
      const Entries so_far = a.columns_from(0, first + width);
      for (int k = first; k < so_far.columns; ++k) qr_step(so_far, tau, k);
      if (first + width > a.columns) return;
      gather_block(a, tau, first);
      apply_block(first, a.columns_from(first + width));
    }
  }

  /// c = Q^H c, once `a` is triangularised.
  void apply_adjoint(Entries a, Column<S, Span> tau, Entries c) const {
    int k = 0;
    for (; k + width <= a.columns; k += width) apply_block(k, c);
    for (; k < a.columns; ++k) apply_reflector(a.column(k), k, conj(tau.get(k)), c);
  }

 private:
  /// -V^H of the block whose first reflector is `first`.
  Entries adjoint(int first) const { return adjoints_.columns_from(first / width * rows_, rows_); }

  /// c -= a b, for the rows of c from chunk `top` on and the rows of b from `begin` on.
  template <int Most>
  static void subtract(Entries a, Entries b, int begin, Entries c, int top) {
    in_blocks<Most>(0, c.columns, [&]<int Count>(int first) {
      const Entries weights = b.columns_from(first);
      subtract_product<Count>(
          a, begin, b.rows, [&](int k, int j) { return weights.get(k, j); }, c.columns_from(first),
          top, c.chunks());
    });
  }

  /// w = V^H c. Its columns are short, so more of them fill the registers.
  void project(int first, Entries c, Entries w) const {
    w.clear();
    subtract<2 * width / Span <= product_chunks<S> ? 8 : 4>(adjoint(first), c, first, w, 0);
  }

  COVEY_ROUTINE void gather_block(const Entries& a, Column<S, Span> tau, int first) const {
    const int top = Column<S, Span>::chunk_of(first);
    for (int j = 0; j < width; ++j) {
      for (int c = top; c < v_.chunks(); ++c)
        v_.column(j)[c] = a.column(first + j).headed(first + j, c);
    }
    for (int c = top; c < v_.chunks(); ++c) {
      for (int j = 0; j < width; j += Span) {
        S square[Span];
        for (int i = 0; i < Span; ++i) square[i] = -conj(v_.column(j + i)[c]);
        transpose(square);
        for (int i = 0; i < Span; ++i) adjoint(first).column(c * Span + i)[j / Span] = square[i];
      }
    }

    // T^-H is V^H V below its diagonal, and 1 / conj(tau) on it.
    project(first, v_, gram_.entries);
    small_.clear();
    for (int j = 0; j < width; ++j) {
      gram_.entries.column(j).update(0, j + 1, [](S, int) { return S{}; });
      gram_.inverses[j] = conj(tau.get(first + j));
      small_.set(j, j, Real<S>{-1});
    }
    gram_.solve(small_);
    const Entries product = products_.columns_from(first, width);
    product.clear();
    subtract<4>(v_, small_, 0, product, top);
  }

  COVEY_ROUTINE void apply_block(int first, const Entries& all) const {
    for (int done = 0; done < all.columns; done += width) {
      const Entries c = all.columns_from(done, width);
      const Entries w = small_.columns_from(0, c.columns);
      project(first, c, w);
      subtract<4>(products_.columns_from(first), w, 0, c, Column<S, Span>::chunk_of(first));
    }
  }

  int rows_;          ///< With the padding.
  Entries v_;         ///< Of the latest block, with its ones and zeros.
  Entries adjoints_;  ///< Of every block, side by side.
  Entries products_;  ///< Likewise, V T^H.
  Triangular<false, S, Span, S> gram_;
  Entries small_;
};

}  // namespace covey::kernels::cpu
