// A column that a team keeps in registers while it passes through reflectors in memory. Only the
// reflectors are read, which is a fifth of the traffic of a column that stays in its tile.
#pragma once

#include "kernels/math/scalar.h"
#include "kernels/runtime/cuda/group.h"
#include "kernels/runtime/cuda/team.h"

namespace covey::kernels {

/// The last slot ends with the last row, so the first slots may begin above row 0.
template <class T>
class HeldColumn {
  static constexpr int slots = 8;

 public:
  static constexpr int most_rows = slots * warp_size;
  COVEY_HOST_DEVICE static constexpr int width_for(int rows) {
    return ceil_power_of_two(ceil_div(rows, slots));
  }

  template <class Entry>
  COVEY_DEVICE HeldColumn(Team team, int rows, const Entry* column)
      : team_(team), first_row_(rows - slots * team.width + team.lane) {
    for_each_slot(0, [&](int slot) { x_[slot] = row(slot) >= 0 ? T(column[row(slot)]) : T{0}; });
  }

  COVEY_DEVICE void store(T* column) const {
    for_each_slot(0, [&](int slot) {
      if (row(slot) >= 0 && team_.has_column) column[row(slot)] = x_[slot];
    });
  }

  /// Multiplies by the product of the reflectors in `factors`, or by its adjoint. The reflectors
  /// whose heads lie in one slot make a round, which skips the slots above.
  template <bool Adjoint, Group G>
  COVEY_DEVICE void multiply(G group, Tile<T> factors, const T* tau) {
    for_each_slot(0, [&](int turn) {
      const int round = Adjoint ? turn : slots - 1 - turn;
      const int top = row(round) - team_.lane;
      const int begin = max(top, 0);
      const int end = min(top + team_.width, factors.columns);
      COVEY_UNROLL_BY(1)
      for (int done = 0; done < end - begin; ++done) {
        const int k = Adjoint ? begin + done : end - 1 - done;
        reflect(group, round, k, factors.column(k), Adjoint ? conj(tau[k]) : tau[k]);
      }
    });
  }

 private:
  COVEY_DEVICE int row(int slot) const { return first_row_ + slot * team_.width; }

  template <class Visit>
  COVEY_DEVICE static void for_each_slot(int first, Visit visit) {
    COVEY_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      if (slot >= first) visit(slot);
    }
  }

  /// x -= tau v (v^H x), where v is 1 in row k, and `stored` below.
  template <Group G>
  COVEY_DEVICE void reflect(G group, int round, int k, const T* stored, T tau) {
    T v[slots];
    for_each_slot(round, [&](int slot) {
      v[slot] = slot > round || row(slot) > k ? stored[row(slot)] : T(row(slot) == k ? 1 : 0);
    });
    T dot = 0;
    for_each_slot(round, [&](int slot) { dot = add_product(dot, conj(v[slot]), x_[slot]); });
    const T weight = -tau * team_sum(group, team_.width, dot);
    for_each_slot(round, [&](int slot) { x_[slot] = add_product(x_[slot], v[slot], weight); });
  }

  Team team_;
  int first_row_;
  T x_[slots];
};

}  // namespace covey::kernels
