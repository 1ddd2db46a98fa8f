// Householder reduction to real bidiagonal form, as in LAPACK's gebd2, and the way back for the
// singular vectors. A matrix that is tall enough is first taken to its R, as in gesvd.
#pragma once

#include "kernels/primitives/cpu/qr.h"
#include "kernels/runtime/cpu/prefetch.h"

namespace covey::kernels::cpu {

template <class S, int Span>
class Reduction {
  using V = Real<S>;

 public:
  Reduction(ChunkArena<Span>& arena, int m, int n)
      : a(arena.template matrix<S>(m, n)),
        takes_qr_first_(m >= zen::svd_rows_per_column_for_qr * n + zen::svd_extra_rows_for_qr),
        core_(takes_qr_first_ ? arena.template matrix<S>(n, n) : a),
        rows_(arena.template matrix<S>(n, n)),
        taus_(arena.template matrix<S>(n, 3)),
        image_(arena.template matrix<S>(core_.rows, 1)) {}

  /// Writes the diagonal to `d`, and the entries above it from `e[1]` on.
  COVEY_ROUTINE void bidiagonalise(V* d, V* e, Prefetch next_pack) const {
    const int n = a.columns;
    if (takes_qr_first_) {
      triangularise(a, tau_of_qr());
      for (int j = 0; j < n; ++j) core_.column(j).assign(n, a.column(j), j + 1);
    }
    for (int k = 0; k < n; ++k) {
      next_pack.take_turn();
      if (k < reflectors_of_columns()) qr_step(core_, tau_of_columns(), k);
      d[k] = real(core_.get(k, k));
      e[k + 1] = k + 1 < n ? reflect_row(k) : 0;
    }
  }

  /// These two take vectors of the bidiagonal matrix, with zeros below, to those of `a`.
  void restore_long(Matrix<S, Span> z) const {
    Reflectors<S, Span>{core_.columns_from(0, reflectors_of_columns()), tau_of_columns()}.multiply(
        z.first_rows(core_.rows), false);
    if (takes_qr_first_) Reflectors<S, Span>{a, tau_of_qr()}.multiply(z, false);
  }
  void restore_short(Matrix<S, Span> z) const {
    Reflectors<S, Span>{rows_.columns_from(0, reflectors_of_rows()), tau_of_rows(), 1}.multiply(
        z, false);
  }

  /// The product of all the reflectors' determinants, for a real square matrix.
  V orientation() const {
    V sign = 1;
    for (int k = 0; k < reflectors_of_columns(); ++k)
      sign = select(is_zero(tau_of_columns().get(k)), sign, -sign);
    for (int k = 0; k < reflectors_of_rows(); ++k)
      sign = select(is_zero(tau_of_rows().get(k)), sign, -sign);
    return sign;
  }

  Matrix<S, Span> a;

 private:
  /// A reflector of one entry only makes that real.
  static int reflectors_for(int length) { return max(length - (is_complex<S> ? 0 : 1), 0); }
  int reflectors_of_columns() const { return min(reflectors_for(core_.rows), a.columns); }
  int reflectors_of_rows() const { return reflectors_for(a.columns - 1); }

  Column<S, Span> tau_of_qr() const { return taus_.column(0); }
  Column<S, Span> tau_of_columns() const { return taus_.column(1); }
  Column<S, Span> tau_of_rows() const { return taus_.column(2); }

  /// Makes the reflector H of row k, and replaces each later row y with H^H y. Returns beta.
  /// Earlier rows in the same chunks are spoilt too, but have been read.
  V reflect_row(int k) const {
    const Matrix<S, Span> core = core_;
    const int n = core.columns;
    if (k == reflectors_of_rows()) return real(core.get(k, k + 1));
    const Column<S, Span> v = rows_.column(k);
    for (int c = v.chunk_of(k + 1); Span > 1 && c < rows_.chunks(); ++c) v[c] = S{};
    for (int j = k + 1; j < n; ++j) v.set(j, core.get(k, j));
    const S tau = make_reflector(v, k + 1, n);
    tau_of_rows().set(k, tau);
    const V beta = real(v.get(k + 1));

    const int top = v.chunk_of(k + 1);
    const Column<S, Span> image = image_.column(0);
    v.set(k + 1, V{1});
    for (int c = top; c < core.chunks(); ++c) image[c] = S{};
    subtract_product<1>(
        core, k + 1, n, [&](int j, int) { return conj(v.get(j)); }, image_, top, core.chunks());
    in_blocks<4>(k + 1, n, [&]<int Count>(int first) {
      S weights[Count];
      COVEY_UNROLLED
      for (int j = 0; j < Count; ++j) weights[j] = conj(tau) * v.get(first + j);
      add_multiples(image, core.columns_from(first), top, core.chunks(), weights);
    });
    return beta;
  }

  bool takes_qr_first_;
  Matrix<S, Span> core_;  ///< What is bidiagonalised. It keeps the reflectors of its columns.
  Matrix<S, Span> rows_;  ///< The reflectors of its rows, as columns.
  Matrix<S, Span> taus_;
  Matrix<S, Span> image_;
};

}  // namespace covey::kernels::cpu
