// A matrix in registers, spread over a grid of lanes.
//
// Rows and columns are dealt out cyclically, so every lane stays busy as a
// factorisation leaves rows and columns behind. A lane numbers its own in "slots". Loops over
// slots are unrolled, so a slot that lies outside the part in use costs no instruction.
#pragma once

#include "kernels/math/portable.h"
#include "kernels/runtime/cuda/group.h"

namespace covey::kernels {

/// Matrices up to Rows x Columns, each held by RowLanes x ColumnLanes threads of
/// at most `Registers` registers. The lanes of a column are neighbours, in one warp or in several.
///
/// An elastic class may be launched with fewer row lanes, down to `LeastRowLanes`, and then holds
/// fewer rows. One kernel thus serves every height of matrix.
template <int Rows, int Columns, int RowLanes, int ColumnLanes, int Registers,
          int LeastRowLanes = RowLanes>
struct SizeClass {
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int row_lanes = RowLanes;
  static constexpr int column_lanes = ColumnLanes;
  static constexpr int registers = Registers;
  static constexpr int least_row_lanes = LeastRowLanes;
  static constexpr bool is_elastic = LeastRowLanes < RowLanes;

  static constexpr int lanes = RowLanes * ColumnLanes;
  /// A block is one warp with several matrices, or several warps with one.
  static constexpr int threads = max(lanes, warp_size);
  static constexpr int matrices = threads / lanes;

  static_assert(Rows % RowLanes == 0 && Columns % ColumnLanes == 0);
  static_assert(ceil_power_of_two(RowLanes) == RowLanes);
  static_assert(threads % lanes == 0 && threads % warp_size == 0);
};

/// One thread's registers of a matrix.
template <class T, class Class>
class Fragment {
  static_assert(Class::row_lanes <= warp_size || Class::least_row_lanes > warp_size);

 public:
  using Entry = T;
  static constexpr int row_slots = Class::rows / Class::row_lanes;
  static constexpr int column_slots = Class::columns / Class::column_lanes;
  /// Rows are dealt in packets, each of which is one access to shared memory.
  static constexpr int packet = min<int>(16 / sizeof(T), row_slots & -row_slots);
  /// The leading dimension of the tile that a fragment is loaded from: an odd number of packets.
  COVEY_HOST_DEVICE static constexpr int leading_for(int width) {
    return ((row_slots / packet * width) | 1) * packet;
  }
  static constexpr int leading = leading_for(Class::row_lanes);

  struct alignas(packet * sizeof(T)) Packet {
    T entry[packet];
  };

  /// This thread's rows of a column, or of any vector of that length.
  struct Column {
    T row[row_slots];
  };

  COVEY_DEVICE explicit Fragment(int rank, int row_lanes = Class::row_lanes)
      : width_(row_lanes),
        row_lane_(rank & (width() - 1)),
        column_lane_((Class::is_elastic ? rank >> log2_of(width_) : rank / Class::row_lanes) %
                     Class::column_lanes) {}

  COVEY_DEVICE Column& operator[](int slot) { return columns_[slot]; }
  COVEY_DEVICE const Column& operator[](int slot) const { return columns_[slot]; }

  /// The lanes of one column, and of the whole matrix.
  COVEY_DEVICE int width() const { return Class::is_elastic ? width_ : Class::row_lanes; }
  COVEY_DEVICE int lanes() const { return width() * Class::column_lanes; }

  COVEY_DEVICE int row_lane() const { return row_lane_; }
  COVEY_DEVICE int column_lane() const { return column_lane_; }
  COVEY_DEVICE int row(int slot) const { return first_row(slot, width()) + row_lane_ * packet; }
  COVEY_DEVICE int column(int slot) const { return slot * Class::column_lanes + column_lane_; }

  /// Column j of the tile that this fragment is loaded from.
  template <class U>
  COVEY_DEVICE U* column_in(U* tile, int j) const {
    return tile + j * leading_for(width());
  }

  /// The least and the greatest row that any lane can have in a slot.
  COVEY_DEVICE static constexpr int first_row(int slot, int row_lanes = Class::least_row_lanes) {
    return slot / packet * packet * row_lanes + slot % packet;
  }
  COVEY_DEVICE static constexpr int last_row(int slot) {
    return first_row(slot, Class::row_lanes) + (Class::row_lanes - 1) * packet;
  }

