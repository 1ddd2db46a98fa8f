// Least squares and the Gram solve, from the factors of sqrt(ridge) I over the matrix.
// Without a ridge, a tall matrix needs only its ordinary QR.
#include <cstdint>

#include "kernels/primitives/cpu/condition.h"
#include "kernels/primitives/cpu/qr.h"
#include "kernels/primitives/cpu/stacked_qr.h"
#include "kernels/runtime/cpu/solver.h"
#include "lib/call/checkpoint.h"
#include "lib/operations/lstsq.h"

namespace covey::kernels::cpu {

template <class T, class S, int Span>
class Solver<detail::LstsqProblem<T>, S, Span> {
  using V = Real<S>;
  using Form = detail::LstsqForm;
  static constexpr int widest_panel = 8;

 public:
  static PackingCosts costs(const detail::LstsqProblem<T>& problem) {
    return {.rows = problem.dense().rows};
  }

  Solver(const detail::LstsqProblem<T>& problem, ChunkArena<Span>& arena)
      : problem_(problem),
        m_(static_cast<int>(problem.dense().rows)),
        n_(static_cast<int>(problem.dense().columns)),
        tall_(problem.form == Form::least_squares),
        wide_(problem.form == Form::minimum_norm),
        qr_(arena, m_, n_),
        tau_(arena.template matrix<S>(n_, 1).column(0)),
        r_{qr_.a.top, arena.template take<V>(n_)},
        probe_{r_, arena.template take<V>(n_), arena.template matrix<S>(n_, 1)},
        panel_{arena.template matrix<S>(n_, min<std::int64_t>(problem.b.columns, widest_panel)),
               arena.template matrix<S>(m_, panel_.top.columns)},
        shifts_(arena.template take<V>(panel_.top.columns)) {}

  void solve(Pack<V, Span> pack) const {
    const V ridge_root =
        problem_.ridges.rows > 0 ? sqrt(pack.read(problem_.ridges)) : problem_.ridge_root;
    pack.load(problem_.dense(), qr_.a.bottom);
    V largest_input = max(is_ordinary() ? factor_ordinary() : factor_stacked(ridge_root),
                          magnitude_of(ridge_root));
    V largest_output = 0;
    for (int k = 0; k < n_; ++k) {
      const Column<S, Span> of_r = (is_ordinary() ? qr_.a.bottom : r_.above).column(k);
      const V diagonal = is_ordinary() ? real(qr_.a.bottom.get(k, k)) : qr_.diagonal(k);
      // Reflectors keep norms, so R's column has that of the stack's.
      probe_.norms2[k] = add_abs2(copy_first_rows(of_r, r_.above.column(k), k), diagonal);
      r_.inverses[k] = reciprocal(diagonal);
    }

    for (std::int64_t first = 0; first < problem_.b.columns; first += panel_.top.columns) {
      if (first > 0) detail::checkpoint();
      const View<T> x = columns_of(problem_.x, first, panel_.top.columns);
      const StackedColumns<S, Span> b = panel_.columns_from(0, static_cast<int>(x.columns));
      pack.load(columns_of(problem_.b, first, b.top.columns), tall_ ? b.bottom : b.top);
      for (int j = 0; j < b.top.columns; ++j) largest_input = max(largest_input, scale(b, j));
      substitute(b);
      for (int j = 0; j < b.top.columns; ++j) {
        largest_output = max(largest_output, unscale_solution(b, j));
        if (problem_.form == Form::gram) continue;
        const V norm = residual_norm(b, j, ridge_root);
        pack.write(norm, columns_of(problem_.residual_norms.transposed(), first + j, 1));
        largest_output = max(largest_output, magnitude_of(norm));
      }
      pack.store(wide_ ? b.bottom : b.top, x);
    }

    Verdict<V> verdict;
    verdict.flag(is_beyond_range(largest_input), Status::non_finite);
    verdict.flag(is_rank_deficient<S>(probe_), Status::rank_deficient);
    verdict.flag(is_beyond_range(largest_output), Status::overflow);
    pack.report(verdict, problem_.status, problem_.x, problem_.residual_norms);
  }

 private:
  /// With no ridge, the ordinary QR will do, which for a square matrix is a third less work.
  bool is_ordinary() const { return tall_ && !problem_.has_ridge(); }

  /// This and the next return the largest magnitude in the input.
  V factor_stacked(V ridge_root) const {
    for (int j = 0; j < n_; ++j) {
      std::fill_n(r_.above.column(j).chunks, Column<S, Span>::chunks_for(j + 1), S{});
      r_.above.set(j, j, ridge_root);
    }
    return qr_.factor();
  }

  V factor_ordinary() const {
    V* const shifts = r_.inverses;  // The inverses are not needed until R is known.
    const V peak = scale_columns(qr_.a.bottom, shifts);
    qr_.shifts.clear();
    for (int j = 0; j < n_; ++j) qr_.shifts.set(j, 0, shifts[j]);
    triangularise(qr_.a.bottom, tau_);
    return peak;
  }

