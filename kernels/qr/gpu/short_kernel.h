// QR of a wide matrix with a few rows. Its transpose is thin, so a team holds that, and each lane
// has whole columns. The first lane has those that make the reflectors, and passes each to the
// others. No sum crosses lanes.
#pragma once

#include <algorithm>

#include "kernels/math/reflector.h"
#include "kernels/primitives/gpu/column_scaling.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/runtime/cuda/thin_transfer.h"
#include "lib/operations/qr.h"

namespace covey::kernels {

/// The size class is that of the transpose.
template <class T, class Class>
struct ShortQr {
  using R = Real<T>;
  static_assert(Class::least_row_lanes == 1 && Class::row_lanes <= warp_size);
  static constexpr int M = Class::columns;
  static constexpr int slots = ThinRows<Class>::slots;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = false;

  /// H = I - tau v v^H, for step k. v is 1 in row k, and `tail` below.
  struct Step {
    T tail[M];
    T tau;
    R beta;

    COVEY_DEVICE void reflect(int k, T gain, T (&x)[M]) const {
      T dot = x[k];
      unrolled<M>(k + 1, [&](int i) { dot = add_product(dot, conj(tail[i]), x[i]); });
      const T weight = -gain * dot;
      x[k] = x[k] + weight;
      unrolled<M>(k + 1, [&](int i) { x[i] = add_product(x[i], tail[i], weight); });
    }
  };

  detail::QrProblem<T> problem;
  int width;
  ThinGrid<T, Class> grid{width};
  ThinTransfer<const T, Class> input{problem.a.transposed(), width};
  ThinTransfer<T, Class> to_r{problem.r.transposed(), width};
  ThinTransfer<T, Class> to_q{problem.q.transposed(), width};

  /// An elastic class would be mostly padding for a matrix that a small square class holds.
  static bool suits(const detail::QrProblem<T>& given) {
    return given.pivots.rows == 0 && given.a.rows == M &&
           given.a.columns > (Class::is_elastic ? 4 : M);
  }

  bool fits() const { return problem.a.columns <= slots * width; }
  double passes() const { return 1; }

  Launch launch() const {
    const int count = grid.matrices();
    return grid.launch(
        problem.a.batch,
        std::max({input.shared_bytes(count), to_r.shared_bytes(count), to_q.shared_bytes(count)}));
  }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    Arena shared(context.shared);
    ThinTeam<G, T, Class> team(block, grid, shared, context.block, problem.a.batch);
    T* const staging = shared.take<T>(0);
    const ThinRows<Class> columns{team.lane(), team.width()};

    T a[slots][M]{};
    if (input.is_staged()) input.fetch(team, problem.a.transposed(), staging);
    input.template for_each_entry<slots>(
        team, team.own(problem.a.transposed()), 0, staging,
        [&](int slot, int i, const T& entry) { a[slot][i] = entry; });
    if (input.is_staged()) block.sync();  // The input has been read before results overwrite it.
    Step steps[M];
    const Status status =
        Verdict<>{team.reduced(factor(team, columns, a, steps).verdict().code, Max{})}.status();
    const auto unless_flagged = [&](T x) {
      return select(status == Status::ok, x, not_a_number<T>());
    };
    const auto sign = [&](int k) { return problem.positive_diagonal ? sign_of(steps[k].beta) : 1; };

    if (team.in_batch() && team.lane() == 0) {
      problem.status(team.matrix()) = status;
      unrolled<M>(0, [&](int k) {
        if (problem.tau.rows > 0) problem.tau(team.matrix(), k) = unless_flagged(steps[k].tau);
      });
    }
    to_r.template store<slots>(team, problem.r.transposed(), staging, [&](int slot, int i) {
      if (i == 0 || columns.is_below(slot, i - 1)) return unless_flagged(a[slot][i] * sign(i));
      return unless_flagged(problem.keeps_reflectors ? a[slot][i] : T{0});
    });
    if (problem.q.columns == 0) return;

    T q[M][M]{};
    unrolled<M>(0, [&](int j) {
      q[j][j] = sign(j);
      unrolled<M>(M - 1 - j, [&](int done) {
        steps[M - 1 - done].reflect(M - 1 - done, steps[M - 1 - done].tau, q[j]);
      });
    });
    block.sync();  // R has left shared memory before Q overwrites it.
    to_q.template store<M>(team, problem.q.transposed(), staging,
                           [&](int j, int i) { return unless_flagged(q[j][i]); });
  }

  /// Leaves this lane's columns in LAPACK's format.
  template <class Team>
  COVEY_DEVICE static Evidence<R> factor(Team& team, const ThinRows<Class>& columns,
                                         T (&a)[slots][M], Step (&steps)[M]) {
    Evidence<R> evidence;
    Scaling<R> scalings[slots];
    unrolled<slots>(0, [&](int slot) {
      Magnitude peak = 0;
      unrolled<M>(0, [&](int i) { peak = max(peak, magnitude(a[slot][i])); });
      evidence.largest_input = max(evidence.largest_input, peak);
      scalings[slot] = column_scaling<R>(peak);
      unrolled<M>(0, [&](int i) { a[slot][i] = a[slot][i] * scalings[slot].factor(); });
    });

    unrolled<M>(0, [&](int k) {
      Step& step = steps[k];
      unrolled<M>(k, [&](int i) { step.tail[i] = a[k][i]; });
      team.broadcast(0, [&](auto visit) { unrolled<M>(k, [&](int i) { visit(step.tail[i]); }); });
      R tail2 = 0;
      unrolled<M>(k + 1, [&](int i) { tail2 = add_abs2(tail2, step.tail[i]); });
      const Reflector<T> h = reflector_for(step.tail[k], tail2);
      unrolled<M>(k + 1, [&](int i) { step.tail[i] = step.tail[i] * h.tail_scale; });
      step.tau = h.tau;
      step.beta = h.beta;
      unrolled<slots>(0, [&](int slot) {
        if (columns.is_below(slot, k)) step.reflect(k, conj(h.tau), a[slot]);
      });
      if (team.lane() > 0) return;
      a[k][k] = h.beta;
      unrolled<M>(k + 1, [&](int i) { a[k][i] = step.tail[i]; });
    });

    unrolled<slots>(0, [&](int slot) {
      unrolled<M>(0, [&](int i) {
        if (i > 0 && !columns.is_below(slot, i - 1)) return;
        a[slot][i] = a[slot][i] * scalings[slot].inverse();
        evidence.largest_output = max(evidence.largest_output, magnitude(a[slot][i]));
      });
    });
    return evidence;
  }
};

}  // namespace covey::kernels
