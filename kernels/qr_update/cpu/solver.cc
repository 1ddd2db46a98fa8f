// The QR update: R' is the triangle of the QR of sqrt(forget) R stacked over the new rows.
#include "kernels/runtime/cpu/solver.h"
#include "kernels/primitives/cpu/folded_rows.h"
#include "kernels/primitives/cpu/qr.h"
#include "kernels/primitives/cpu/stacked_qr.h"
#include "lib/operations/qr_update.h"

namespace covey::kernels::cpu {

template <class T, class S, int Span>
class Solver<detail::QrUpdateProblem<T>, S, Span> {
  using V = Real<S>;

 public:
  static PackingCosts costs(const detail::QrUpdateProblem<T>& problem) {
    return {.rows = problem.rows.rows + zen::qr_update_extra_rows,
            .streams_rows = problem.rows.rows > detail::max_rows};
  }

  Solver(const detail::QrUpdateProblem<T>& problem, ChunkArena<Span>& arena)
      : problem_(problem),
        folded_(arena, problem.rows.rows, static_cast<int>(problem.rows.columns), 0),
        qr_(arena, folded_.is_needed() ? problem.rows.columns : problem.rows.rows,
            problem.rows.columns),
        signs_(arena.template matrix<V>(problem.rows.columns, 1).column(0)) {}

  void solve(Pack<V, Span> pack) const {
    const Matrix<S, Span> r = qr_.a.top;
    pack.load(problem_.old, r, Entries::upper);
    for (int j = 0; j < r.columns; ++j)
      r.column(j).update(0, j + 1, [&](S x, int) { return weighted(x); });
    Verdict<V> verdict;
    load_rows(pack, verdict);
    verdict.flag(is_beyond_range(qr_.factor()), Status::non_finite);

    V peak = 0;
    for (int j = 0; j < r.columns; ++j) {
      signs_.set(j, copysign(V{1}, qr_.diagonal(j)));
      r.column(j).update(0, j, [&](S x, int c) { return x * signs_[c]; });
      r.set(j, j, abs(qr_.diagonal(j)));
      V own = unscale(r.column(j), j + 1, qr_.shifts.get(j, 0));
      if (folded_.is_needed()) own = unscale(r.column(j), j + 1, folded_.shift(j));
      peak = max(peak, own);
    }
    verdict.flag(is_beyond_range(peak), Status::overflow);
    if (problem_.fades()) clear_faded_rows(r);
    store(pack.only(verdict.is_ok()));
    if (!problem_.in_place && simd::any(!verdict.is_ok())) {
      pack.load(problem_.old, r, Entries::upper);
      store(pack.only(!verdict.is_ok()));
    }
    pack.report(verdict, problem_.status);
  }

 private:
  /// Very many rows give way to their triangle, and R is then scaled as that is.
  void load_rows(Pack<V, Span> pack, Verdict<V>& verdict) const {
    if constexpr (Span > 1) {
      if (folded_.is_needed()) {
        const Matrix<S, Span> r = qr_.a.top;
        const V peak = folded_.fold(pack, problem_.rows, {},
                                    [&](int j) { return r.column(j).largest(0, j + 1); });
        verdict.flag(is_beyond_range(peak), Status::non_finite);
        folded_.copy_to(qr_.a.bottom);
        for (int j = 0; j < r.columns; ++j)
          r.column(j).scale(0, j + 1, power_of_two(folded_.shift(j)));
        return;
      }
    }
    pack.load(problem_.rows, qr_.a.bottom);
  }

  void store(Pack<V, Span> pack) const {
    const Matrix<S, Span> r = qr_.a.top;
    for (int j = 0; !problem_.in_place && j < r.columns; ++j)
      r.column(j).update(j + 1, r.rows, [](S, int) { return S{}; });
    pack.store(r, problem_.r, problem_.in_place ? Entries::upper : Entries::all);
  }

  /// A weight near 1 is applied as its difference from 1, which has room for the weight's error
  /// and needs no fused multiply-add.
  S weighted(S x) const {
    if (problem_.weight == 0) return S{};  // Even for NaN.
    if (problem_.weight < 0.5) return x * V{problem_.weight};
    return x + x * V{(problem_.weight - 1) + problem_.weight_error};
  }

  /// See `QrUpdateProblem::fades`.
  static void clear_faded_rows(Matrix<S, Span> r) {
    for (int i = 0; i < r.columns; ++i) {
      const auto has_faded = magnitude_of(r.get(i, i)) == 0;
      for (int j = i; simd::any(has_faded) && j < r.columns; ++j)
        r.set(i, j, select(has_faded && magnitude_of(r.get(i, j)) == 0, S{}, r.get(i, j)));
    }
  }

  const detail::QrUpdateProblem<T>& problem_;
  FoldedRows<S, Span> folded_;
  StackedQr<S, Span> qr_;
  Column<V, Span> signs_;
};

}  // namespace covey::kernels::cpu

COVEY_CPU_BACKEND(QrUpdateProblem);
