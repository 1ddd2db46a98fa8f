// Cholesky's factorisation A = L L^H, as in LAPACK's potrf, and the solves with a triangle, in
// either tier and in a user's kernel.
//
// The substitutions take an upper triangle, and are given R = L^T. That is the adjoint of L's
// conjugate, so they solve for the conjugate of x.
//
// A tier's `work` has these members:
//
//   group                     the matrix's threads
//   first, end                its rows; before them are zeros
//   given, factor             as `Lower`s, where A lies and where L does
//   rows, shifts, reciprocals scratch for each row
//   scale_triangle()          multiplies L by its `shifts`, or sees that it is read so
//   cholesky()                finds L, between two barriers that it is given
//   is_singular()             by the rank rule; true in at least one thread, if so
#pragma once

#include <cstdint>

#include "kernels/primitives/gpu/loading.h"
#include "kernels/solve/gpu/share.h"

namespace covey::kernels {

/// A lower triangle in memory, which may lie either way round.
template <class T>
struct Lower {
  T* data;
  int row_stride;
  int column_stride;

  COVEY_DEVICE T& operator()(int i, int j) const {
    return data[i * row_stride + j * column_stride];
  }
};

/// What is kept of a row of A and L. It serves as a `RegisterTriangle`'s summary.
template <class R>
struct CholeskyRow {
  R norm2;     ///< A's diagonal entry.
  R diagonal;  ///< L's.
};

/// What all of a matrix's threads know once L is ready.
template <class R>
struct Prepared {
  Verdict<> verdict;
  DiagonalRange<R, int> range;