  /// Calls `visit(slot)`, bottom up, for the slots in which some lane has a row from `top` down.
  template <class Visit>
  COVEY_DEVICE static void for_each_row(int top, Visit visit) {
    COVEY_UNROLL
    for (int slot = row_slots - 1; slot >= 0; --slot) {
      if (last_row(slot) >= top) visit(slot);
    }
  }

  template <class Visit>
  COVEY_DEVICE static void for_each_column(int first_slot, Visit visit) {
    COVEY_UNROLL
    for (int slot = 0; slot < column_slots; ++slot) {
      if (slot >= first_slot) visit(slot);
    }
  }

  /// Combines `values[slot]`, and any `others`, over each column's team.
  template <Group G, class V, class Combine, class... Others>
  COVEY_DEVICE void reduce_columns(G group, int first_slot, Combine combine,
                                   V (&values)[column_slots], Others&... others) const {
    reduce_over_team(group, width(), combine, [&](auto step) {
      for_each_column(first_slot, [&](int c) { values[c] = step(values[c]); });
      ((others = step(others)), ...);
    });
  }

  template <Group G, class V>
  COVEY_DEVICE static V sum_over_team(G group, int width, V value) {
    reduce_over_team(group, width, Plus{}, [&](auto step) { value = step(value); });
    return value;
  }

  /// Reads this thread's rows of a vector in shared memory, at least those from `top` down.
  COVEY_DEVICE Column read(const T* vector, int top = 0) const {
    Column part{};
    for_each_packet(top, [&](int slot) {
      const Packet loaded = *reinterpret_cast<const Packet*>(vector + row(slot));
      COVEY_UNROLL
      for (int i = 0; i < packet; ++i) part.row[slot + i] = loaded.entry[i];
    });
    return part;
  }

  /// Writes this thread's rows of a vector, at least those from `top` down. Packets that end above
  /// row `first` are skipped, where top <= first < top + column_lanes.
  COVEY_DEVICE void write(const Column& part, T* vector, int top = 0, int first = 0) const {
    for_each_packet(top, [&](int slot) {
      if (first_row(slot) < top + Class::column_lanes && row(slot) + packet <= first) return;
      Packet stored;
      COVEY_UNROLL
      for (int i = 0; i < packet; ++i) stored.entry[i] = part.row[slot + i];
      *reinterpret_cast<Packet*>(vector + row(slot)) = stored;
    });
  }

  COVEY_DEVICE void load(const T* tile) {
    for_each_column(0, [&](int c) { columns_[c] = read(column_in(tile, column(c))); });
  }

  COVEY_DEVICE void store(T* tile) const {
    for_each_column(0, [&](int c) { write(columns_[c], column_in(tile, column(c))); });
  }

  /// Sets every entry to `value(row, column)`.
  template <class Value>
  COVEY_DEVICE void assign(Value value) {
    update([&](const T& /*old*/, int i, int j) { return T(value(i, j)); });
  }

  /// Replaces every entry with `value(entry, row, column)`.
  template <class Value>
  COVEY_DEVICE void update(Value value) {
    for_each_column(0, [&](int c) {
      for_each_row(
          0, [&](int r) { columns_[c].row[r] = value(columns_[c].row[r], row(r), column(c)); });
    });
  }

 private:
  /// `for_each_value(step)` replaces each value with `step(value)`. The shuffles that every width
  /// needs have no branch between them, and so can overlap with the arithmetic.
  template <Group G, class Combine, class ForEachValue>
  COVEY_DEVICE static void reduce_over_team(G group, int width, Combine combine,
                                            ForEachValue for_each_value) {
    constexpr int least = min(Class::least_row_lanes, warp_size);
    for_each_value([&](auto own) { return group.warp().reduce(least, own, combine); });
    if constexpr (Class::row_lanes > warp_size) {
      const int first = (group.thread_rank() & -width) / warp_size;
      for_each_value([&](auto own) {
        return reduce_over_warps(group, first, width / warp_size, own, combine);
      });
    } else if constexpr (Class::is_elastic) {
      COVEY_UNROLL_BY(1)
      for (int distance = least; distance < width; distance *= 2)
        for_each_value([&](auto own) { return combine(own, group.warp().swap(own, distance)); });
    }
  }

  template <class Visit>
  COVEY_DEVICE static void for_each_packet(int top, Visit visit) {
    COVEY_UNROLL
    for (int slot = 0; slot < row_slots; slot += packet) {
      if (last_row(slot + packet - 1) >= top) visit(slot);
    }
  }

  int width_;
  int row_lane_;
  int column_lane_;
  Column columns_[column_slots];
};

}  // namespace covey::kernels
