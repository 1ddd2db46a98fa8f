// The SVD: reflectors to a real bidiagonal matrix, the QR iteration on that, and the same
// reflectors back for the vectors.
#include "kernels/runtime/cpu/solver.h"

#include <algorithm>

#include "kernels/primitives/cpu/phase.h"
#include "kernels/primitives/cpu/ranking.h"
#include "kernels/svd/cpu/bidiagonal_qr.h"
#include "kernels/svd/cpu/products.h"
#include "kernels/svd/cpu/reduction.h"
#include "kernels/svd/cpu/two_by_two.h"
#include "lib/operations/svd.h"

namespace covey::kernels::cpu {

template <class T>
inline constexpr bool waits_on_roots<detail::SvdProblem<T>> = true;

template <class T, class S, int Span>
class Solver<detail::SvdProblem<T>, S, Span> {
  using V = Real<S>;
  using Form = detail::SvdForm;

 public:
  static PackingCosts costs(const detail::SvdProblem<T>& problem) {
    return {.rows = problem.a.rows,
            .column_overhead = zen::svd_column_overhead,
            .max_pack_bytes = zen::svd_max_pack_bytes};
  }

  Solver(const detail::SvdProblem<T>& problem, ChunkArena<Span>& arena)
      : problem_(problem),
        m_(static_cast<int>(problem.a.rows)),
        n_(static_cast<int>(problem.a.columns)),
        reduction_(arena, m_, n_),
        bidiagonal_(arena, n_, problem.pairs() > 0),
        ranking_(arena, n_),
        keys_(arena.template take<V>(n_)),
        values_(arena.template matrix<V>(problem.values.rows, 1)),
        long_(arena.template matrix<S>(m_, max(problem.pairs(), problem.is_completed() ? 8 : 0))),
        short_(arena.template matrix<S>(n_, problem.pairs())),
        products_(arena, problem) {}

  void solve(Pack<V, Span> pack) const {
    Verdict<V> verdict;
    const V shift = decompose(pack, verdict);
    V largest = 0;
    if (problem_.form <= Form::factors) {
      ranking_.pick_values(bidiagonal_.d, AnyPowerOfTwo(-shift), values_);
      pack.store(values_, problem_.values);
      largest = values_.largest();
    }
    if (problem_.form != Form::values) find_vectors();
    const Decomposition<S, Span> f{long_.columns_from(0, problem_.pairs()), short_, bidiagonal_.d,
                                   shift};
    if (problem_.form == Form::factors) store_factors(pack, f);
    if (problem_.form == Form::pseudo_inverse) largest = products_.store_inverse(pack, f, verdict);
    if (problem_.form == Form::polar) largest = products_.store_polar(pack, f);
    if (problem_.form == Form::least_squares) largest = products_.store_solutions(pack, f, verdict);
    verdict.flag(is_beyond_range(largest), Status::overflow);
    pack.report(verdict, problem_.status, problem_.values, problem_.long_result,
                problem_.short_result, problem_.x, problem_.residual_norms);
    if (problem_.ranks.rows > 0 && simd::any(!verdict.is_ok())) clear_ranks(pack, verdict);
  }

 private:
  bool has_formula() const { return !is_complex<S> && m_ == 2 && n_ == 2; }

  /// Returns the exponent by which it has scaled the matrix once more.
  V diagonalise(Pack<V, Span> pack, Verdict<V>& verdict) const {
    if constexpr (!is_complex<S>) {
      if (has_formula()) return solve_two_by_two(reduction_.a, bidiagonal_);
    }
    reduction_.bidiagonalise(bidiagonal_.d, bidiagonal_.e, pack.prefetch_next(problem_.a, n_));
    const V shift = bidiagonal_.scale();
    verdict.flag(bidiagonal_.diagonalise(), Status::not_converged);
    return shift;
  }

