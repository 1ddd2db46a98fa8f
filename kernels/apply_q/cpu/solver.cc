// Applies or forms Q from stored reflectors, a panel of columns at a time.
#include <cstdint>

#include "kernels/primitives/cpu/qr.h"
#include "kernels/runtime/cpu/solver.h"
#include "lib/call/checkpoint.h"
#include "lib/operations/apply_q.h"

namespace covey::kernels::cpu {

template <class T, class S, int Span>
class Solver<detail::ApplyQProblem<T>, S, Span> {
  using V = Real<S>;

 public:
  static PackingCosts costs(const detail::ApplyQProblem<T>& problem) {
    return {.rows = problem.reflectors.rows};
  }

  Solver(const detail::ApplyQProblem<T>& problem, ChunkArena<Span>& arena)
      : problem_(problem),
        factors_(arena.template matrix<S>(problem.reflectors.rows, problem.reflectors.columns)),
        tau_(arena.template matrix<S>(factors_.columns, 1)),
        panel_(arena.template panel<S>(factors_.rows, problem.product.columns)),
        shifts_(arena.template take<V>(panel_.columns)) {}

  void solve(Pack<V, Span> pack) const {
    pack.load(problem_.reflectors, factors_);
    pack.load(problem_.tau, tau_);
    const Reflectors<S, Span> q{factors_, tau_.column(0)};
    V largest_input = q.tau.largest(0, tau_.rows);
    V largest_output = 0;
    // R lies above the reflectors, and may hold anything.
    for (int k = 0; k < factors_.columns; ++k)
      largest_input = max(largest_input, factors_.column(k).largest(k + 1, factors_.rows));

    for (std::int64_t first = 0; first < problem_.product.columns; first += panel_.columns) {
      if (first > 0) detail::checkpoint();
      const View<T> part = columns_of(problem_.product, first, panel_.columns);
      const Matrix<S, Span> c = panel_.columns_from(0, static_cast<int>(part.columns));
      const bool forms = problem_.c.columns == 0;
      if (forms) {
        q.form(static_cast<int>(first), c);
      } else {
        pack.load(columns_of(problem_.c, first, c.columns), c);
        largest_input = max(largest_input, scale_columns(c, shifts_));
        q.multiply(c, problem_.adjoint);
      }
      for (int j = 0; j < c.columns; ++j)
        largest_output = max(largest_output, unscale(c.column(j), c.rows, forms ? 0 : shifts_[j]));
      pack.store(c, part);
    }

    Verdict<V> verdict;
    verdict.flag(is_beyond_range(largest_input), Status::non_finite);
    verdict.flag(is_beyond_range(largest_output), Status::overflow);
    pack.report(verdict, problem_.status, problem_.product);
  }

 private:
  const detail::ApplyQProblem<T>& problem_;
  Matrix<S, Span> factors_;
  Matrix<S, Span> tau_;
  Matrix<S, Span> panel_;
  V* shifts_;
};

}  // namespace covey::kernels::cpu

COVEY_CPU_BACKEND(ApplyQProblem);
