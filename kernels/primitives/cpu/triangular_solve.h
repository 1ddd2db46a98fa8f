// Triangular solves, as in BLAS's trsm.
#pragma once

#include "kernels/math/rank.h"
#include "kernels/primitives/cpu/product.h"

namespace covey::kernels::cpu {

/// An upper triangle, with zeros on and below the diagonal in the chunks that it crosses, and the
/// reciprocals of its real diagonal apart.
template <class S, int Span>
struct UpperTriangle {
  Matrix<S, Span> above;
  Real<S>* inverses;

  /// x = R^-1 x. If `Grows`, each entry of x is `grown` before it is solved for.
  template <bool Grows = false>
  COVEY_ROUTINE void solve(Matrix<S, Span> x) const {
    const Matrix<S, Span> r = above;
    in_blocks<4>(0, x.columns, [&]<int Count>(int first) {
      const Matrix<S, Span> block = x.columns_from(first, Count);
      for (int k = r.columns - 1; k >= 0; --k) {
        S weights[Count];
        COVEY_UNROLLED
        for (int j = 0; j < Count; ++j) {
          weights[j] = (Grows ? grown(block.get(k, j)) : block.get(k, j)) * -inverses[k];
          block.set(k, j, -weights[j]);
        }
        add_multiples(r.column(k), block, 0, Column<S, Span>::chunks_for(k), weights);
      }
    });
  }

  /// x = R^-H x, for the rows from `begin` to `end`. Those above are solved, or zero.
  COVEY_ROUTINE void solve_adjoint(Matrix<S, Span> x, int begin, int end) const {
    const Matrix<S, Span> r = above;
    in_blocks<4>(0, x.columns, [&]<int Count>(int first) {
      const Matrix<S, Span> block = x.columns_from(first, Count);
      for (int k = begin; k < end; ++k) {
        S known[Count]{};
        add_dots(r.column(k), block, 0, Column<S, Span>::chunks_for(k), known);
        COVEY_UNROLLED
        for (int j = 0; j < Count; ++j)
          block.set(k, j, (block.get(k, j) - total<Span>(known[j])) * inverses[k]);
      }
    });
  }
};

}  // namespace covey::kernels::cpu
