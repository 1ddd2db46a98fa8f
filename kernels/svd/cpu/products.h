// What is made from a = L diag(values) S^T, lane by lane: the pseudo-inverse, the polar factors and
// least-squares solutions.
#pragma once

#include <cstdint>

#include "kernels/primitives/cpu/product.h"
#include "kernels/runtime/cpu/pack.h"
#include "kernels/svd/truncation.h"
#include "lib/call/checkpoint.h"
#include "lib/operations/svd.h"

namespace covey::kernels::cpu {

/// The values are in no order, and 2^shift times too large.
template <class S, int Span>
struct Decomposition {
  Matrix<S, Span> long_vectors;
  Matrix<S, Span> short_vectors;
  Real<S>* values;
  Real<S> shift;
};

template <class T, class S, int Span>
class Products {
  using V = Real<S>;
  using Entries = Matrix<S, Span>;
  static constexpr int width = 4;

 public:
  Products(ChunkArena<Span>& arena, const detail::SvdProblem<T>& problem)
      : problem_(problem),
        n_(static_cast<int>(problem.a.columns)),
        weights_(arena.template take<V>(n_)),
        panel_(arena.template matrix<S>(problem.a.rows, is_needed() ? 2 * width : 0)),
        coefficients_(arena.template take<S>(is_needed() ? n_ * width : 0)) {}

  /// Each of these returns the largest magnitude that it stored.
  V store_inverse(Pack<V, Span> pack, const Decomposition<S, Span>& f, Verdict<V>& verdict) const {
    const Truncation<V> truncation{cutoff(pack, f, verdict)};
    for (int k = 0; k < n_; ++k) weights_[k] = truncation.inverse(f.values[k]);
    const AnyPowerOfTwo<V> unscale(f.shift);
    return store_product(
        pack, f.long_vectors, [&](int j, int k) { return f.short_vectors.get(j, k) * weights_[k]; },
        [&](S sum) { return unscale.times(conj(sum)); }, problem_.long_result);
  }

  V store_polar(Pack<V, Span> pack, const Decomposition<S, Span>& f) const {
    store_product(
        pack, f.long_vectors, [&](int j, int k) { return f.short_vectors.get(j, k); },
        [](S sum) { return sum; }, problem_.long_result);

    // The long vectors have served, and their memory takes H.
    const Entries h = f.long_vectors.first_rows(n_);
    const AnyPowerOfTwo<V> unscale(-f.shift);
    h.clear();
    in_blocks<width>(0, n_, [&]<int Count>(int first) {
      subtract_product<Count>(
          f.short_vectors, 0, n_,
          [&](int k, int j) { return conj(f.short_vectors.get(first + j, k)) * -f.values[k]; },
          h.columns_from(first), Column<S, Span>::chunk_of(first), h.chunks());
    });
    for (int j = 0; j < n_; ++j)
      h.column(j).update(j, n_, [&](S sum, int) { return unscale.times(conj(sum)); });
    for (int j = 0; j < n_; ++j) {
      h.set(j, j, real(h.get(j, j)));
      for (int i = j + 1; i < n_; ++i) h.set(j, i, conj(h.get(i, j)));
    }
    pack.store(h, problem_.short_result);
    return h.largest();
  }

  V store_solutions(Pack<V, Span> pack, const Decomposition<S, Span>& f,
                    Verdict<V>& verdict) const {
    const V root =
        problem_.ridges.rows > 0 ? sqrt(pack.read(problem_.ridges)) : problem_.ridge_root;
    verdict.flag(is_beyond_range(magnitude_of(root)), Status::non_finite);
    const V excess = select(
        root > 0, max(exponent_of(magnitude_of(root)) + f.shift - bidiagonal_exponent, V{0}), V{0});
    const Truncation<V> truncation{cutoff(pack, f, verdict),
                                   AnyPowerOfTwo(f.shift - excess).times(root),
                                   AnyPowerOfTwo(-2 * excess).times(V{1})};
    V rank = 0;
    for (int k = 0; k < n_; ++k) {
      weights_[k] = truncation.inverse(f.values[k]);
      rank += select(truncation.keeps(f.values[k]), V{1}, V{0});
    }
    pack.write_whole(rank.all, problem_.ranks);

    V largest = 0;
    for (std::int64_t done = 0; done < problem_.b.columns; done += width) {
      if (done > 0) detail::checkpoint();
      const auto count = static_cast<int>(min<std::int64_t>(width, problem_.b.columns - done));
      in_blocks<width>(0, count, [&]<int Count>(int first) {
        largest = max(largest, solve_columns<Count>(pack, f, truncation, f.shift - 2 * excess,
                                                    done + first, verdict));
      });
    }
    return largest;
  }