  /// Leaves the singular values in the bidiagonal matrix's place, and returns the exponent by which
  /// they are too large.
  V decompose(Pack<V, Span> pack, Verdict<V>& verdict) const {
    const Matrix<S, Span> a = reduction_.a;
    pack.load(problem_.a, a);
    const V peak = a.largest();
    verdict.flag(is_beyond_range(peak), Status::non_finite);
    // A lane that is flagged goes on with zeros, which converge at once.
    const auto is_finite = verdict.is_ok();
    V shift = shift_for(peak, svd_matrix_exponent);
    for (int j = 0; j < n_; ++j)
      a.column(j).update(0, m_,
                         [&](S x, int) { return select(is_finite, x * power_of_two(shift), S{}); });
    shift += diagonalise(pack, verdict);

    V* const values = bidiagonal_.d;
    V orientation = problem_.wants_rotation && !has_formula() ? reduction_.orientation() : 1;
    for (int k = 0; k < n_; ++k) {
      const V sign = select(values[k] < 0, V{-1}, V{1});
      bidiagonal_.left.column(k).scale(0, bidiagonal_.left.rows, sign);
      orientation = orientation * sign;
      values[k] = abs(values[k]);
      keys_[k] = -values[k];
    }
    if (problem_.form <= Form::factors || problem_.wants_rotation) ranking_.sort(keys_);
    // The least value pays for a determinant of -1.
    for (int k = 0; problem_.wants_rotation && k < n_; ++k) {
      const V sign = select(ranking_.indices[k] == n_ - 1, orientation, V{1});
      bidiagonal_.left.column(k).scale(0, n_, sign);
      values[k] = values[k] * sign;
    }
    return shift;
  }

  /// Only the factors themselves are put in order.
  COVEY_ROUTINE void find_vectors() const {
    const auto take = [&](Matrix<V, Span> z, Matrix<S, Span> to) {
      for (int j = 0; j < problem_.pairs(); ++j) {
        const Column<S, Span> x = to.column(j);
        std::fill(x.chunks + z.chunks(), x.chunks + to.chunks(), S{});
        if (problem_.form == Form::factors) {
          ranking_.pick_vector(z, j, x);
        } else {
          // Adding +0 drops a zero's sign, which depends on the sweeps that other lanes need.
          for (int c = 0; c < z.chunks(); ++c) x[c] = S{z.column(j)[c] + 0};
        }
      }
    };
    take(bidiagonal_.left, long_);
    take(bidiagonal_.right, short_);
    if (has_formula()) return;
    reduction_.restore_long(long_.columns_from(0, problem_.pairs()));
    reduction_.restore_short(short_);
  }

  COVEY_ROUTINE void store_factors(const Pack<V, Span>& pack,
                                   const Decomposition<S, Span>& f) const {
    const Matrix<S, Span> right = problem_.is_transposed ? f.long_vectors : f.short_vectors;
    const Matrix<S, Span> left = problem_.is_transposed ? f.short_vectors : f.long_vectors;
    for (int j = 0; j < right.columns; ++j) {
      const S turn = fix_phase(right.column(j), right.rows, detail::no_phase_reference);
      left.column(j).scale(0, left.rows, conj(turn));
    }
    pack.store(f.long_vectors, columns_of(problem_.long_result, 0, right.columns));
    pack.store(f.short_vectors, problem_.short_result);

    for (int first = n_; problem_.is_completed() && first < m_; first += long_.columns) {
      detail::checkpoint();
      const Matrix<S, Span> panel = long_.columns_from(0, m_ - first);
      panel.clear();
      for (int j = 0; j < panel.columns; ++j) panel.set(first + j, j, V{1});
      reduction_.restore_long(panel);
      for (int j = 0; problem_.is_transposed && j < panel.columns; ++j)
        fix_phase(panel.column(j), m_, detail::no_phase_reference);
      pack.store(panel, columns_of(problem_.long_result, first, panel.columns));
    }
  }

  COVEY_ROUTINE void clear_ranks(const Pack<V, Span>& pack, const Verdict<V>& verdict) const {
    scatter(verdict.code, [&](int lane, auto code) {
      const std::int64_t matrix = pack.first_matrix() + lane;
      if (code != 0 && lane < pack.matrices && matrix < problem_.ranks.batch)
        problem_.ranks(matrix) = 0;
    });
  }

  const detail::SvdProblem<T>& problem_;
  int m_;
  int n_;
  Reduction<S, Span> reduction_;
  BidiagonalQr<V, Span> bidiagonal_;
  Ranking<V, Span> ranking_;
  V* keys_;
  Matrix<V, Span> values_;
  Matrix<S, Span> long_;
  Matrix<S, Span> short_;
  Products<T, S, Span> products_;
};

}  // namespace covey::kernels::cpu

COVEY_CPU_BACKEND(SvdProblem);
