// Least squares and the Gram solve for a matrix with very many right-hand sides, be they its own or
// those of a batch that shares it. The matrix is factored alone, and its thin Q is formed. Each
// lane then takes one right-hand side, and meets the factors as plain numbers:
//
//   least squares    y = Q^H b,   x = R^-1 y,   Ax - b = Q y - b
//   minimum norm     x = Q R^-H b, from the QR of the transpose
//   Gram solve       x = R^-1 R^-H b
//
// With a ridge, Q is the stack's Q without the ridge's rows.
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "kernels/lstsq/cpu/factors.h"
#include "kernels/runtime/cpu/solver.h"
#include "lib/call/checkpoint.h"
#include "lib/operations/lstsq.h"

namespace covey::kernels::cpu {

template <class T, class S>
class SharedSolver {
  using V = Real<S>;
  using Form = detail::LstsqForm;
  using Problem = detail::LstsqProblem<T>;
  static constexpr int lanes = V::size;
  /// The sums that a product keeps in registers.
  static constexpr int block = is_complex<S> ? 4 : 8;

 public:
  static bool pays(const Problem& problem) {
    const View<const T> a = problem.dense();
    return a.columns > 0 && a.rows > 0 && a.rows <= detail::max_rows && problem.b.columns > 0 &&
           (has_many_columns(problem) || (problem.is_shared() && problem.status.batch > 1));
  }

  /// The matrices that are solved with one factorisation.
  static std::int64_t group_size(const Problem& problem) {
    if (!problem.is_shared()) return 1;
    const std::int64_t size =
        ceil_div(max(zen::shared_columns, 16 * problem.dense().columns), problem.b.columns);
    return has_many_columns(problem) ? size : round_up<std::int64_t>(size, lanes);
  }

  SharedSolver(const Problem& problem, ChunkArena<lanes>& arena)
      : problem_(problem),
        m_(static_cast<int>(problem.dense().rows)),
        n_(static_cast<int>(problem.dense().columns)),
        f_(arena, m_, n_),
        panel_{arena.template matrix<S>(n_, block), arena.template matrix<S>(m_, block)},
        r_(take_plain(arena, n_)),
        q_(take_plain(arena, problem.form == Form::gram ? 0 : m_)),
        top_of_q_(take_plain(arena, problem.form == Form::minimum_norm ? n_ : 0)),
        long_(arena.template matrix<S, 1>(round_up(m_, block), 1)),
        short_(arena.template matrix<S, 1>(round_up(n_, block), 1)) {}

  void solve(std::int64_t group) const {
    const std::int64_t batch = problem_.status.batch;
    const std::int64_t begin = group * group_size(problem_);
    const std::int64_t end = min(begin + group_size(problem_), batch);
    const Pack<V, lanes> first(begin, batch);
    const V ridge_root =
        problem_.ridges.rows > 0 ? sqrt(first.read(problem_.ridges)) : problem_.ridge_root;
    const Verdict<V> of_matrix = factor(first, ridge_root);

    if (has_many_columns(problem_)) {
      for (std::int64_t matrix = begin; matrix < end; ++matrix)
        solve_columns(matrix, ridge_root, of_matrix);
      return;
    }
    for (std::int64_t number = begin / lanes; number * lanes < end; ++number) {
      detail::checkpoint();
      const Pack<V, 1> pack(number, batch);
      Verdict<V> verdict = of_matrix;
      for (std::int64_t j = 0; j < problem_.b.columns; ++j) {
        solve_pack(pack, columns_of(problem_.b, j, 1), columns_of(problem_.x, j, 1),
                   columns_of(problem_.residual_norms.transposed(), j, 1), ridge_root, verdict);
      }
      pack.report(verdict, problem_.status, problem_.x, problem_.residual_norms);
    }
  }

 private:
  /// The lanes then take columns of one b, and otherwise the same column of several.
  static bool has_many_columns(const Problem& problem) {
    return problem.b.columns >= max(zen::many_columns, 2 * problem.dense().columns);
  }

  /// A matrix of n columns, padded both ways to whole blocks.
  View<T> take_plain(Arena& arena, int rows) const {
    const int leading = round_up(n_, block);
    return {arena.take<T>(round_up(rows, block) * leading), 1, rows, n_, 0, leading, 1};
  }