  template <class T>
  COVEY_DEVICE Units<T> units(const detail::SolveProblem<T>& problem, const Shifts* shifts) const {
    return {shifts,
            range.window(problem.substitutions()),
            range.is_extreme() ? Format<R>::bias : 0,
            !problem.solves_forward(),
            problem.solves_back(),
            !problem.conjugated};
  }
};

template <class R, class Work, class ExponentAt>
COVEY_DEVICE DiagonalRange<R, int> range_of(const Work& work, ExponentAt exponent_at) {
  DiagonalRange<R, int> own{Format<R>::bias, -Format<R>::bias};
  for_own_rows(work.group, work.first, work.end, [&](int i) {
    own = {min(own.least, exponent_at(i)), max(own.greatest, exponent_at(i))};
  });
  const int least = -work.group.reduce(-own.least, Max{});
  return {least, work.group.reduce(own.greatest, Max{})};
}

/// Calls `visit(i, j)` for this thread's rows of the triangle. It is for what is rare.
template <class Work, class Visit>
COVEY_DEVICE void along_own_rows(const Work& work, Visit visit) {
  for_own_rows(work.group, work.first, work.end, [&](int i) {
    COVEY_UNROLL_BY(1)
    for (int j = work.first; j <= i; ++j) visit(i, j);
  });
}

/// Loads A, and factors it. For a solve, L's rows are left with their `shifts`. NaN or Inf in A
/// counts as `not_positive_definite`. The caller has a barrier before and, unless it is for a
/// solve, needs one after.
template <class Work, class R>
COVEY_DEVICE Prepared<R> factor_definite(const Work& work, bool is_loaded, R loading,
                                         bool is_for_solve) {
  const auto group = work.group;
  const auto for_own = [&](auto visit) { for_own_rows(group, work.first, work.end, visit); };
  const auto diagonal = [&](int i) { return real(work.given(i, i)); };
  const auto shift = [&](int i) -> int { return work.shifts[i].row; };
  DiagonalLoad<R> load;
  if (is_loaded) {
    load = DiagonalLoad<R>::of(group, loading, work.end - work.first,
                               [&](auto visit) { for_own([&](int i) { visit(diagonal(i)); }); });
  }
  const auto range = range_of<R>(work, [&](int i) { return load.row_exponent(diagonal(i)); });
  for_own([&](int i) {
    work.shifts[i] = {
        static_cast<std::int16_t>(range.is_extreme() ? -load.row_exponent(diagonal(i)) : 0), 0};
  });
  const bool any_scales = !group.warp().all(!range.is_extreme());
  if (any_scales) {
    group.sync();  // The shifts are written before other threads scale by them.
    along_own_rows(work, [&](int i, int j) {
      work.given(i, j) = times_power_of_two(work.given(i, j), shift(i) + shift(j));
    });
  }
  for_own([&](int i) {
    work.rows[i].norm2 = diagonal(i);
    if (is_loaded) work.given(i, i) = work.rows[i].norm2 += load.times_power_of_two(2 * shift(i));
  });
  group.sync();  // A is final, and its diagonal has been read, before other threads factor it.
  work.cholesky();
  group.sync();  // L is whole before other threads read it.

  Verdict<> own;
  for_own([&](int i) {
    work.rows[i].diagonal = real(work.factor(i, i));
    own.flag(!is_positive_pivot(work.rows[i].diagonal, work.rows[i].norm2),
             Status::not_positive_definite);
  });
  if (is_for_solve) {
    for_own([&](int i) { work.reciprocals[i] = reciprocal(work.rows[i].diagonal); });
    group.sync();  // What is kept of each row is written before other threads read it.
    own.flag(work.is_singular(), Status::not_positive_definite);
  } else if (any_scales) {
    along_own_rows(work, [&](int i, int j) {
      work.factor(i, j) = work.factor(i, j) * power_of_two<R>(-shift(i));
      own.flag(!is_finite<R>(magnitude(work.factor(i, j))), Status::overflow);
    });
  }
  return {{group.reduce(own.code, Max{})}, range};
}

/// For a triangle that is given. An extreme diagonal is brought near 1 by scaling the rows, or the
/// columns if that leaves the other entries smaller and there is only one substitution. The caller
/// has a barrier before, and needs none after.
template <class T, class Work>
COVEY_DEVICE Prepared<Real<T>> prepare_triangle(const detail::SolveProblem<T>& problem,
                                                Work& work) {
  using R = Real<T>;
  const auto group = work.group;
  const auto for_own = [&](auto visit) { for_own_rows(group, work.first, work.end, visit); };
  const auto exponent_at = [&](int i, int j) { return exponent<R>(magnitude(work.factor(i, j))); };
  const auto range = range_of<R>(work, [&](int i) { return exponent_at(i, i); });
  const bool any_scales = !group.warp().all(!range.is_extreme());
  bool by_columns = false;
  if (any_scales && problem.substitutions() == 1) {
    int if_by_rows = 0;
    int if_by_columns = 0;
    along_own_rows(work, [&](int i, int j) {
      if (is_zero(work.factor(i, j))) return;
      if_by_rows = max(if_by_rows, exponent_at(i, j) - exponent_at(i, i));
      if_by_columns = max(if_by_columns, exponent_at(i, j) - exponent_at(j, j));
    });
    if_by_rows = group.reduce(if_by_rows, Max{});
    by_columns = group.reduce(if_by_columns, Max{}) < if_by_rows;
  }

  Verdict<> own;
  for_own([&](int i) {
    const T entry = work.factor(i, i);
    own.flag(is_zero(entry), Status::rank_deficient);
    own.flag(!is_finite<R>(magnitude(entry)), Status::non_finite);
    const auto shift = static_cast<std::int16_t>(range.is_extreme() ? -exponent_at(i, i) : 0);
    work.shifts[i] = by_columns ? Shifts{0, shift} : Shifts{shift, 0};
    work.reciprocals[i] = reciprocal(any_scales ? times_power_of_two(entry, shift) : entry);
  });
  group.sync();  // The shifts and reciprocals are written before other threads read them.
  if (any_scales) work.scale_triangle();
  return {{group.reduce(own.code, Max{})}, range};
}

/// Whether this thread's rows of a lower triangle hold NaN or Inf.
template <Group G, class T>
COVEY_DEVICE bool holds_non_finite(Subgroup<G> group, const View<const T>& a, bool is_hermitian) {
  Magnitude peak = 0;
  for_own_rows(group, 0, static_cast<int>(a.rows), [&](int i) {
    peak = max(peak, is_hermitian ? magnitude(real(a(0, i, i))) : magnitude(a(0, i, i)));
    COVEY_UNROLL_BY(1)
    for (int j = 0; j < i; ++j) peak = max(peak, magnitude(a(0, i, j)));
  });
  return !is_finite<Real<T>>(peak);
}

/// Fetches the lower triangles of `from`, to the same places or, if it `Transposes`, to the upper.
template <Space Where, bool Transposes, Group G, class T, class ToTiles>
COVEY_DEVICE void fetch_triangle(G block, const View<const T>& from, ToTiles to) {
  for_each_entry(block, Transposes ? from.transposed() : from, to,
                 [&](const T& global, T& local, int i, int j) {
                   if (Transposes ? i <= j : i >= j) fetch_entry<Where>(block, local, global);
                 });
  block.await_fetches();
}

/// The tiles' upper triangles were never written, and are not read.
template <Group G, class T, class FromTiles>
COVEY_DEVICE void store_triangle(G block, FromTiles from, const View<T>& to) {
  for_each_entry(block, to, from,
                 [](T& global, const T& local, int i, int j) { global = i >= j ? local : T{0}; });
}

/// For covey's own kernels, whose `work` also has these members:
///
///   stage                     which matrix it is
///   load()                    fetches the triangle, and ends on a barrier
///   store_factor()            stores L, and zeros above it
///   solve(units, findings)    stores x
///
/// NaN or Inf in a triangle always spoils a pivot or an entry of x. So only then is the caller's
/// matrix searched for one.
template <class T, class Work>
COVEY_DEVICE void solve_with_triangle(const SharedOutProblem<T>& problem, Work& work) {
  using R = Real<T>;
  using Form = detail::SolveForm;
  const auto group = work.group;
  const bool in_batch = work.stage.in_batch();
  const R loading = in_batch ? loading_of(problem.loading, work.stage.matrix()) : 0;
  const auto search_if = [&](bool is_suspect, Verdict<>& verdict) {
    if (!is_suspect || !in_batch) return;
    verdict.flag(!is_finite<R>(magnitude(loading)) ||
                     holds_non_finite(group, problem.a.slice(work.stage.matrix(), 1),
                                      problem.needs_cholesky()),
                 Status::non_finite);
  };

  work.load();
  const bool is_for_solve = problem.form != Form::cholesky;
  const Prepared<R> prepared =
      problem.needs_cholesky()
          ? factor_definite(work, problem.loading.is_given(), loading, is_for_solve)
          : prepare_triangle(problem, work);
  Verdict<> verdict = prepared.verdict;
  // An inverse or a factor may overwrite A, and a mark must be right when it is made.
  const bool has_no_x = is_for_solve && problem.right_hand_sides() == 0;
  search_if(!verdict.is_ok() || problem.is_shared_out() || has_no_x, verdict);
  Findings findings{{group.reduce(verdict.code, Max{})}, problem.is_shared_out()};

  if (is_for_solve) {
    work.solve(prepared.units(problem, work.shifts), findings);
    if (!problem.needs_cholesky()) search_if(group.any(!findings.own.is_ok()), findings.own);
  } else {
    group.sync();  // L is final, and A has been searched, before other threads store L over it.
    work.store_factor();
  }
  report(group, problem, work.stage, findings);
}

}  // namespace covey::kernels
