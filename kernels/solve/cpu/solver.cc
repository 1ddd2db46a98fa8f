// Square systems: by QR for a general matrix, and otherwise by a triangle.
#include "kernels/runtime/cpu/solver.h"

#include <optional>

#include "kernels/solve/cpu/general_solver.h"
#include "kernels/solve/cpu/triangle_solver.h"
#include "lib/operations/solve.h"

namespace covey::kernels::cpu {

template <class T>
inline constexpr bool waits_on_roots<detail::SolveProblem<T>> = true;

template <class T, class S, int Span>
class Solver<detail::SolveProblem<T>, S, Span> {
  using V = Real<S>;

 public:
  static PackingCosts costs(const detail::SolveProblem<T>& problem) {
    PackingCosts costs{.rows = problem.a.rows, .max_pack_bytes = zen::solve_max_pack_bytes};
    if (problem.form == detail::SolveForm::cholesky)
      costs.max_bytes_for_twins = zen::factor_max_bytes_for_twins;
    return costs;
  }

  Solver(const detail::SolveProblem<T>& problem, ChunkArena<Span>& arena) : problem_(problem) {
    if (problem.is_general()) {
      general_.emplace(problem, arena);
    } else {
      triangle_.emplace(problem, arena);
    }
  }

  void solve(Pack<V, Span> pack) const {
    if (problem_.a.rows == 0) return solve_empty(pack);
    if (general_) general_->solve(pack);
    if (triangle_) triangle_->solve(pack);
  }

 private:
  /// A matrix with no rows needs no factors. Its determinant is 1.
  void solve_empty(Pack<V, Span> pack) const {
    pack.write(S{V{1}}, problem_.x);
    pack.write(V{0}, problem_.logarithms);
    pack.report({}, problem_.status);
  }

  const detail::SolveProblem<T>& problem_;
  std::optional<GeneralSolver<T, S, Span>> general_;
  std::optional<TriangleSolver<T, S, Span>> triangle_;
};

}  // namespace covey::kernels::cpu

COVEY_CPU_BACKEND(SolveProblem);
