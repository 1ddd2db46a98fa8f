// x = Q [y; 0], for a wide matrix whose transpose a register kernel has factored in its tile. Up to
// a warp of lanes hold x, dealt out cyclically, as `RegisterTriangle` holds y.
#pragma once

#include "kernels/primitives/gpu/triangular_solve_in_registers.h"

namespace covey::kernels {

template <Group W, class T, class Class>
class LongSolution {
  static constexpr int lanes = min(Class::lanes, warp_size);
  static constexpr int slots = ceil_div(Class::rows, lanes);

 public:
  /// It starts as zeros.
  COVEY_DEVICE explicit LongSolution(W warp) : warp_(warp), lane_(warp.thread_rank() % lanes) {}

  COVEY_DEVICE T& operator[](int slot) { return x_[slot]; }

  /// Calls `visit(slot, row)` for this lane's rows from `begin` to `end`.
  template <class Visit>
  COVEY_DEVICE void for_each_row(int begin, int end, Visit visit) const {
    unrolled<slots>(0, [&](int slot) {
      if (begin <= row(slot) && row(slot) < end) visit(slot, row(slot));
    });
  }

  /// The tile's column k still holds (alpha, tail), unnormalised. Its beta is in `summaries`.
  COVEY_DEVICE void multiply_by_q(const T* tile, Steps steps,
                                  const ColumnSummary<Real<T>>* summaries) {
    unrolled<slots>(0, [&](int turn) {
      const int round = slots - 1 - turn;
      if (round * lanes >= Class::columns) return;
      const int end = min((round + 1) * lanes, steps.end);
      const int begin = max(round * lanes, steps.begin);
      if (begin >= end) return;
      const OwnStep own = own_step(clamp(row(round), begin, end - 1), tile, summaries);
      COVEY_UNROLL_BY(1)
      for (int k = end - 1; k >= begin; k -= 2) {
        const int before = max(k - 1, begin);
        reflect_twice(round, reflector(round, k, tile, own, true),
                      reflector(round, before, tile, own, before < k));
      }
    });
  }

 private:
  /// H = I + gain w w^H.
  struct OwnRows {
    T w[slots];
    T gain;
  };

  /// w's entry on the diagonal, and the gain, of the reflector that starts in this lane's row.
  struct OwnStep {
    T head;
    T gain;
  };

  COVEY_DEVICE int row(int slot) const { return slot * lanes + lane_; }

  COVEY_DEVICE static OwnStep own_step(int k, const T* tile,
                                       const ColumnSummary<Real<T>>* summaries) {
    const Real<T> beta = summaries[k].diagonal;
    const T head = tile[k * Fragment<T, Class>::leading + k] - beta;
    return {head, select(is_zero(head), T{0}, head * reciprocal(abs2(head)) * reciprocal(beta))};
  }

  /// Row k lies in the slot `round`. A reflector that does not `count` is the identity.
  COVEY_DEVICE OwnRows reflector(int round, int k, const T* tile, OwnStep own, bool counts) const {
    const T* const column = tile + k * Fragment<T, Class>::leading;
    OwnRows h{};
    h.gain = select(counts, warp_.broadcast(lanes, own.gain, k - round * lanes), T{0});
    unrolled<slots>(round, [&](int slot) {
      const bool exists = (slot + 1) * lanes <= Class::rows || row(slot) < Class::rows;
      h.w[slot] = exists && (slot > round || row(slot) > k) ? column[row(slot)] : T{0};
      if (slot == round) h.w[slot] = select(row(slot) == k, own.head, h.w[slot]);
    });
    return h;
  }

  /// x = H2 H1 x, in one round of shuffles, which halves the latency.
  COVEY_DEVICE void reflect_twice(int round, const OwnRows& first, const OwnRows& second) {
    const auto dot = [&](const T* left, const T* right) {
      T sum = 0;
      unrolled<slots>(round,
                      [&](int slot) { sum = add_product(sum, conj(left[slot]), right[slot]); });
      return team_sum(warp_, lanes, sum);
    };
    const T of_first = first.gain * dot(first.w, x_);
    const T of_second =
        second.gain * add_product(dot(second.w, x_), dot(second.w, first.w), of_first);
    unrolled<slots>(round, [&](int slot) {
      x_[slot] =
          add_product(add_product(x_[slot], first.w[slot], of_first), second.w[slot], of_second);
    });
  }

  W warp_;
  int lane_;
  T x_[slots]{};
};

}  // namespace covey::kernels