  /// Returns their squared norm.
  static V copy_first_rows(Column<S, Span> from, Column<S, Span> to, int rows) {
    V norm2 = 0;
    from.for_each(0, rows, [&](S chunk) { norm2 = add_abs2(norm2, *to.chunks++ = chunk); });
    return total<Span>(norm2);
  }

  /// Scales the part of column j that was given to suit the factors, and returns the magnitude that
  /// it had. The top's rows scale with the matrix's columns.
  V scale(const StackedColumns<S, Span>& b, int j) const {
    if (tall_) {
      const V peak = b.bottom.column(j).largest(0, m_);
      shifts_[j] = Format<V>::headroom - exponent_of(peak);
      shift_bottom(b.bottom.column(j), shifts_[j]);
      return peak;
    }
    const Column<S, Span> x = b.top.column(j);
    V largest = -4 * Format<V>::bias;
    for (int c = 0; c < b.top.chunks(); ++c) {
      const V own = exponent_of(magnitude_of(x[c])) + qr_.shifts.column(0)[c];
      largest = select(is_zero(x[c]), largest, max(largest, own));
    }
    const V peak = x.largest(0, n_);
    shifts_[j] = Format<V>::headroom - greatest<Span>(largest);
    shift_top(x, shifts_[j]);
    return peak;
  }

  V unscale_solution(const StackedColumns<S, Span>& b, int j) const {
    wide_ ? shift_bottom(b.bottom.column(j), -shifts_[j]) : shift_top(b.top.column(j), -shifts_[j]);
    return wide_ ? b.bottom.column(j).largest(0, m_) : b.top.column(j).largest(0, n_);
  }

  void shift_top(Column<S, Span> x, V shift) const {
    x.update(0, n_, [&](S entry, int c) {
      return AnyPowerOfTwo(qr_.shifts.column(0)[c] + shift).times(wide_ ? conj(entry) : entry);
    });
  }

  void shift_bottom(Column<S, Span> x, V shift) const {
    const AnyPowerOfTwo factor(shift);
    x.update(0, m_, [&](S entry, int) { return factor.times(wide_ ? conj(entry) : entry); });
  }

  /// Leaves the solution in one part of the stack, and the residual in the other.
  void substitute(const StackedColumns<S, Span>& b) const {
    if (is_ordinary()) {
      Reflectors<S, Span>{qr_.a.bottom, tau_}.multiply(b.bottom, true);
      for (int j = 0; j < b.top.columns; ++j) {
        copy_first_rows(b.bottom.column(j), b.top.column(j), n_);
        b.bottom.column(j).update(0, n_, [](S, int) { return S{}; });
      }
    } else if (tall_) {
      b.top.clear();
      for (int k = 0; k < n_; ++k) qr_.reflect(k, true, b);
    } else {
      r_.solve_adjoint(b.top, 0, n_);
    }
    // R is scaled to 2^headroom, so the first solve has left the top that much smaller.
    for (int j = 0; problem_.form == Form::gram && j < b.top.columns; ++j) {
      shifts_[j] += Format<V>::headroom;
      b.top.column(j).scale(0, n_, two_to(V{Format<V>::headroom}));
    }
    if (wide_) {
      b.bottom.clear();
      for (int k = n_ - 1; k >= 0; --k) qr_.reflect(k, false, b);
      return;
    }
    r_.solve(b.top);
    // With a ridge, the bottom holds the whole stack's residual. Applying Q again, with a top of
    // zeros, leaves Ax - b.
    if (!tall_ || !problem_.has_ridge()) return;
    for (int k = n_ - 1; k >= 0; --k) {
      S kept[widest_panel];
      for (int j = 0; j < b.top.columns; ++j) {
        kept[j] = b.top.get(k, j);
        b.top.set(k, j, S{});
      }
      qr_.reflect(k, false, b);
      for (int j = 0; j < b.top.columns; ++j) b.top.set(k, j, kept[j]);
    }
  }

  V residual_norm(const StackedColumns<S, Span>& b, int j, V ridge_root) const {
    if (!wide_) return AnyPowerOfTwo(-shifts_[j]).times(sqrt(b.bottom.column(j).norm2(0, m_)));
    const V shift = shift_for(magnitude_of(ridge_root));
    return AnyPowerOfTwo(-shifts_[j] - shift)
        .times(ridge_root * two_to(shift) * sqrt(b.top.column(j).norm2(0, n_)));
  }

  const detail::LstsqProblem<T>& problem_;
  int m_;
  int n_;
  bool tall_;
  bool wide_;
  StackedQr<S, Span> qr_;
  Column<S, Span> tau_;
  UpperTriangle<S, Span> r_;
  TriangleProbe<S, Span> probe_;
  StackedColumns<S, Span> panel_;  ///< Of right-hand sides.
  V* shifts_;                      ///< The exponents by which those are scaled.
};

}  // namespace covey::kernels::cpu

COVEY_CPU_BACKEND(LstsqProblem);