 private:
  bool is_needed() const { return problem_.form > detail::SvdForm::factors; }

  V cutoff(Pack<V, Span> pack, const Decomposition<S, Span>& f, Verdict<V>& verdict) const {
    const V rcond = problem_.rconds.rows > 0 ? pack.read(problem_.rconds) : problem_.rcond;
    verdict.flag(rcond < 0 || is_beyond_range(magnitude_of(rcond)), Status::non_finite);
    V largest = 0;
    for (int k = 0; k < n_; ++k) largest = max(largest, f.values[k]);
    return largest * rcond;
  }

  /// Column j of the result is `finish` of the sum of a's columns k, each times `weight(j, k)`.
  V store_product(Pack<V, Span> pack, Entries a, const auto& weight, const auto& finish,
                  View<T> to) const {
    V largest = 0;
    for (int done = 0; done < n_; done += panel_.columns) {
      const Entries sums = panel_.columns_from(0, n_ - done);
      sums.clear();
      in_blocks<width>(0, sums.columns, [&]<int Count>(int first) {
        subtract_product<Count>(
            a, 0, n_, [&](int k, int j) { return weight(done + first + j, k); },
            sums.columns_from(first), 0, sums.chunks());
      });
      for (int j = 0; j < sums.columns; ++j)
        sums.column(j).update(0, sums.rows, [&](S sum, int) { return finish(S{} - sum); });
      largest = max(largest, sums.largest());
      pack.store(sums, columns_of(to, done, sums.columns));
    }
    return largest;
  }

  /// With the caller's A = P diag(values) Q^T, x is conj(Q) diag(weights) P^H b.
  template <int Count>
  COVEY_ROUTINE V solve_columns(const Pack<V, Span>& pack, const Decomposition<S, Span>& f,
                                const Truncation<V>& truncation, const V& shift_of_x,
                                std::int64_t first, Verdict<V>& verdict) const {
    const Entries p = problem_.is_transposed ? f.short_vectors : f.long_vectors;
    const Entries q = problem_.is_transposed ? f.long_vectors : f.short_vectors;
    const Entries b = panel_.columns_from(0, Count).first_rows(p.rows);
    const Entries x = panel_.columns_from(width, Count).first_rows(q.rows);
    pack.load(columns_of(problem_.b, first, Count), b);
    V shifts[Count];
    for (int j = 0; j < Count; ++j) {
      const V peak = b.column(j).largest(0, b.rows);
      verdict.flag(is_beyond_range(peak), Status::non_finite);
      shifts[j] = shift_for(peak);
      b.column(j).scale(0, b.rows, power_of_two(shifts[j]));
    }
    const auto along = [&](int k, int j) -> S& { return coefficients_[k * width + j]; };
    for (int k = 0; k < n_; ++k) {
      S dots[Count]{};
      add_dots(p.column(k), b, 0, b.chunks(), dots);
      for (int j = 0; j < Count; ++j) along(k, j) = total<Span>(dots[j]);
    }
    x.clear();
    subtract_product<Count>(
        q, 0, n_, [&](int k, int j) { return conj(along(k, j)) * -weights_[k]; }, x, 0, x.chunks());
    subtract_product<Count>(
        p, 0, n_,
        [&](int k, int j) { return along(k, j) * truncation.fitted(f.values[k], weights_[k]); }, b,
        0, b.chunks());

    V largest = 0;
    for (int j = 0; j < Count; ++j) {
      const AnyPowerOfTwo<V> unscale(shift_of_x - shifts[j]);
      x.column(j).update(0, x.rows, [&](S sum, int) { return unscale.times(conj(sum)); });
      const V norm = sqrt(b.column(j).norm2(0, b.rows)) * power_of_two(-shifts[j]);
      pack.write(norm, rows_of(problem_.residual_norms, first + j, 1));
      largest = max(largest, max(x.column(j).largest(0, x.rows), magnitude_of(norm)));
    }
    pack.store(x, columns_of(problem_.x, first, Count));
    return largest;
  }

  const detail::SvdProblem<T>& problem_;
  int n_;
  V* weights_;
  Entries panel_;
  S* coefficients_;  ///< Of a few right-hand sides, along each singular vector.
};

}  // namespace covey::kernels::cpu
