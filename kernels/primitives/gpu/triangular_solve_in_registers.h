// Triangular solves for a vector in registers, with the R that a register kernel has left in its
// tile. Up to a warp of lanes hold the vector, dealt out cyclically.
#pragma once

#include "kernels/math/rank.h"
#include "kernels/primitives/gpu/qr_in_registers.h"
#include "kernels/runtime/cuda/fragment.h"
#include "kernels/runtime/cuda/group.h"

namespace covey::kernels {

/// What is kept of a column besides its entries above the diagonal.
template <class R>
struct ColumnSummary {
  Magnitude peak;  ///< Before scaling. The other two are of the scaled column.
  R norm2;
  R diagonal;
};

/// It is also the probe of `kernels/math/rank.h`, so that the condition estimate can share a solve.
template <Group W, class T, class Class>
class RegisterTriangle {
  using R = Real<T>;
  using Frag = Fragment<T, Class>;
  static constexpr int lanes = min(Class::lanes, warp_size);
  static constexpr int slots = ceil_div(Class::columns, lanes);
  /// A large triangle has a real loop over each slot's steps. Unrolled, they would run once each,
  /// and wait for the instruction cache.
  static constexpr bool is_unrolled = Class::columns <= warp_size;
  static constexpr int steps_in_loop = warp_size;
  static_assert(is_unrolled || lanes == steps_in_loop);

 public:
  COVEY_DEVICE RegisterTriangle(W warp, const T* tile, Steps steps,
                                const ColumnSummary<R>* summaries)
      : warp_(warp),
        lane_(warp.thread_rank() % lanes),
        tile_(tile),
        steps_(steps),
        summaries_(summaries) {
    for_each_slot([&](int slot, int i) { inverses_[slot] = reciprocal(summaries[i].diagonal); });
  }

  /// Returns whether the matrix is rank deficient, and sets the vector x to R^-1 y.
  COVEY_DEVICE bool solve(const T* y) {
    for_each_slot([&](int slot, int i) { x_[slot] = y[i]; });
    const bool is_deficient = is_rank_deficient<T>(*this);
    if (!is_solved_) substitute_back<false>();
    return is_deficient;
  }

  /// Calls `visit(row, entry)` for this lane's entries of x.
  template <class Visit>
  COVEY_DEVICE void for_each_entry(Visit visit) {
    for_each_slot([&](int slot, int i) { visit(i, x_[slot]); });
  }

  /// Solves for x too, since the two substitutions can share their loads and their latencies.
  COVEY_DEVICE void solve_growing() {
    substitute_back<true>();
    is_solved_ = true;
  }

  /// A lane reads its own columns of R, a packet at a time.
  COVEY_DEVICE void solve_adjoint() {
    COVEY_UNROLL
    for (int first = 0; first < Class::columns; first += steps_in_loop) {
      COVEY_UNROLL_BY((is_unrolled ? steps_in_loop : 1))
      for (int top = first; top < min(first + steps_in_loop, Class::columns); top += Frag::packet)
        solve_adjoint_packet(first, top);
    }
    COVEY_UNROLL
    for (int slot = 0; slot < slots; ++slot) w_[slot] = w_[slot] * inverses_[slot];
  }

  template <class Factor>
  COVEY_DEVICE R product(Factor factor) const {
    R own = 1;
    for_each_slot([&](int slot, int i) { own *= factor(summaries_[i].norm2, inverses_[slot]); });
    return warp_.reduce(lanes, own, Times{});
  }

  template <class Term>
  COVEY_DEVICE R sum(Term term) {
    R own = 0;
    for_each_slot([&](int slot, int i) { own += term(w_[slot], summaries_[i].norm2); });
    return team_sum(warp_, lanes, own);
  }

  COVEY_DEVICE bool all(bool holds) const { return warp_.all(holds); }

 private:
  COVEY_DEVICE int row(int slot) const { return slot * lanes + lane_; }

  template <class Visit>
  COVEY_DEVICE void for_each_slot(Visit visit) const {
    COVEY_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      if (const int i = row(slot); steps_.begin <= i && i < steps_.end) visit(slot, i);
    }
  }

  /// The slot of row k, in the loop that starts at row `first`.
  COVEY_DEVICE static int slot_of(int first, int k) { return (is_unrolled ? k : first) / lanes; }

  COVEY_DEVICE void solve_adjoint_packet(int first, int top) {
    typename Frag::Packet entries[slots];
    unrolled<slots>(slot_of(first, top), [&](int slot) {
      entries[slot] = *reinterpret_cast<const typename Frag::Packet*>(
          tile_ + min(row(slot), Class::columns - 1) * Frag::leading + top);
    });
    unrolled<Frag::packet>(0, [&](int place) {
      const int k = top + place;
      if (is_unrolled && k >= Class::columns - 1) return;
      const int own = slot_of(first, k);
      const T solved = warp_.broadcast(lanes, w_[own] * inverses_[own], k % lanes);
      unrolled<slots>(own, [&](int slot) {
        if (slot > own || lane_ > k % lanes)
          w_[slot] = add_product(w_[slot], conj(entries[slot].entry[place]), -solved);
      });
    });
  }

  /// A column of R at a time. The size class's padding has inverses of zero, and adds nothing.
  template <bool WithProbe>
  COVEY_DEVICE void substitute_back() {
    const auto solved_x = [&](int slot) { return x_[slot] * inverses_[slot]; };
    const auto solved_w = [&](int slot) { return grown(w_[slot]) * inverses_[slot]; };
    const auto step = [&](int own, int k) {
      const T of_x = warp_.broadcast(lanes, solved_x(own), k % lanes);
      const T of_w = WithProbe ? warp_.broadcast(lanes, solved_w(own), k % lanes) : T{};
      COVEY_UNROLL
      for (int slot = 0; slot < slots; ++slot) {
        if (slot > own || (slot == own && lane_ >= k % lanes)) continue;
        const T entry = tile_[k * Frag::leading + row(slot)];
        x_[slot] = add_product(x_[slot], entry, -of_x);
        if (WithProbe) w_[slot] = add_product(w_[slot], entry, -of_w);
      }
    };
    COVEY_UNROLL
    for (int first = (Class::columns - 1) / steps_in_loop * steps_in_loop; first >= 0;
         first -= steps_in_loop) {
      COVEY_UNROLL_BY((is_unrolled ? steps_in_loop : 4))
      for (int k = min(first + steps_in_loop, Class::columns) - 1; k >= max(first, 1); --k)
        step(slot_of(first, k), k);
    }
    COVEY_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      x_[slot] = solved_x(slot);
      if (WithProbe) w_[slot] = solved_w(slot);
    }
  }

  W warp_;
  int lane_;
  const T* tile_;
  Steps steps_;
  const ColumnSummary<R>* summaries_;
  R inverses_[slots]{};
  T x_[slots]{};
  T w_[slots]{};
  bool is_solved_ = false;
};

}  // namespace covey::kernels
