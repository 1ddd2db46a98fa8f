// Which rows of a thin matrix a lane holds, and the way to them in the caller's memory.
//
// Lane l holds rows l, l + width, and so on. Its first few slots, the *head slots*, are the
// exception. Their rows are dealt in runs over `head_lanes` lanes, which a team has at any width.
// The lane and slot of each row of R are then known when compiling.
#pragma once

#include "covey/view.h"
#include "kernels/runtime/cuda/cursor.h"
#include "kernels/runtime/cuda/group.h"

namespace covey::kernels {

template <class Class>
struct ThinRows {
  static constexpr int slots = Class::rows / Class::row_lanes;
  static constexpr int steps = min(Class::rows, Class::columns);
  static constexpr int head_lanes = Class::least_row_lanes;
  static constexpr int head_slots = ceil_div(steps, head_lanes);
  static_assert(Class::column_lanes == 1 && head_slots <= slots && head_lanes <= warp_size);

  int lane;
  int width;

  COVEY_DEVICE int row(int slot) const {
    if (!has_own_head_layout || slot >= head_slots) return slot * width + lane;
    const int within = lane & (head_lanes - 1);
    return (lane - within) * head_slots + slot * head_lanes + within;
  }

  // For a row i of R.
  COVEY_DEVICE bool is_below(int slot, int i) const {
    return slot * head_lanes > i || row(0) > i - slot * head_lanes;
  }
  COVEY_DEVICE bool is_row(int slot, int i) const {
    return slot == i / head_lanes && lane == i % head_lanes;
  }

  template <class T>
  COVEY_DEVICE static bool has_row(const View<T>& view, int i) {
    return static_cast<unsigned>(i) < static_cast<unsigned>(view.rows);
  }

  /// Calls `visit(slot, i, starts, step)` for the first `Slots`, of a matrix that begins in the
  /// team's row `top`. i is the matrix's row, and may be out of range. If it `starts`, its address
  /// must be worked out afresh. Otherwise it lies `step` rows below the last.
  template <int Slots, class Visit>
  COVEY_DEVICE void walk(int top, Visit visit) const {
    int i = 0;
    unrolled<Slots>(0, [&](int slot) {
      const bool starts = slot == 0 || (has_own_head_layout && slot == head_slots);
      const int step = slot < head_slots ? head_lanes : width;
      i = opaque(starts ? row(slot) - top : i + step);
      visit(slot, i, starts, step);
    });
  }

  /// Calls `visit(slot, j, entry)` for this lane's entries in one matrix's first `Columns`.
  template <int Slots, int Columns, class T, class Visit>
  COVEY_DEVICE void for_each_entry(const View<T>& view, int top, Visit visit) const {
    for_each_row<Slots>(view, top, [&](int slot, bool exists, Cursor<T> entry) {
      unrolled<Columns>(0, [&](int j) {
        if (j > 0) entry += view.column_stride;
        if (exists) visit(slot, j, *entry);
      });
    });
  }

  /// The same for an input whose rows lie in aligned packets, each of which is one load.
  template <int Slots, int Packet, class T, class Visit>
  COVEY_DEVICE void read_packets(const View<const T>& view, int top, Visit visit) const {
    struct alignas(Packet * sizeof(T)) Entries {
      T entry[Packet];
    };
    for_each_row<Slots>(view, top, [&](int slot, bool exists, Cursor<const T> first) {
      unrolled<Class::columns / Packet>(0, [&](int number) {
        if (!exists) return;
        const Entries loaded = reinterpret_cast<const Entries*>(&*first)[number];
        unrolled<Packet>(0, [&](int j) { visit(slot, number * Packet + j, loaded.entry[j]); });
      });
    });
  }

 private:
  static constexpr bool has_own_head_layout = Class::is_elastic && head_slots > 1;

  /// Calls `visit(slot, whether the matrix has that row, its first entry)`.
  template <int Slots, class T, class Visit>
  COVEY_DEVICE void for_each_row(const View<T>& view, int top, Visit visit) const {
    Cursor<T> of_row(view.data);
    walk<Slots>(top, [&](int slot, int i, bool starts, int step) {
      if (starts) of_row = Cursor<T>(view.data + i * view.row_stride);
      if (!starts) of_row += step * view.row_stride;
      visit(slot, has_row(view, i), of_row);
    });
  }
};

}  // namespace covey::kernels
