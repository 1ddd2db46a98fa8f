// QR of a matrix with a few columns; see `thin_matrix.h`.
//
// Where R alone is wanted, the rows may stream through the team, from the bottom up, with the R so
// far in the last slots. The matrix's first rows are then on top in the last panel, which gives R
// the signs of LAPACK's.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/thin_matrix.h"
#include "lib/operations/qr.h"

namespace covey::kernels {

template <class T, class Class>
struct ThinQr {
  using R = Real<T>;
  static constexpr int N = Class::columns;
  static constexpr int slots = ThinRows<Class>::slots;
  static constexpr int head_slots = ThinRows<Class>::head_slots;
  /// The slots for a later panel's new rows. The rest carry R.
  static constexpr int new_slots = slots - head_slots;
  static constexpr bool can_stream =
      Class::row_lanes >= warp_size / 2 && new_slots >= 3 * head_slots;
  /// Q is formed only if the unrolled code for it and R fits the instruction cache.
  static constexpr bool forms_q = slots * N * N * (is_complex<T> ? 4 : 1) <= 1400;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = false;

  detail::QrProblem<T> problem;
  int width;
  ThinGrid<T, Class> grid{width};
  int panels = count_panels();
  ThinTransfer<const T, Class> input{problem.a, width, panels > 1};
  ThinTransfer<T, Class> to_triangle{problem.keeps_reflectors ? View<T>{} : problem.r, width};
  /// LAPACK's format, or Q.
  View<T> factor = problem.keeps_reflectors ? problem.r : problem.q;
  ThinTransfer<T, Class> to_factor{factor, width};

  static bool suits(const detail::QrProblem<T>& given) {
    if (given.pivots.rows > 0 || given.a.columns != N || given.q.columns > (forms_q ? N : 0) ||
        (!given.keeps_reflectors && given.r.rows > N))
      return false;
    if (Class::is_elastic) return given.a.rows > hopper::most_rows_before_thin(N);
    // A fixed width is either for a tiny matrix, or pays only for a stream of several panels.
    return can_stream ? 2 * given.a.rows > 3 * Class::rows : given.a.rows >= N;
  }

  int count_panels() const {
    const std::int64_t rest = problem.a.rows - slots * width;
    if (rest <= 0) return 1;
    if (!can_stream || !problem.is_r_alone()) return 0;
    return 1 + static_cast<int>(ceil_div<std::int64_t>(rest, max(new_slots, 1) * width));
  }

  bool fits() const { return panels > 0; }
  double passes() const { return grid.passes(panels); }

  Launch launch() const {
    return grid.launch(problem.a.batch, std::max({input.shared_bytes(grid.matrices()),
                                                  to_triangle.shared_bytes(grid.matrices()),
                                                  to_factor.shared_bytes(grid.matrices())}));
  }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    Arena shared(context.shared);
    ThinTeam<G, T, Class> team(block, grid, shared, context.block, problem.a.batch);
    T* const staging = shared.take<T>(0);
    ThinMatrix<G, T, Class> a(team);

    if (input.is_staged()) input.fetch(team, problem.a, staging);
    triangularise(a, team.own(part_at(problem.a, context.part)), staging);
    if (input.is_staged())
      block.sync();  // The input has been read before the results overwrite it.
    const Status status = Verdict<>{team.reduced(unscale(a).verdict().code, Max{})}.status();
    if (status != Status::ok) spoil(a);
    if (team.in_batch() && team.lane() == 0) problem.status(team.matrix(), context.part) = status;
    a.template for_each_entry<head_slots, 1>(team.own(problem.tau), 0,
                                             [&](int slot, int, T& tau) { tau = a.tau(slot); });

    if (!problem.keeps_reflectors) {
      const T zero = status == Status::ok ? T{0} : not_a_number<T>();
      to_triangle.template store<head_slots>(
          team, part_at(problem.r, context.part), staging, [&](int slot, int j) {
            const R sign = problem.positive_diagonal ? sign_of(a.diagonal(slot)) : 1;
            return select(a.is_below(slot, j), zero, a(slot, j) * sign);
          });
      if (!forms_q || problem.q.columns == 0) return;
      if constexpr (forms_q) a.form_q(problem.positive_diagonal);
      block.sync();  // R has left shared memory before Q overwrites it.
    }
    to_factor.template store<slots>(team, factor, staging,
                                    [&](int slot, int j) { return a(slot, j); });
  }

  template <class Matrix>
  COVEY_DEVICE void triangularise(Matrix& a, const View<const T>& given, T* staging) const {
    const int lanes = grid.lanes();
    const int last = can_stream ? panels - 1 : 0;
    COVEY_UNROLL_BY(1)
    for (int panel = last;; --panel) {
      const int top = panel * new_slots * lanes;
      View<const T> rows = given;
      rows.data += top * given.row_stride;
      rows.rows =
          clamp(static_cast<int>(given.rows) - top, 0, (panel == last ? slots : new_slots) * lanes);
      a.load(input, rows, 0, staging);
      a.scale([&](int slot) { return slot >= new_slots && panel < last; });
      a.triangularise(!problem.is_r_alone());
      if (panel == 0) return;
      a.carry(new_slots);
    }
  }

  /// Returns R to the caller's scale.
  template <class Matrix>
  COVEY_DEVICE static Evidence<R> unscale(Matrix& a) {
    Evidence<R> evidence;
    unrolled<N>(0, [&](int j) {
      evidence.largest_input = max(evidence.largest_input, a.peak(j));
      unrolled<head_slots>(0, [&](int slot) {
        if (a.is_below(slot, j)) return;
        a(slot, j) = a(slot, j) * a.scaling(j).inverse();
        evidence.largest_output = max(evidence.largest_output, magnitude(a(slot, j)));
      });
    });
    return evidence;
  }

  template <class Matrix>
  COVEY_DEVICE static void spoil(Matrix& a) {
    unrolled<slots>(
        0, [&](int slot) { unrolled<N>(0, [&](int j) { a(slot, j) = not_a_number<T>(); }); });
    unrolled<head_slots>(0, [&](int slot) { a.tau(slot) = not_a_number<T>(); });
  }
};

}  // namespace covey::kernels
