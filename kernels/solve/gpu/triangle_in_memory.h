// The `work` of `triangle_driver.h` for a matrix in memory, with a thread for each row. The block
// tier and the calls from a user's kernel share it.
#pragma once

#include <cstdint>

#include "kernels/primitives/gpu/cholesky.h"
#include "kernels/primitives/gpu/condition_in_memory.h"
#include "kernels/solve/gpu/columns_in_memory.h"
#include "kernels/solve/gpu/triangle_driver.h"

namespace covey::kernels {

template <class T>
struct TriangleScratch {
  COVEY_HOST_DEVICE constexpr TriangleScratch(Arena& arena, int n)
      : reciprocals(arena.take<T>(n)),
        probe(arena.take<T>(n)),
        rows(arena.take<CholeskyRow<Real<T>>>(n)),
        inverses(arena.take<Real<T>>(n)),
        shifts(arena.take<Shifts>(n)) {}

  T* reciprocals;
  T* probe;
  CholeskyRow<Real<T>>* rows;
  Real<T>* inverses;  ///< For the factorisation's own use.
  Shifts* shifts;
};

/// R = L^T, as the rank rule takes it.
template <class T>
struct Transposed {
  Lower<T> l;

  COVEY_DEVICE T operator()(int i, int k) const { return l(k, i); }
  COVEY_DEVICE Real<T> diagonal(int k) const { return real(l(k, k)); }
};

/// The same, for a triangle that may be only read. It is scaled on the way, if there are `shifts`.
template <class T>
struct ScaledTransposed {
  Lower<T> l;
  const T* reciprocals;
  const Shifts* shifts;

  COVEY_DEVICE T operator()(int i, int k) const {
    return shifts == nullptr ? l(k, i)
                             : times_power_of_two(l(k, i), shifts[k].row + shifts[i].column);
  }
};

template <Group G, class T>
struct TriangleInMemory : TriangleScratch<T> {
  Subgroup<G> group;
  int end;
  Lower<T> given;
  Lower<T> factor = given;
  int first = 0;
  bool is_read_scaled = false;

  COVEY_DEVICE void scale_triangle() { is_read_scaled = true; }

  COVEY_DEVICE void cholesky() const {
    const Real<T> pivot = kernels::cholesky(group, end, given, this->inverses);
    for_own_rows(group, 0, end, [&](int i) { factor(i, i) = root(pivot).value; });
  }

  COVEY_DEVICE bool is_singular() const {
    return is_rank_deficient<TriangleOf::cholesky>(group, Transposed<T>{factor}, end, this->probe);
  }

  /// Overwrites `b` with x. For an inverse, `b` is the identity from column `done` on.
  COVEY_DEVICE void solve_columns(const detail::SolveProblem<T>& problem, const Units<T>& units,
                                  Tile<T> b, std::int64_t done, Findings& findings) const {
    const ScaledTransposed<T> r{factor, this->reciprocals, is_read_scaled ? this->shifts : nullptr};
    const ColumnsInMemory<Subgroup<G>, T> columns{group, b, units};
    columns.for_each([&](int j, Team team, auto lanes, auto entries) {
      const auto scaled = columns.scale(problem.inverts ? done + j : -1, lanes, entries);
      if (problem.solves_forward()) substitute<true>(group, team, r, end, b.column(j));
      if (problem.solves_back()) substitute<false>(group, team, r, end, b.column(j));
      scaled.unscale(lanes, units, 0, findings, entries);
    });
  }
};

}  // namespace covey::kernels
