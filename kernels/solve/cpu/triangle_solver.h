// Cholesky's factorisation A = L L^H, and the solves with a triangle.
#pragma once

#include <algorithm>

#include "kernels/primitives/cpu/cholesky.h"
#include "kernels/primitives/cpu/condition.h"
#include "kernels/primitives/cpu/loading.h"
#include "kernels/solve/cpu/panels.h"
#include "kernels/solve/scaling.h"

namespace covey::kernels::cpu {

template <class T, class S, int Span>
class TriangleSolver {
  using V = Real<S>;
  using Mask = typename V::Mask;
  using Range = DiagonalRange<V, V>;

 public:
  TriangleSolver(const detail::SolveProblem<T>& problem, ChunkArena<Span>& arena)
      : problem_(problem),
        n_(static_cast<int>(problem.a.rows)),
        a_(arena.template matrix<S>(n_, n_)),
        diagonal_(arena.template take<S>(n_)),
        l_{a_, arena.template take<S>(n_)},
        probe_{{a_, arena.template take<V>(n_)},
               arena.template take<V>(n_),
               arena.template matrix<S>(n_, 1)},
        shifts_(arena.template matrix<V>(n_, 2)),
        panels_(arena, problem) {}

  void solve(Pack<V, Span> pack) const {
    Verdict<V> verdict;
    pack.load(problem_.a, a_, Entries::lower);
    V peak = 0;
    for (int j = 0; j < n_; ++j) {
      if (problem_.needs_cholesky()) a_.set(j, j, real(a_.get(j, j)));
      for (int c = a_.column(j).chunk_of(j); c < a_.chunks(); ++c)
        peak = max(peak, magnitude_of(a_.column(j)[c]));
    }
    const V loading = loading_of(pack, problem_.loading);
    verdict.flag(is_beyond_range(max(greatest<Span>(peak), magnitude_of(loading))),
                 Status::non_finite);

    shifts_.clear();
    const Range range =
        problem_.needs_cholesky() ? factor(pack, loading, verdict) : prepare(verdict);
    problem_.form == detail::SolveForm::cholesky ? store_factor(pack)
                                                 : substitute(pack, range, verdict);
    pack.report(verdict, problem_.status, problem_.x);
  }

 private:
  Column<V, Span> row_shifts() const { return shifts_.column(0); }
  Column<V, Span> column_shifts() const { return shifts_.column(1); }

  /// `exponent_for(magnitude)` takes a diagonal entry of `a_` to the exponent of L's.
  Range range_of(const auto& exponent_for) const {
    V least = Format<V>::infinity;
    V most = 0;
    for (int i = 0; i < n_; ++i) {
      least = min(least, magnitude_of(a_.get(i, i)));
      most = max(most, magnitude_of(a_.get(i, i)));
    }
    return {exponent_for(least), exponent_for(most)};
  }

  /// Multiplies the triangle's rows and columns by their shifts.
  COVEY_ROUTINE void scale(const Column<V, Span>& of_columns) const {
    for (int j = 0; j < n_; ++j) {
      const V own = of_columns.get(j);
      a_.column(j).update(
          j, n_, [&](S x, int c) { return AnyPowerOfTwo(row_shifts()[c] + own).times(x); });
    }
  }

  /// For a triangle that is given.
  Range prepare(Verdict<V>& verdict) const {
    const Range range = range_of([](V magnitude) { return exponent_of(magnitude); });
    if (simd::any(range.is_extreme())) scale_to_unit_diagonal(range.is_extreme());
    for (int j = 0; j < n_; ++j) {
      diagonal_[j] = a_.get(j, j);
      a_.set(j, j, S{});
      verdict.flag(is_zero(diagonal_[j]), Status::rank_deficient);
    }
    return range;
  }

  /// It scales the rows, or the columns if that leaves the other entries smaller and there is only
  /// one substitution.
  COVEY_ROUTINE void scale_to_unit_diagonal(const Mask& scales) const {
    for (int i = 0; i < n_; ++i)
      row_shifts().set(i, select(scales, -exponent_of(magnitude_of(a_.get(i, i))), V{0}));
    V if_by_rows = 0;
    V if_by_columns = 0;
    for (int j = 0; j < n_ && problem_.substitutions() == 1; ++j) {
      for (int i = j + 1; i < n_; ++i) {
        const V own = select(is_zero(a_.get(i, j)), V{no_exponent<V>},
                             exponent_of(magnitude_of(a_.get(i, j))));
        if_by_rows = max(if_by_rows, own + row_shifts().get(i));
        if_by_columns = max(if_by_columns, own + row_shifts().get(j));
      }
    }
    for (int c = 0; c < a_.chunks(); ++c)
      exchange_where(if_by_columns < if_by_rows, row_shifts()[c], column_shifts()[c]);
    scale(column_shifts());
  }

