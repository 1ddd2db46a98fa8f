// Reduces Av = lambda Bv to the standard problem of C = L^-1 A L^-H, where B = L L^H. Both matrices
// are first scaled on both sides, and sorted if A is graded, as in `kernels/eigh/gpu/pencil.h`.
#pragma once

#include "kernels/eigh/cpu/graded.h"
#include "kernels/eigh/cpu/sorting.h"
#include "kernels/primitives/cpu/cholesky.h"
#include "kernels/primitives/cpu/loading.h"
#include "kernels/runtime/cpu/matrix.h"

namespace covey::kernels::cpu {

/// Fills the upper triangle from the lower, and makes the diagonal real.
template <class S, int Span>
void mirror_lower(Matrix<S, Span> a) {
  for (int j = 0; j < a.columns; ++j) {
    for (int i = 0; i < j; ++i) a.set(i, j, conj(a.get(j, i)));
    if constexpr (is_complex<S>) a.set(j, j, real(a.get(j, j)));
  }
}

template <class S, int Span>
class Pencil {
  using V = Real<S>;

 public:
  Pencil(ChunkArena<Span>& arena, int n)
      : n_(n),
        l_{arena.template matrix<S>(n, n), arena.template take<V>(n)},
        spare_(arena.template matrix<S>(n, 2)),
        exponents_(arena.template matrix<V>(n, 1)),
        sorting_(arena, n) {}

  /// Where the caller puts the whole of B.
  Matrix<S, Span> b() const { return l_.entries; }

  struct Reduced {
    V exponent = 0;  ///< The pencil's eigenvalues are those of C, times 2^this.
    typename V::Mask is_definite{true};
    bool is_sorted = false;  ///< In any lane.
  };

  /// Overwrites `a` with C.
  COVEY_ROUTINE Reduced reduce(Matrix<S, Span> a, V loading) const {
    const V exponent = equilibrate(a, loading);
    const bool is_sorted = sort_if_graded(a);
    const auto is_definite = factor();
    l_.solve(a);
    for (int j = 0; j < n_; ++j) {
      for (int i = 0; i <= j; ++i) {
        const S upper = a.get(i, j);
        a.set(i, j, conj(a.get(j, i)));
        a.set(j, i, conj(upper));
      }
    }
    l_.solve(a);
    mirror_lower(a);
    return {exponent, is_definite, is_sorted};
  }

  /// The row of C that stands for row i of A.
  V place_of(int i, const Reduced& reduced) const {
    return reduced.is_sorted ? sorting_.place_of(i) : i;
  }

  /// Turns eigenvectors of C into those of the pencil.
  void restore(Matrix<S, Span> y, const Reduced& reduced) const {
    l_.solve_adjoint(y);
    if (reduced.is_sorted) sorting_.undo(y);
    for (int j = 0; j < y.columns; ++j)
      y.column(j).update(0, n_,
                         [&](S x, int c) { return x * power_of_two(-exponents_.column(0)[c]); });
  }

 private:
  V equilibrate(Matrix<S, Span> a, V loading) const {
    const auto diagonal = [&](int i) { return real(b().get(i, i)); };
    const auto load = DiagonalLoad<V>::of(loading, n_, diagonal);
    exponents_.clear();
    for (int i = 0; i < n_; ++i) exponents_.set(i, 0, load.row_exponent(diagonal(i)));
    const auto shift = [&](int c, int j) {
      return -exponents_.column(0)[c] - exponents_.get(j, 0);
    };

    V largest = -4 * Format<V>::bias;
    for (int j = 0; j < n_; ++j) {
      for (int c = 0; c < a.chunks(); ++c) {
        const V own = exponent_of(magnitude_of(a.column(j)[c])) + shift(c, j);
        largest = select(Column<S, Span>::rows_of(c) < n_, max(largest, own), largest);
      }
    }
    largest = greatest<Span>(largest) - pencil_exponent<V>;
    for (int j = 0; j < n_; ++j) {
      a.column(j).update(0, n_,
                         [&](S x, int c) { return AnyPowerOfTwo(shift(c, j) - largest).times(x); });
      b().column(j).update(0, n_, [&](S x, int c) { return AnyPowerOfTwo(shift(c, j)).times(x); });
      b().set(j, j, diagonal(j) + load.times_power_of_two(-2 * exponents_.get(j, 0)));
    }
    return largest;
  }

  bool sort_if_graded(Matrix<S, Span> a) const {
    for (int i = 0; i < n_; ++i) sorting_.keys[i] = real(a.get(i, i)) / real(b().get(i, i));
    const auto is_graded = has_wide_diagonal<V>(n_, [&](int i) { return sorting_.keys[i]; });
    if (!simd::any(is_graded)) return false;
    sorting_.sort(is_graded);
    sorting_.apply(a);
    sorting_.apply(b());
    return true;
  }

  /// Overwrites B with L, and returns whether B `is_safely_definite`.
  auto factor() const {
    const Matrix<S, Span> diagonal = spare_;
    for (int j = 0; j < n_; ++j) diagonal.set(j, 0, b().get(j, j));
    cholesky(l_);
    V trace = 0;
    const Matrix<S, Span> unit = spare_.columns_from(1, 1);
    for (int j = 0; j < n_; ++j) {
      unit.clear();
      unit.set(j, 0, V{1});
      l_.solve(unit, j);
      trace += unit.column(0).norm2(j, n_) * real(diagonal.get(j, 0));
    }
    return is_safely_definite(trace);
  }

  int n_;
  LowerTriangle<S, Span> l_;
  Matrix<S, Span> spare_;
  Matrix<V, Span> exponents_;
  Sorting<S, Span> sorting_;
};

}  // namespace covey::kernels::cpu
