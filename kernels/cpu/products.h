// The inner loops: one column against a few others at once, which share its loads and give the
// multipliers independent sums to work on.
#pragma once

#include <type_traits>

#include "kernels/cpu/matrix.h"
#include "kernels/math/rank.h"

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

/// An upper triangle, with zeros on and below the diagonal in the chunks that it crosses, and the
/// reciprocals of its real diagonal apart.
template <class S, int Span>
struct Triangle {
  Matrix<S, Span> above;
  Real<S>* inverses;

  /// x = R^-1 x. If it `Grows`, each entry of x is `grown` before it is solved for.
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

  /// Cholesky: overwrites the Hermitian matrix in `above` with the R for which that is R^H R. A
  /// pivot that is not positive makes its inverse, and all later ones, NaN or Inf.
  void factor() const {
    for (int j = 0; j < above.columns; ++j) {
      const Column<S, Span> x = above.column(j);
      const Real<S> diagonal = real(x.get(j));
      x.update(j, above.rows, [](S, int) { return S{}; });
      solve_adjoint(above.columns_from(j, 1), 0, j);
      inverses[j] = root(diagonal - x.norm2(0, j)).inverse;
    }
  }
};

/// The probe of `kernels/math/rank.h`.
template <class S, int Span>
struct TriangleProbe {
  using V = Real<S>;

  Triangle<S, Span> r;
  V* norms2;
  Matrix<S, Span> w;

  V product(const auto& factor) const {
    V so_far = 1;
    for (int k = 0; k < w.rows; ++k) so_far = so_far * factor(norms2[k], r.inverses[k]);
    return so_far;
  }

  V sum(const auto& term) const {
    V so_far = 0;
    for (int k = 0; k < w.rows; ++k) {
      S entry = w.get(k, 0);
      so_far += term(entry, norms2[k]);
      w.set(k, 0, entry);
    }
    return so_far;
  }

  void solve_growing() const {
    w.clear();
    r.template solve<true>(w);
  }
  void solve_adjoint() const { r.solve_adjoint(w, 0, w.rows); }
  static bool all(typename V::Mask holds) { return !simd::any(!holds); }
};

}  // namespace covey::kernels::cpu
