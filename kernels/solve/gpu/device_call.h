// Cholesky's factorisation and the solves with a triangle, for a matrix that a group of the user's
// kernel holds.
#pragma once

#include "covey/status.h"
#include "covey/triangle.h"
#include "kernels/device/arguments.h"
#include "kernels/solve/gpu/triangle_in_memory.h"

namespace covey::kernels {

template <class T>
struct DeviceCholesky {
  using R = Real<T>;

  COVEY_HOST_DEVICE static constexpr std::size_t bytes(int n) {
    return device_scratch_bytes<TriangleScratch<T>>(n);
  }

  template <Group G>
  COVEY_DEVICE static Status factor(G block, Tile<T> a, Triangle triangle, R loading,
                                    void* memory) {
    const TriangleInMemory<G, T> work = work_for(block, a, triangle, memory);
    block.sync();  // The caller has written A before other threads read its rows.
    const bool is_spoilt = work.group.any(holds_non_finite(work.group, view_of(work), true));
    Verdict<> verdict = factor_definite(work, loading > 0, loading, /*is_for_solve=*/false).verdict;
    verdict.flag(is_spoilt, Status::non_finite);
    for_own_rows(work.group, 0, a.rows, [&](int i) {
      for (int j = verdict.is_ok() ? i + 1 : 0; j < a.rows; ++j)
        work.factor(i, j) = verdict.is_ok() ? T{0} : not_a_number<T>();
    });
    block.sync();  // The factor is final before the caller reads it.
    return verdict.status();
  }

  /// Overwrites `b` with x. `a` is only read.
  template <Group G>
  COVEY_DEVICE static Status solve(G block, detail::SolveForm form, Tile<T> a, Triangle triangle,
                                   Tile<T> b, void* memory) {
    detail::SolveProblem<T> problem{};
    problem.form = form;
    problem.conjugated = triangle == Triangle::upper;
    TriangleInMemory<G, T> work = work_for(block, a, triangle, memory);
    block.sync();  // The caller has written A and b before other threads read them.
    const Prepared<R> prepared = prepare_triangle(problem, work);
    const Units<T> units = prepared.units(problem, work.shifts);
    Findings findings{prepared.verdict};
    findings.own.flag(holds_non_finite(work.group, view_of(work), false), Status::non_finite);
    work.solve_columns(problem, units, b, 0, findings);
    const Verdict<> verdict{work.group.reduce(findings.own.code, Max{})};
    if (!verdict.is_ok()) {
      // Each lane overwrites only the entries that it has solved for.
      ColumnsInMemory<G, T>{block, b, units}.for_each(
          [](int, Team, auto, auto entries) { entries([](int, T& x) { x = not_a_number<T>(); }); });
    }
    block.sync();  // x is final before the caller reads it, or reuses the scratch.
    return verdict.status();
  }

 private:
  /// An upper triangle is the lower one of the transpose.
  template <Group G>
  COVEY_DEVICE static TriangleInMemory<G, T> work_for(G block, Tile<T> a, Triangle triangle,
                                                      void* memory) {
    const auto scratch = scratch_at<TriangleScratch<T>>(memory, a.rows);
    const Lower<T> l = triangle == Triangle::lower ? Lower<T>{a.data, 1, a.leading}
                                                   : Lower<T>{a.data, a.leading, 1};
    // Written as one expression, this crashes nvcc 13.0.
    return {scratch, Subgroup<G>(block), a.rows, l, l};
  }

  template <Group G>
  COVEY_DEVICE static View<const T> view_of(const TriangleInMemory<G, T>& work) {
    const Lower<T> l = work.given;
    return {l.data, 1, work.end, work.end, 0, l.row_stride, l.column_stride};
  }
};

}  // namespace covey::kernels