  COVEY_ROUTINE Verdict<V> factor(Pack<V, lanes> pack, const V& ridge_root) const {
    pack.load(problem_.dense(), f_.qr.a.bottom);
    Verdict<V> verdict;
    verdict.flag(is_beyond_range(f_.factor_stacked([&](int) { return ridge_root; })),
                 Status::non_finite);
    verdict.flag(is_rank_deficient<S>(f_.probe), Status::rank_deficient);

    const Pack<V, lanes> plain(0, 1);
    plain.store(f_.r.entries, r_, Entries::upper);
    for (const View<T>& q : {q_, top_of_q_})
      std::fill_n(q.data, round_up<std::int64_t>(q.rows, block) * q.row_stride, T{});
    for (int first = 0; q_.rows > 0 && first < n_; first += block) {
      detail::checkpoint();
      const StackedColumns<S, lanes> x = panel_.columns_from(0, n_ - first);
      x.top.clear();
      x.bottom.clear();
      for (int j = 0; j < x.top.columns; ++j) x.top.set(first + j, j, V{1});
      for (int k = first + x.top.columns - 1; k >= 0; --k) f_.qr.reflect(k, false, x);
      plain.store(x.bottom, columns_of(q_, first, block));
      plain.store(x.top, columns_of(top_of_q_, first, block));
    }
    return verdict;
  }

  void solve_columns(std::int64_t matrix, V ridge_root, Verdict<V> verdict) const {
    const auto as_batch = [&]<class U>(View<U> view) {
      return View<U>{view.slice(matrix, 1).data, view.columns,    view.rows, 1,
                     view.column_stride,         view.row_stride, 1};
    };
    const View<const T> b = as_batch(problem_.b);
    for (std::int64_t number = 0; number * lanes < b.batch; ++number) {
      detail::checkpoint();
      const Pack<V, 1> pack(number, b.batch);
      solve_pack(pack, b, as_batch(problem_.x), as_batch(problem_.residual_norms.transposed()),
                 ridge_root, verdict);
    }
    Pack<V, lanes>(matrix, problem_.status.batch)
        .report({greatest<lanes>(verdict.code)}, problem_.status, problem_.x,
                problem_.residual_norms);
  }

  /// The views have one column.
  COVEY_ROUTINE void solve_pack(Pack<V, 1> pack, const View<const T>& b, const View<T>& x,
                                const View<Real<T>>& residual_norm, const V& ridge_root,
                                Verdict<V>& verdict) const {
    const bool is_tall = problem_.form == Form::least_squares;
    const bool is_wide = problem_.form == Form::minimum_norm;
    pack.load(b, is_tall ? long_ : short_);
    const V peak = is_tall ? long_.column(0).largest(0, m_) : short_.column(0).largest(0, n_);
    V shift = is_tall
                  ? shift_for(peak, Format<V>::headroom)
                  : shift_for_top(short_.column(0), n_, [&](int i) { return shift_of_column(i); });
    V norm = 0;
    if (is_tall) {
      Prefetch next_pack = pack.prefetch_next(b, ceil_div(m_, block));
      const auto prefetch = [&](int top) {
        next_pack.take_turn();
        pack.prefetch_later(rows_of(b, top, block));
      };
      norm = sqrt(project(power_of_two(shift), prefetch)) * power_of_two(-shift);
    } else {
      pack.prefetch_later(b);
      shift_short(shift, is_wide);
      substitute<true>();
    }
    if (is_wide) {
      norm = residual_of_wide(expand(AnyPowerOfTwo(-shift)), ridge_root, shift);
    } else {
      if (!is_tall) {
        // R is scaled to 2^headroom, so the first solve has left b that much smaller.
        shift += Format<V>::headroom;
        short_.column(0).scale(0, n_, power_of_two(V{Format<V>::headroom}));
      }
      substitute<false>();
      shift_short(-shift, false);
    }

    const Matrix<S, 1> solution = is_wide ? long_ : short_;
    const V largest =
        max(solution.column(0).largest(0, static_cast<int>(x.rows)), magnitude_of(norm));
    verdict.flag(is_beyond_range(peak), Status::non_finite);
    verdict.flag(is_beyond_range(largest), Status::overflow);
    pack.store(solution, x);
    if (problem_.form != Form::gram) pack.write(norm, residual_norm);
  }

  V shift_of_column(int j) const { return f_.qr.shifts.get(j, 0); }

  void shift_short(V shift, bool conjugates) const {
    short_.column(0).update(0, n_, [&](S x, int i) {
      return AnyPowerOfTwo(shift_of_column(i) + shift).times(conjugates ? conj(x) : x);
    });
  }

