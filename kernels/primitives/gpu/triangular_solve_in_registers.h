// Triangular solves for a vector in registers, with the R that a register kernel has left in its
// tile. Up to a warp of lanes hold the vector, dealt out cyclically.
#pragma once

#include <cstdint>
#include <utility>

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

/// The reciprocal of a column's diagonal entry. A summary may be just that, real or complex.
template <class Summary>
COVEY_DEVICE auto inverse_of(const Summary& column) {
  if constexpr (requires { column.diagonal; }) {
    return reciprocal(column.diagonal);
  } else {
    return column;
  }
}

/// What is done to x while the rank is judged. Two substitutions can share their loads and their
/// latencies.
enum class WithProbe : std::uint8_t { nothing, solve, adjoint_solve };

/// It is also the probe of `kernels/math/rank.h`, unless its `Summary` is only a reciprocal.
template <Group W, class T, class Class, WithProbe Task, class Summary = ColumnSummary<Real<T>>>
class RegisterTriangle {
  using R = Real<T>;
  using Frag = Fragment<T, Class>;
  using Inverse = decltype(inverse_of(std::declval<Summary>()));
  static constexpr int lanes = min(Class::lanes, warp_size);
  static constexpr int slots = ceil_div(Class::columns, lanes);
  /// A large triangle has a real loop over each slot's steps. Unrolled, they would run once each,
  /// and wait for the instruction cache.
  static constexpr bool is_unrolled = Class::columns <= warp_size;
  static_assert(is_unrolled || lanes == warp_size);

 public:
  COVEY_DEVICE RegisterTriangle(W warp, const T* tile, Steps steps, const Summary* summaries)
      : warp_(warp),
        lane_(warp.thread_rank() % lanes),
        tile_(tile),
        steps_(steps),
        summaries_(summaries) {
    for_each_slot([&](int slot, int i) { inverses_[slot] = inverse_of(summaries[i]); });
  }

  /// Calls `visit(row, entry)` for this lane's entries of the vector x.
  template <class Visit>
  COVEY_DEVICE void for_each_entry(Visit visit) {
    for_each_slot([&](int slot, int i) { visit(i, x_[slot]); });
  }
  COVEY_DEVICE T entry(int slot) const { return slot < slots ? x_[min(slot, slots - 1)] : T{0}; }

  /// x = R^-1 x, or R^-H x.
  template <bool Adjoint>
  COVEY_DEVICE void substitute() {
    Adjoint ? substitute_forward<true, false>() : substitute_back<true, false>();
  }

  /// Does its `Task`, and returns whether the matrix is rank deficient.
  COVEY_DEVICE bool solve() {
    const bool is_deficient = is_rank_deficient<T>(*this);
    if (!is_solved_) substitute<Task == WithProbe::adjoint_solve>();
    return is_deficient;
  }

  COVEY_DEVICE void solve_growing() {
    substitute_back<Task == WithProbe::solve, true>();
    is_solved_ = true;
  }
  COVEY_DEVICE void solve_adjoint() {
    substitute_forward<Task == WithProbe::adjoint_solve, true>();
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

  /// Calls `visit(slot, k)` for every `Step`th row k, from the top or the bottom.
  template <int Step, bool Backwards, class Visit>
  COVEY_DEVICE static void for_each_step(Visit visit) {
    constexpr int all = ceil_div(Class::columns, Step);
    const auto number = [](int turn, int count) { return Backwards ? count - 1 - turn : turn; };
    if constexpr (is_unrolled) {
      unrolled<all>(
          0, [&](int turn) { visit(number(turn, all) * Step / lanes, number(turn, all) * Step); });
    } else {
      unrolled<slots>(0, [&](int slots_turn) {
        const int slot = number(slots_turn, slots);
        const int count = min(lanes, Class::columns - slot * lanes) / Step;
        COVEY_UNROLL_BY((Backwards ? 4 : 1))
        for (int turn = 0; turn < count; ++turn)
          visit(slot, slot * lanes + number(turn, count) * Step);
      });
    }
  }

  /// A lane reads its own columns of R, a packet at a time.
  template <bool OfX, bool OfProbe>
  COVEY_DEVICE void substitute_forward() {
    const auto for_each_vector = [&](auto visit) {
      if (OfProbe) visit(w_);
      if (OfX) visit(x_);
    };
    for_each_step<Frag::packet, false>(
        [&](int slot, int top) { substitute_packet(slot, top, for_each_vector); });
    for_each_vector([&](T* v) {
      unrolled<slots>(0, [&](int slot) { v[slot] = v[slot] * conj(inverses_[slot]); });
    });
  }

  template <class ForEachVector>
  COVEY_DEVICE void substitute_packet(int first_slot, int top, ForEachVector for_each_vector) {
    typename Frag::Packet entries[slots];
    unrolled<slots>(first_slot, [&](int slot) {
      entries[slot] = *reinterpret_cast<const typename Frag::Packet*>(
          tile_ + min(row(slot), Class::columns - 1) * Frag::leading + top);
    });
    unrolled<Frag::packet>(0, [&](int place) {
      const int k = top + place;
      if (is_unrolled && k >= Class::columns - 1) return;
      const int own = is_unrolled ? k / lanes : first_slot;
      for_each_vector([&](T* v) {
        const T solved = warp_.broadcast(lanes, v[own] * conj(inverses_[own]), k % lanes);
        unrolled<slots>(own, [&](int slot) {
          if (slot > own || lane_ > k % lanes)
            v[slot] = add_product(v[slot], conj(entries[slot].entry[place]), -solved);
        });
      });
    });
  }

  /// A column of R at a time. The size class's padding has inverses of zero, and adds nothing.
  template <bool OfX, bool OfProbe>
  COVEY_DEVICE void substitute_back() {
    const auto solved_x = [&](int slot) { return x_[slot] * inverses_[slot]; };
    const auto solved_w = [&](int slot) { return grown(w_[slot]) * inverses_[slot]; };
    const auto step = [&](int own, int k) {
      const T of_x = OfX ? warp_.broadcast(lanes, solved_x(own), k % lanes) : T{};
      const T of_w = OfProbe ? warp_.broadcast(lanes, solved_w(own), k % lanes) : T{};
      COVEY_UNROLL
      for (int slot = 0; slot < slots; ++slot) {
        if (slot > own) continue;
        // A branch here would keep the load from starting before the shuffles end.
        const T held = tile_[k * Frag::leading + min(row(slot), Class::columns - 1)];
        const T entry = select(slot < own || lane_ < k % lanes, held, T{0});
        if (OfX) x_[slot] = add_product(x_[slot], entry, -of_x);
        if (OfProbe) w_[slot] = add_product(w_[slot], entry, -of_w);
      }
    };
    for_each_step<1, true>([&](int own, int k) {
      if (!is_unrolled || k > 0) step(own, k);
    });
    COVEY_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      if (OfX) x_[slot] = solved_x(slot);
      if (OfProbe) w_[slot] = solved_w(slot);
    }
  }

  W warp_;
  int lane_;
  const T* tile_;
  Steps steps_;
  const Summary* summaries_;
  Inverse inverses_[slots]{};
  T x_[slots]{};
  T w_[slots]{};
  bool is_solved_ = false;
};

}  // namespace covey::kernels
