// The eigenproblem of any square matrix on the CPU.
#include "kernels/runtime/cpu/solver.h"

#include "kernels/eig/cpu/lane_worker.h"
#include "kernels/eig/driver.h"
#include "lib/operations/eig.h"

namespace covey::kernels::cpu {

template <class T, class S, int Span>
class Solver<detail::EigProblem<T>, S, Span> {
 public:
  static PackingCosts costs(const detail::EigProblem<T>& problem) {
    const std::int64_t n = problem.a.rows;
    return {.rows = n,
            .column_overhead = static_cast<int>(n / zen::eig_rows_per_overhead),
            .max_pack_bytes = zen::eig_max_pack_bytes};
  }

  Solver(const detail::EigProblem<T>& problem, ChunkArena<Span>& arena)
      : problem_(problem),
        worker_(arena, static_cast<int>(problem.a.rows), problem.has_vectors()) {}

  COVEY_ROUTINE void solve(Pack<Real<S>, Span> pack) const {
    // The stores of chunks cannot change a local copy, so its sizes stay in registers.
    LaneWorker<S, Span> worker = worker_;
    pack.load(problem_.a, worker.h.matrix);
    const Verdict<Real<S>> verdict = solve_eig(worker, most_sweeps_for(worker.n()));
    pack.store(worker.sorted_values.matrix, problem_.eigenvalues);
    pack.store(worker.sorted_vectors.matrix, problem_.eigenvectors);
    pack.report(verdict, problem_.status);
  }

 private:
  const detail::EigProblem<T>& problem_;
  LaneWorker<S, Span> worker_;
};

}  // namespace covey::kernels::cpu

COVEY_CPU_BACKEND(EigProblem);
