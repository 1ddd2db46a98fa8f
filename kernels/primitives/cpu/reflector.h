// Householder reflectors H = I - tau v v^H, as LAPACK's larfg, larf, unm2r and ung2r have them.
#pragma once

#include "kernels/math/reflector.h"
#include "kernels/primitives/cpu/product.h"
#include "kernels/runtime/cpu/matrix.h"

namespace covey::kernels::cpu {

/// Overwrites the rows from k to `rows` with beta and the reflector's vector, and returns tau.
template <class S, int Span>
S make_reflector(Column<S, Span> x, int k, int rows) {
  const Reflector<S> h = reflector_for(x.get(k), x.norm2(k + 1, rows));
  x.scale(k + 1, rows, h.tail_scale);
  x.set(k, h.beta);
  return h.tau;
}

/// a -= tau v (v^H a), where v is taken to be 1 in row k and zero above.
template <class S, int Span>
COVEY_ROUTINE void apply_reflector(Column<S, Span> v, int k, const S& tau,
                                   const Matrix<S, Span>& whole) {
  const Matrix<S, Span> a = whole;
  const int top = v.chunk_of(k);
  const S head = v.headed(k, top);
  const S gain = -tau;
  in_blocks<4>(0, a.columns, [&]<int Count>(int first) {
    const Matrix<S, Span> x = a.columns_from(first, Count);
    S weights[Count];
    COVEY_UNROLLED
    for (int j = 0; j < Count; ++j)
      weights[j] = Span == 1 ? x.column(j)[top] : conj(head) * x.column(j)[top];
    add_dots(v, x, top + 1, a.chunks(), weights);
    COVEY_UNROLLED
    for (int j = 0; j < Count; ++j) {
      weights[j] = gain * total<Span>(weights[j]);
      S& entry = x.column(j)[top];
      entry = Span == 1 ? entry + weights[j] : add_product(entry, head, weights[j]);
    }
    add_multiples(v, x, top + 1, a.chunks(), weights);
  });
}

/// `apply_reflector` for one reflector and then another, in half the passes over `a`. The second
/// vector's product with the updated column follows from its product with the first vector.
template <class S, int Span>
COVEY_ROUTINE void apply_two_reflectors(const Column<S, Span> (&vectors)[2], const int (&k)[2],
                                        const S (&tau)[2], const Matrix<S, Span>& whole) {
  const Matrix<S, Span> a = whole;
  const Column<S, Span> u = vectors[0];
  const Column<S, Span> v = vectors[1];
  const int top = u.chunk_of(min(k[0], k[1]));
  const int body = u.chunk_of(max(k[0], k[1])) + 1;
  const auto for_each_chunk = [&](int begin, int end, const auto& visit) {
    for (; begin < body; ++begin) visit(begin, u.headed(k[0], begin), v.headed(k[1], begin));
    for (; begin < end; ++begin) visit(begin, u[begin], v[begin]);
  };
  // Only AVX-512 has the registers for sixteen sums.
  constexpr int most = is_complex<S> && sizeof(xsimd::batch<float>) < 64 ? 2 : 4;
  in_blocks<most>(0, a.columns, [&]<int Count>(int first) {
    const Matrix<S, Span> x = a.columns_from(first, Count);
    S sums[2 * Count + 1]{};
    sum_in_runs(top, a.chunks(), sums, [&](int begin, int end, auto& run) {
      for_each_chunk(begin, end, [&](int c, S of_u, S of_v) {
        COVEY_UNROLLED
        for (int j = 0; j < Count; ++j) {
          run[j] = add_product(run[j], conj(of_u), x.column(j)[c]);
          run[Count + j] = add_product(run[Count + j], conj(of_v), x.column(j)[c]);
        }
        run[2 * Count] = add_product(run[2 * Count], conj(of_v), of_u);
      });
    });
    const S overlap = total<Span>(sums[2 * Count]);
    COVEY_UNROLLED
    for (int j = 0; j < Count; ++j) {
      sums[j] = -tau[0] * total<Span>(sums[j]);
      sums[Count + j] = -tau[1] * add_product(total<Span>(sums[Count + j]), overlap, sums[j]);
    }
    for_each_chunk(top, a.chunks(), [&](int c, S of_u, S of_v) {
      COVEY_UNROLLED
      for (int j = 0; j < Count; ++j) {
        S& entry = x.column(j)[c];
        entry = add_product(add_product(entry, of_u, sums[j]), of_v, sums[Count + j]);
      }
    });
  });
}

/// The product Q of a reflector in each column, the first of which has its head in row `top`.
template <class S, int Span>
struct Reflectors {
  Matrix<S, Span> vectors;
  Column<S, Span> tau;
  int top = 0;

  /// c = Q c, or Q^H c.
  void multiply(Matrix<S, Span> c, bool adjoint) const {
    const auto at = [&](int step) { return adjoint ? step : vectors.columns - 1 - step; };
    const auto tau_of = [&](int k) { return adjoint ? conj(tau.get(k)) : tau.get(k); };
    const bool pairs_pay = c.rows >= zen::min_rows_for_paired_reflectors && c.columns > 1;
    for (int first = 0, width = c.panel_width(); first < c.columns; first += width) {
      const Matrix<S, Span> panel = c.columns_from(first, width);
      int step = 0;
      for (; pairs_pay && step + 1 < vectors.columns; step += 2) {
        const int k = at(step);
        const int next = at(step + 1);
        apply_two_reflectors<S, Span>({vectors.column(k), vectors.column(next)},
                                      {top + k, top + next}, {tau_of(k), tau_of(next)}, panel);
      }
      for (; step < vectors.columns; ++step)
        apply_reflector(vectors.column(at(step)), top + at(step), tau_of(at(step)), panel);
    }
  }

  /// Sets `q` to the columns of Q from `first` on. Going backwards, a reflector meets only zeros in
  /// the columns before its own.
  void form(int first, Matrix<S, Span> q) const {
    q.clear();
    for (int j = 0; j < q.columns; ++j) q.set(first + j, j, Real<S>{1});
    for (int k = min(vectors.columns, first + q.columns) - 1; k >= 0; --k)
      apply_reflector(vectors.column(k), k, tau.get(k), q.columns_from(max(k - first, 0)));
  }
};

}  // namespace covey::kernels::cpu