  /// Leaves y in the short vector, and returns |Q y - b|^2. `prefetch(first row)` is called for
  /// each block of rows, so that the wait for later packs hides behind this one's arithmetic.
  template <class PrefetchRows>
  V project(V factor, const PrefetchRows& prefetch) const {
    const Column<S, 1> b = long_.column(0);
    b.scale(0, m_, factor);
    multiply<true>(q_.transposed(), b, [&](int i, S sum) { short_.column(0)[i] = sum; });
    std::fill(b.chunks + m_, b.chunks + long_.rows, S{});
    multiply<false>(q_, short_.column(0), [&](int i, S sum) {
      if (i % block == 0) prefetch(i);
      b[i] = sum - b[i];
    });
    return b.norm2(0, m_);
  }

  /// Leaves the minimum-norm x in the long vector, and returns the squared norm of the stack's top.
  V expand(const AnyPowerOfTwo<V>& unscale) const {
    V norm2 = 0;
    if (problem_.has_ridge())
      multiply<false>(top_of_q_, short_.column(0),
                      [&](int, S sum) { norm2 = add_abs2(norm2, sum); });
    multiply<false>(q_, short_.column(0),
                    [&](int i, S sum) { long_.column(0)[i] = unscale.times(conj(sum)); });
    return norm2;
  }

  template <bool Conjugated>
  static S in_every_lane(T x) {
    return from_parts<S>(V{std::real(x)}, V{Conjugated ? -std::imag(x) : std::imag(x)});
  }

  /// Calls `use(i, row i of a x)`, also for the rows that pad the last block.
  template <bool Conjugated, class Use>
  static void multiply(View<T> a, Column<S, 1> x, const Use& use) {
    for (int first = 0; first < a.rows; first += block) {
      S sums[block]{};
      sum_in_runs(0, static_cast<int>(a.columns), sums, [&](int begin, int end, auto& run) {
        for (int k = begin; k < end; ++k) {
          const S entry = x[k];
          COVEY_UNROLLED
          for (int i = 0; i < block; ++i)
            run[i] = add_product(run[i], in_every_lane<Conjugated>(a(0, first + i, k)), entry);
        }
      });
      COVEY_UNROLLED
      for (int i = 0; i < block; ++i) use(first + i, sums[i]);
    }
  }

  /// Solves with R, or with its adjoint, for the short vector.
  template <bool Adjoint>
  void substitute() const {
    const Column<S, 1> x = short_.column(0);
    for (int step = 0; step < n_; ++step) {
      const int k = Adjoint ? step : n_ - 1 - step;
      x[k] = x[k] * f_.r.inverses[k];
      const S weight = -x[k];
      for (int i = Adjoint ? k + 1 : 0; i < (Adjoint ? n_ : k); ++i)
        x[i] =
            add_product(x[i], in_every_lane<Adjoint>(Adjoint ? r_(0, k, i) : r_(0, i, k)), weight);
    }
  }

  const Problem& problem_;
  int m_;
  int n_;
  LstsqFactors<S, lanes> f_;
  StackedColumns<S, lanes> panel_;  ///< Of Q, while that is formed.
  View<T> r_;
  View<T> q_;
  View<T> top_of_q_;  ///< The ridge's rows.
  // A right-hand side or a solution in each lane.
  Matrix<S, 1> long_;
  Matrix<S, 1> short_;
};

template <class T, class S>
COVEY_ROUTINE void solve_groups(const void* given, std::int64_t begin, std::int64_t end,
                                std::byte* memory) {
  ChunkArena<Real<S>::size> arena(memory);
  const SharedSolver<T, S> solver(*static_cast<const detail::LstsqProblem<T>*>(given), arena);
  for (std::int64_t group = begin; group < end; ++group) solver.solve(group);
}

template <class S, class T>
std::optional<Plan> special_plan(const detail::LstsqProblem<T>& problem, Packing packing) {
  if (packing == Packing::along || !SharedSolver<T, S>::pays(problem)) return std::nullopt;
  ChunkArena<Real<S>::size> counter;
  const SharedSolver<T, S> solver(problem, counter);
  return Plan{ceil_div(problem.status.batch, solver.group_size(problem)),
              round_up(counter.used(), memory_alignment), solve_groups<T, S>};
}

}  // namespace covey::kernels::cpu
