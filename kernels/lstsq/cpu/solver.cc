// Least squares and the Gram solve, from the factors of sqrt(ridge) I over the matrix.
// Without a ridge, a tall matrix needs only its ordinary QR.
#include <cstdint>

#include "kernels/lstsq/cpu/factors.h"
#include "kernels/lstsq/cpu/shared_solver.h"
#include "kernels/primitives/cpu/folded_rows.h"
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
    return {.rows = problem.dense().rows, .streams_rows = problem.dense().rows > detail::max_rows};
  }

  Solver(const detail::LstsqProblem<T>& problem, ChunkArena<Span>& arena)
      : problem_(problem),
        n_(static_cast<int>(problem.dense().columns)),
        tall_(problem.form == Form::least_squares),
        wide_(problem.form == Form::minimum_norm),
        riders_(riders_for(problem)),
        group_(group_size(problem)),
        folded_(arena, problem.dense().rows, n_, riders_),
        m_(folded_.is_needed() ? n_ + 1 : static_cast<int>(problem.dense().rows)),
        f_(arena, m_, n_),
        panel_{arena.template matrix<S>(n_, min<std::int64_t>(problem.b.columns, widest_panel)),
               arena.template matrix<S>(m_, panel_.top.columns)},
        shifts_(arena.template take<V>(panel_.top.columns)) {}

  void solve(Pack<V, Span> pack) const {
    const V ridge_root =
        problem_.ridges.rows > 0 ? sqrt(pack.read(problem_.ridges)) : problem_.ridge_root;
    if constexpr (Span == 1) {
      solve_factored(pack, 0, ridge_root, factor(pack, ridge_root));
    } else if (pack.first_matrix() % group_ == 0) {
      solve_group(pack.first_matrix(), ridge_root);
    }
  }

 private:
  static bool shares_very_tall(const detail::LstsqProblem<T>& problem) {
    return problem.is_shared() && problem.status.batch > 1 && problem.b.columns > 0 &&
           problem.dense().rows > detail::max_rows;
  }

  static int riders_for(const detail::LstsqProblem<T>& problem) {
    if (problem.form != Form::least_squares) return 0;
    const int most =
        max(round_up(static_cast<int>(problem.a.columns), widest_panel), 4 * widest_panel);
    return shares_very_tall(problem) ? most
                                     : static_cast<int>(min<std::int64_t>(problem.b.columns, most));
  }

  /// A very tall A's reflectors are not kept, so a group's right-hand sides must all ride with it.
  /// The Gram solve needs only R. That costs about as much as m solves, so its groups have m
  /// right-hand sides. The groups cannot depend on the threads, or the bits would too.
  static int group_size(const detail::LstsqProblem<T>& problem) {
    if (!shares_very_tall(problem)) return 1;
    const std::int64_t columns = problem.form == Form::gram ? problem.a.rows : riders_for(problem);
    const std::int64_t batch = problem.status.batch;
    const std::int64_t groups = ceil_div(batch, max<std::int64_t>(columns / problem.b.columns, 1));
    return static_cast<int>(ceil_div(batch, groups));
  }

  bool is_ordinary() const { return tall_ && !problem_.has_ridge(); }

  /// The last group overlaps the one before, so that all have as many riders, and round alike.
  void solve_group(std::int64_t begin, V ridge_root) const {
    const std::int64_t batch = problem_.status.batch;
    const std::int64_t first = min(begin, batch - group_);
    const V peak = factor({first, batch}, ridge_root);
    for (std::int64_t matrix = begin; matrix < first + group_; ++matrix) {
      if (matrix > begin) detail::checkpoint();
      solve_factored({matrix, batch}, (matrix - first) * problem_.b.columns, ridge_root, peak);
    }
  }

  /// Where the right-hand sides ride, the pack's own come after `earlier_riders`.
  void solve_factored(Pack<V, Span> pack, std::int64_t earlier_riders, V ridge_root,
                      V largest_input) const {
    V largest_output = 0;
    for (std::int64_t first = 0; first < problem_.b.columns; first += panel_.top.columns) {
      if (first > 0) detail::checkpoint();
      const View<T> x = columns_of(problem_.x, first, panel_.top.columns);
      const StackedColumns<S, Span> b = panel_.columns_from(0, static_cast<int>(x.columns));
      largest_input =
          max(largest_input, load_and_scale(pack, first, earlier_riders, b, ridge_root));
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
    verdict.flag(is_rank_deficient<S>(f_.probe), Status::rank_deficient);
    verdict.flag(is_beyond_range(largest_output), Status::overflow);
    pack.report(verdict, problem_.status, problem_.x, problem_.residual_norms);
  }

  /// Takes a very tall A, and the group's right-hand sides from column `first` on, to their
  /// triangle. Returns the largest magnitude in A.
  V fold(Pack<V, Span> pack, std::int64_t first, V ridge_root) const {
    if constexpr (Span > 1)
      return folded_.fold(
          pack, problem_.a, columns_of(problem_.b, first, riders_), [&](int) { return ridge_root; },
          group_);
    return 0;
  }

  /// Returns the largest magnitude in A and the ridge's root.
  V factor(Pack<V, Span> pack, V ridge_root) const {
    V peak = magnitude_of(ridge_root);
    if (folded_.is_needed()) {
      peak = max(peak, fold(pack, 0, ridge_root));
      folded_.copy_to(f_.qr.a.bottom);
    } else {
      pack.load(problem_.dense(), f_.qr.a.bottom);
    }
    const auto scaled_root = [&](int j) {
      return folded_.is_needed() ? ridge_root * power_of_two(folded_.shift(j)) : ridge_root;
    };
    peak = max(peak, is_ordinary() ? f_.factor_ordinary() : f_.factor_stacked(scaled_root));
    for (int j = 0; folded_.is_needed() && j < n_; ++j)
      f_.qr.shifts.set(j, 0, f_.qr.shifts.get(j, 0) + folded_.shift(j));
    return peak;
  }

  /// Returns the largest magnitude in the panel.
  V load_and_scale(Pack<V, Span> pack, std::int64_t first, std::int64_t earlier_riders,
                   const StackedColumns<S, Span>& b, V ridge_root) const {
    const bool rides = folded_.is_needed() && tall_;
    const int column = rides ? n_ + static_cast<int>(earlier_riders + first % riders_) : 0;
    V peak = 0;
    if (rides) {
      if (first > 0 && column == n_) fold(pack, first, ridge_root);
      folded_.copy_to(b.bottom, column);
    } else {
      pack.load(columns_of(problem_.b, first, b.top.columns), tall_ ? b.bottom : b.top);
    }
    for (int j = 0; j < b.top.columns; ++j) {
      peak = max(peak, scale(b, j));
      if (rides) shifts_[j] += folded_.shift(column + j);
    }
    return peak;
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
    const V peak = x.largest(0, n_);
    shifts_[j] = shift_for_top(x, n_, [&](int c) { return f_.qr.shifts.column(0)[c]; });
    shift_top(x, shifts_[j]);
    return peak;
  }

  V unscale_solution(const StackedColumns<S, Span>& b, int j) const {
    wide_ ? shift_bottom(b.bottom.column(j), -shifts_[j]) : shift_top(b.top.column(j), -shifts_[j]);
    return wide_ ? b.bottom.column(j).largest(0, m_) : b.top.column(j).largest(0, n_);
  }

  void shift_top(Column<S, Span> x, V shift) const {
    x.update(0, n_, [&](S entry, int c) {
      return AnyPowerOfTwo(f_.qr.shifts.column(0)[c] + shift).times(wide_ ? conj(entry) : entry);
    });
  }

  void shift_bottom(Column<S, Span> x, V shift) const {
    const AnyPowerOfTwo factor(shift);
    x.update(0, m_, [&](S entry, int) { return factor.times(wide_ ? conj(entry) : entry); });
  }

  /// Leaves the solution in one part of the stack, and the residual in the other.
  void substitute(const StackedColumns<S, Span>& b) const {
    if (is_ordinary()) {
      Reflectors<S, Span>{f_.qr.a.bottom, f_.tau}.multiply(b.bottom, true);
      for (int j = 0; j < b.top.columns; ++j) {
        b.top.column(j).assign(n_, b.bottom.column(j), n_);
        b.bottom.column(j).update(0, n_, [](S, int) { return S{}; });
      }
    } else if (tall_) {
      b.top.clear();
      for (int k = 0; k < n_; ++k) f_.qr.reflect(k, true, b);
    } else {
      f_.r.solve_adjoint(b.top);
    }
    // R is scaled to 2^headroom, so the first solve has left the top that much smaller.
    for (int j = 0; problem_.form == Form::gram && j < b.top.columns; ++j) {
      shifts_[j] += Format<V>::headroom;
      b.top.column(j).scale(0, n_, power_of_two(V{Format<V>::headroom}));
    }
    if (wide_) {
      b.bottom.clear();
      for (int k = n_ - 1; k >= 0; --k) f_.qr.reflect(k, false, b);
      return;
    }
    f_.r.solve(b.top);
    // With a ridge, the bottom holds the whole stack's residual. Applying Q again, with a top of
    // zeros, leaves Ax - b.
    if (!tall_ || !problem_.has_ridge()) return;
    for (int k = n_ - 1; k >= 0; --k) {
      S kept[widest_panel];
      for (int j = 0; j < b.top.columns; ++j) {
        kept[j] = b.top.get(k, j);
        b.top.set(k, j, S{});
      }
      f_.qr.reflect(k, false, b);
      for (int j = 0; j < b.top.columns; ++j) b.top.set(k, j, kept[j]);
    }
  }

  V residual_norm(const StackedColumns<S, Span>& b, int j, V ridge_root) const {
    if (!wide_) return AnyPowerOfTwo(-shifts_[j]).times(sqrt(b.bottom.column(j).norm2(0, m_)));
    return residual_of_wide(b.top.column(j).norm2(0, n_), ridge_root, shifts_[j]);
  }

  const detail::LstsqProblem<T>& problem_;
  int n_;
  bool tall_;
  bool wide_;
  int riders_;  ///< The right-hand sides that are folded with a very tall A at a time.
  int group_;   ///< The matrices for which a very tall A that they share is factored once.
  FoldedRows<S, Span> folded_;
  int m_;  ///< The rows that are held.
  LstsqFactors<S, Span> f_;
  StackedColumns<S, Span> panel_;  ///< Of right-hand sides.
  V* shifts_;                      ///< The exponents by which those are scaled.
};

}  // namespace covey::kernels::cpu

COVEY_CPU_BACKEND(LstsqProblem);
