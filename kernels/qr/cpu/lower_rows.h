// QR of a matrix that is too tall to hold. Its rows after the first n are factored on their own,
// as Q1 R1, a panel at a time. What is left is the QR of a short stack:
//
//   A = [head; Q1 R1] = diag(I, Q1) [head; R1]
//
// The stack has A's R, tau and pivots. Q1 takes the lower half of its reflectors, or of its Q, to
// those of A. Until then each panel's reflectors wait in its own rows of that output.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/primitives/cpu/qr.h"
#include "kernels/runtime/cpu/pack.h"
#include "lib/call/checkpoint.h"

namespace covey::kernels::cpu {

template <class S, int Span>
class LowerRows {
  using V = Real<S>;
  using Panel = Matrix<S, Span>;

 public:
  /// With an n of 0 it takes no memory.
  LowerRows(ChunkArena<Span>& arena, int n, bool unfolds)
      : n_(n),
        top_rows_(round_up(n, Span)),
        panel_rows_(streamed_panel_rows<S>(n)),
        seed_(arena.template matrix<S>(n, n)),
        seed_tau_(arena.template matrix<S>(n, 1).column(0)),
        stack_(arena.template matrix<S>(top_rows_ + panel_rows_, n)),
        tau_(arena.template matrix<S>(n, 1).column(0)),
        product_(arena.template matrix<S>(stack_.rows, unfolds ? n : 0)),
        shifts_(arena.template take<V>(n)),
        dampings_(arena.template take<V>(n)) {}

  /// Column j of R1 is 2^-this of its true size, and the head has to be scaled likewise.
  V damping(int j) const { return dampings_[j]; }

  /// Writes R1 to `r1`. `kept` is the output of A's shape, or empty.
  template <class T>
  COVEY_ROUTINE void fold(Pack<V, Span> pack, View<const T> a, View<T> kept, Panel r1,
                          Verdict<V>& verdict) const {
    std::fill_n(dampings_, n_, V{0});
    pack.load(rows_of(a, n_, n_), seed_);
    factor(seed_, seed_tau_, verdict);
    keep_r(seed_);
    for (std::int64_t top = 2 * n_; top < a.rows; top += panel_rows_) {
      detail::checkpoint();
      const View<const T> rows = rows_of(a, top, panel_rows_);
      pack.load(rows, stack_.rows_from(top_rows_));
      const int end = top_rows_ + static_cast<int>(rows.rows);
      for (int j = 0; j < n_; ++j) {
        if (simd::any(dampings_[j] != 0))
          stack_.column(j).scale(top_rows_, end, power_of_two(-dampings_[j]));
      }
      factor(stack_.first_rows(end), tau_, verdict);
      keep_r(stack_);
      if (kept.columns > 0)
        pack.store(stack_.rows_from(top_rows_), rows_of(kept, top, panel_rows_));
    }
    for (int j = 0; j < n_; ++j) r1.column(j).assign(n_, stack_.column(j), n_);
  }

  /// Overwrites the lower rows of `kept` with Q1 c. Without pivoting, c is an upper triangle.
  template <class T>
  COVEY_ROUTINE void unfold(Pack<V, Span> pack, Panel c, bool is_triangle, View<T> kept) const {
    stack_.clear();
    for (int j = 0; j < n_; ++j) product_.column(j).assign(top_rows_, c.column(j), n_);
    const std::int64_t last = 2 * n_ + (kept.rows - 2 * n_ - 1) / panel_rows_ * panel_rows_;
    for (std::int64_t top = last; top >= 2 * n_; top -= panel_rows_) {
      detail::checkpoint();
      const View<T> rows = rows_of(kept, top, panel_rows_);
      const Panel vectors = stack_.first_rows(top_rows_ + static_cast<int>(rows.rows));
      const Panel product = product_.first_rows(vectors.rows);
      pack.load(View<const T>(rows), vectors.rows_from(top_rows_));
      for (int j = 0; j < n_; ++j) {
        tau_.set(j, tau_for(vectors.column(j), vectors.rows));
        product.column(j).update(top_rows_, product.chunks() * Span, [](S, int) { return S{}; });
      }
      constexpr int width = 4;
      for (int first = 0; first < n_; first += width) {
        Reflectors<S, Span>{vectors.columns_from(0, is_triangle ? first + width : n_), tau_}
            .multiply(product.columns_from(first, width), false);
      }
      pack.store(product.rows_from(top_rows_), rows);
    }
    Reflectors<S, Span>{seed_, seed_tau_}.multiply(product_.first_rows(n_), false);
    pack.store(product_, rows_of(kept, n_, n_));
  }

 private:
  void factor(Panel a, Column<S, Span> tau, Verdict<V>& verdict) const {
    verdict.flag(is_beyond_range(scale_columns(a, shifts_)), Status::non_finite);
    triangularise(a, tau);
    // The R so far could overflow where A's does not, so a huge column stays below its true size.
    constexpr int step = 16;
    for (int j = 0; j < n_; ++j) {
      const V more =
          select(column_exponent<V> - shifts_[j] > Format<V>::bias - step, V{step}, V{0});
      unscale(a.column(j), j + 1, shifts_[j] + more);
      dampings_[j] += more;
    }
  }

  /// Leaves R on top of the stack.
  void keep_r(Panel factors) const {
    for (int j = 0; j < n_; ++j) stack_.column(j).assign(top_rows_, factors.column(j), j + 1);
  }

  /// A panel's reflector has a real head, from R's diagonal, so its tail tells its tau.
  V tau_for(Column<S, Span> v, int rows) const {
    V has_tail = 0;
    v.for_each(top_rows_, rows, [&](S x) { has_tail = select(is_zero(x), has_tail, V{1}); });
    return greatest<Span>(has_tail) * 2 / (1 + v.norm2(top_rows_, rows));
  }

  int n_;
  int top_rows_;  ///< Of the stack: R's, up to the end of their chunk.
  int panel_rows_;
  /// The QR of the first n lower rows, which starts R. Starting from zeros would add n rows to A.
  /// Where A lacks full rank, part of Q1 would lie in those, and the rest would not be orthonormal.
  Panel seed_;
  Column<S, Span> seed_tau_;
  Panel stack_;  ///< R so far, over a panel.
  Column<S, Span> tau_;
  Panel product_;
  V* shifts_;
  V* dampings_;
};

}  // namespace covey::kernels::cpu