  /// For a solve, L's rows are left with their shifts.
  Range factor(Pack<V, Span> pack, V loading, Verdict<V>& verdict) const {
    const auto diagonal = [&](int i) { return real(a_.get(i, i)); };
    const bool is_loaded = problem_.loading.is_given();
    DiagonalLoad<V> load;
    if (is_loaded) load = DiagonalLoad<V>::of(loading, n_, diagonal);
    const Range range = range_of([&](V magnitude) { return load.row_exponent(magnitude); });
    const bool any_scales = simd::any(range.is_extreme());
    if (any_scales) {
      for (int i = 0; i < n_; ++i)
        row_shifts().set(i, select(range.is_extreme(), -load.row_exponent(diagonal(i)), V{0}));
      scale(row_shifts());
    }
    for (int i = 0; i < n_; ++i) {
      probe_.norms2[i] = diagonal(i);
      if (is_loaded)
        a_.set(i, i, probe_.norms2[i] += load.times_power_of_two(2 * row_shifts().get(i)));
    }

    Prefetch next_a = pack.prefetch_next(problem_.a, n_);
    const bool is_in_place = problem_.x.data == problem_.a.data;
    Prefetch next_x = is_in_place ? Prefetch{} : pack.prefetch_next(problem_.x, n_);
    cholesky(probe_.t, [&](int j, V entry) {
      diagonal_[j] = entry;
      next_a.take_turn();
      next_x.take_turn();
    });
    Mask is_definite(true);
    for (int j = 0; j < n_; ++j)
      is_definite = is_definite && is_positive_pivot(real(diagonal_[j]), probe_.norms2[j]);
    if (problem_.form != detail::SolveForm::cholesky) {
      is_definite = is_definite && !is_rank_deficient<S, TriangleOf::cholesky>(probe_);
    } else if (any_scales) {
      verdict.flag(is_beyond_range(unscale()), Status::overflow);
    }
    verdict.flag(!is_definite, Status::not_positive_definite);
    return range;
  }

  /// Returns the largest magnitude in L.
  COVEY_ROUTINE V unscale() const {
    V peak = 0;
    for (int j = 0; j < n_; ++j) {
      a_.column(j).update(j + 1, n_,
                          [&](S x, int c) { return x * power_of_two(-row_shifts()[c]); });
      diagonal_[j] = diagonal_[j] * power_of_two(-row_shifts().get(j));
      peak = max(peak, max(magnitude_of(diagonal_[j]), a_.column(j).largest(j + 1, n_)));
    }
    return peak;
  }

  void store_factor(Pack<V, Span> pack) const {
    for (int j = 0; j < n_; ++j) {
      std::fill_n(a_.column(j).chunks, a_.column(j).chunk_of(j), S{});
      a_.set(j, j, diagonal_[j]);
    }
    pack.store(a_, problem_.x);
  }

  void substitute(Pack<V, Span> pack, Range range, Verdict<V>& verdict) const {
    for (int j = 0; j < n_; ++j)
      l_.inverses[j] =
          problem_.needs_cholesky() ? S{probe_.t.inverses[j]} : reciprocal(diagonal_[j]);
    const Units<V, Span> units{problem_.solves_forward() ? row_shifts() : column_shifts(),
                               problem_.solves_back() ? row_shifts() : column_shifts(),
                               range.window(problem_.substitutions())};
    panels_.solve_all(pack, units, verdict, [&](Matrix<S, Span> b, int top) {
      if (problem_.solves_forward()) l_.solve(b, top);
      if (problem_.solves_back()) l_.solve_adjoint(b);
    });
  }

  const detail::SolveProblem<T>& problem_;
  int n_;
  Matrix<S, Span> a_;  ///< A's lower triangle, and then L below its diagonal.
  S* diagonal_;        ///< L's.
  Triangular<false, S, Span, S> l_;
  TriangleProbe<false, S, Span> probe_;
  Matrix<V, Span> shifts_;  ///< The exponents by which rows, and columns, are multiplied.
  Panels<T, S, Span> panels_;
};

}  // namespace covey::kernels::cpu
