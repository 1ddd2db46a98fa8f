// x = Q [y; 0], for a wide matrix whose transpose a register kernel has factored in its tile. Up to
// a warp of lanes hold x, dealt out cyclically, as `RegisterTriangle` holds y.
#pragma once

#include "kernels/primitives/gpu/triangular_solve_in_registers.h"

namespace covey::kernels {

template <Group W, class T, class Class>
class LongSolution {
  static constexpr int lanes = min(Class::lanes, warp_size);
  static constexpr int slots = ceil_div(Class::rows, lanes);
  /// Where a sum takes many shuffles, two reflectors share one round of them.
  static constexpr bool takes_pairs = lanes >= (is_complex<T> ? warp_size : warp_size / 2);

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
      HeadAndGain<T> own{};
      if (const int k = row(round); begin <= k && k < end)
        own = rest_of(tile[k * leading + k], summaries[k].diagonal);
      int k = end - 1;
      COVEY_UNROLL_BY(2)
      for (; takes_pairs && k > begin; k -= 2)
        reflect(round, reflector(round, k, tile, own), reflector(round, k - 1, tile, own));
      COVEY_UNROLL_BY(1)
      for (; k >= begin; --k) reflect(round, reflector(round, k, tile, own));
    });
  }

 private:
  static constexpr int leading = Fragment<T, Class>::leading;

  /// H = I + gain w w^H.
  struct OwnRows {
    T w[slots];
    T gain;
  };

  COVEY_DEVICE int row(int slot) const { return slot * lanes + lane_; }

  COVEY_DEVICE static HeadAndGain<T> rest_of(T alpha, Real<T> beta) {
    const T head = alpha - beta;
    return {head, select(is_zero(head), T{0}, head * reciprocal(abs2(head)) * reciprocal(beta))};
  }

  /// Row k lies in the slot `round`, and its lane has the head and the gain.
  COVEY_DEVICE OwnRows reflector(int round, int k, const T* tile, HeadAndGain<T> own) const {
    OwnRows h{};
    h.gain = warp_.broadcast(lanes, own.gain, k - round * lanes);
    unrolled<slots>(round, [&](int slot) {
      const bool exists = (slot + 1) * lanes <= Class::rows || row(slot) < Class::rows;
      h.w[slot] = exists && (slot > round || row(slot) > k) ? tile[k * leading + row(slot)] : T{0};
    });
    if (row(round) == k) h.w[round] = own.head;
    return h;
  }

  COVEY_DEVICE T dot(int round, const T* left, const T* right) const {
    T sum = 0;
    unrolled<slots>(round,
                    [&](int slot) { sum = add_product(sum, conj(left[slot]), right[slot]); });
    return team_sum(warp_, lanes, sum);
  }

  COVEY_DEVICE void add(int round, const OwnRows& h, T weight) {
    unrolled<slots>(round, [&](int slot) { x_[slot] = add_product(x_[slot], h.w[slot], weight); });
  }

  COVEY_DEVICE void reflect(int round, const OwnRows& h) {
    add(round, h, h.gain * dot(round, h.w, x_));
  }

  /// x = H2 H1 x. No sum waits for another.
  COVEY_DEVICE void reflect(int round, const OwnRows& first, const OwnRows& second) {
    const T weight = first.gain * dot(round, first.w, x_);
    const T of_second =
        add_product(dot(round, second.w, x_), dot(round, second.w, first.w), weight);
    add(round, first, weight);
    add(round, second, second.gain * of_second);
  }

  W warp_;
  int lane_;
  T x_[slots]{};
};

}  // namespace covey::kernels
