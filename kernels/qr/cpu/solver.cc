// Every form of Householder QR.

#include "kernels/runtime/cpu/solver.h"
#include "kernels/primitives/cpu/qr.h"
#include "kernels/qr/cpu/lower_rows.h"
#include "lib/call/checkpoint.h"
#include "lib/operations/qr.h"

namespace covey::kernels::cpu {

template <class T>
inline constexpr bool waits_on_roots<detail::QrProblem<T>> = true;

template <class T, class S, int Span>
class Solver<detail::QrProblem<T>, S, Span> {
  using V = Real<S>;

 public:
  static PackingCosts costs(const detail::QrProblem<T>& problem) {
    return {.rows = problem.a.rows,
            .max_bytes_for_twins = zen::factor_max_bytes_for_twins,
            .streams_rows = problem.a.rows > detail::max_rows};
  }

  Solver(const detail::QrProblem<T>& problem, ChunkArena<Span>& arena)
      : problem_(problem),
        n_(static_cast<int>(problem.a.columns)),
        lower_(arena, streams() ? n_ : 0, !problem.is_r_alone()),
        a_(arena.template matrix<S>(streams() ? round_up(n_, Span) + n_ : problem.a.rows, n_)),
        tau_(arena.template matrix<S>(min(a_.rows, a_.columns), 1)),
        q_(streams() ? arena.template matrix<S>(a_.rows, problem.q.columns)
                     : arena.template panel<S>(a_.rows, problem.q.columns)),
        shifts_(arena.template take<V>(a_.columns)),
        order_(arena.template take<V>(problem.pivots.rows)) {}

  void solve(Pack<V, Span> pack) const {
    Verdict<V> verdict;
    pack.load(held_rows(problem_.a), a_);
    if (streams()) fold_lower_rows(pack, verdict);
    verdict.flag(is_beyond_range(scale_columns(a_, shifts_)), Status::non_finite);
    for (int j = 0; streams() && j < n_; ++j) shifts_[j] = shifts_[j] - lower_.damping(j);
    if (problem_.pivots.rows > 0) {
      triangularise_with_pivoting();
    } else {
      triangularise(a_, tau_.column(0), pack.prefetch_next(problem_.a, tau_.rows));
    }
    V peak = 0;
    for (int j = 0; j < a_.columns; ++j)
      peak = max(peak, unscale(a_.column(j), min(j + 1, a_.rows), shifts_[j]));
    verdict.flag(is_beyond_range(peak), Status::overflow);

    store_q(pack);
    if (!problem_.keeps_reflectors) leave_only_r();
    pack.store(a_, held_rows(problem_.r));
    if (streams() && !problem_.is_r_alone()) unfold_lower_rows(pack);
    pack.store(tau_, problem_.tau);
    for (int j = 0; j < problem_.pivots.rows; ++j)
      pack.write_whole(select(verdict.is_ok(), order_[j], j).all, problem_.pivots, j);
    pack.report(verdict, problem_.status, problem_.q, problem_.r, problem_.tau);
  }

 private:
  /// `a_` is then the short stack of `lower_rows.h`.
  bool streams() const { return Span > 1 && problem_.a.rows > detail::max_rows && n_ > 0; }

  template <class U>
  View<U> held_rows(const View<U>& view) const {
    return streams() ? rows_of(view, 0, n_) : view;
  }

  View<T> tall_output() const { return problem_.keeps_reflectors ? problem_.r : problem_.q; }

  void fold_lower_rows(Pack<V, Span> pack, Verdict<V>& verdict) const {
    if constexpr (Span > 1)
      lower_.fold(pack, problem_.a, tall_output(), a_.rows_from(a_.rows - n_), verdict);
    for (int j = 0; j < n_; ++j) a_.column(j).scale(0, n_, power_of_two(-lower_.damping(j)));
  }

  void unfold_lower_rows(Pack<V, Span> pack) const {
    const Matrix<S, Span> stack = problem_.keeps_reflectors ? a_ : q_;
    if constexpr (Span > 1)
      lower_.unfold(pack, stack.rows_from(a_.rows - n_), problem_.pivots.rows == 0, tall_output());
  }

  void triangularise_with_pivoting() const {
    for (int j = 0; j < a_.columns; ++j) order_[j] = j;
    for (int k = 0; k < tau_.rows; ++k) {
      if (k % 32 == 31) detail::checkpoint();
      bring_pivot(k);
      qr_step(a_, tau_.column(0), k);
    }
  }

  /// Moves the column with the largest norm below row k to place k. At the caller's scale a norm
  /// may be out of range, so it is compared as an exponent and a fraction.
  void bring_pivot(int k) const {
    V chosen = k;
    V fraction = 0;
    V exponent = -8 * Format<V>::bias;
    for (int j = k; j < a_.columns; ++j) {
      const V norm2 = a_.column(j).norm2(k, a_.rows);
      const V own_fraction = norm2 / magnitude_of(norm2);
      const V own_exponent = exponent_of(magnitude_of(norm2)) - 2 * shifts_[j];
      const auto wins =
          norm2 >= Format<V>::least_square &&
          (own_exponent > exponent || (own_exponent == exponent && own_fraction > fraction));
      chosen = select(wins, j, chosen);
      fraction = select(wins, own_fraction, fraction);
      exponent = select(wins, own_exponent, exponent);
    }
    for (int j = k + 1; j < a_.columns; ++j) {
      const auto moves = chosen == j;
      if (!simd::any(moves)) continue;
      for (int c = 0; c < a_.chunks(); ++c) exchange_where(moves, a_.column(k)[c], a_.column(j)[c]);
      exchange_where(moves, shifts_[k], shifts_[j]);
      exchange_where(moves, order_[k], order_[j]);
    }
    // A norm that a reflector would drop counts as zero.
    a_.column(k).update(k, a_.rows, [&](S x, int) { return select(fraction == 0, S{}, x); });
  }

  V sign_of_row(int k) const { return sign_of(a_.get(k, k)); }

  void store_q(Pack<V, Span> pack) const {
    const auto columns = static_cast<int>(problem_.q.columns);
    for (int first = 0; first < columns; first += q_.columns) {
      if (first > 0) detail::checkpoint();  // A complete Q can take seconds.
      const Matrix<S, Span> panel = q_.columns_from(0, columns - first);
      Reflectors<S, Span>{a_.columns_from(0, tau_.rows), tau_.column(0)}.form(first, panel);
      for (int k = first; problem_.positive_diagonal && k < min(first + panel.columns, tau_.rows);
           ++k)
        panel.column(k - first).scale(0, a_.rows, sign_of_row(k));
      pack.store(panel, columns_of(held_rows(problem_.q), first, panel.columns));
    }
  }

  /// Q is stored, so tau's memory is free: it is reused for the signs of R's diagonal.
  void leave_only_r() const {
    const Column<S, Span> signs = tau_.column(0);
    for (int j = 0; j < a_.columns; ++j) {
      a_.column(j).update(j + 1, a_.rows, [](S, int) { return S{}; });
      if (!problem_.positive_diagonal) continue;
      if (j < tau_.rows) signs.set(j, sign_of_row(j));
      a_.column(j).update(0, min(j + 1, a_.rows), [&](S x, int c) { return x * real(signs[c]); });
    }
  }

  const detail::QrProblem<T>& problem_;
  int n_;
  LowerRows<S, Span> lower_;
  Matrix<S, Span> a_;
  Matrix<S, Span> tau_;
  Matrix<S, Span> q_;  ///< A panel of it.
  V* shifts_;
  V* order_;
};

}  // namespace covey::kernels::cpu

COVEY_CPU_BACKEND(QrProblem);
