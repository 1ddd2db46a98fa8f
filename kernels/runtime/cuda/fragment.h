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
/// at most `Registers` registers. The lanes of a column are neighbours in one warp.
template <int Rows, int Columns, int RowLanes, int ColumnLanes, int Registers>
struct SizeClass {
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int row_lanes = RowLanes;
  static constexpr int column_lanes = ColumnLanes;
  static constexpr int registers = Registers;

  static constexpr int lanes = RowLanes * ColumnLanes;
  /// A block is one warp with several matrices, or several warps with one.
  static constexpr int threads = max(lanes, warp_size);
  static constexpr int matrices = threads / lanes;

  static_assert(Rows % RowLanes == 0 && Columns % ColumnLanes == 0);
  static_assert(warp_size % RowLanes == 0 && threads % lanes == 0 && threads % warp_size == 0);
};

/// One thread's registers of a matrix.
template <class T, class Class>
class Fragment {
 public:
  using Entry = T;
  static constexpr int row_lanes = Class::row_lanes;
  static constexpr int row_slots = Class::rows / Class::row_lanes;
  static constexpr int column_slots = Class::columns / Class::column_lanes;
  /// Rows are dealt in packets, each of which is one access to shared memory.
  static constexpr int packet = min<int>(16 / sizeof(T), row_slots & -row_slots);
  /// The leading dimension of the tile that a fragment is loaded from: an odd number of packets.
  static constexpr int leading = ((Class::rows / packet) | 1) * packet;

  struct alignas(packet * sizeof(T)) Packet {
    T entry[packet];
  };

  /// This thread's rows of a column, or of any vector of that length.
  struct Column {
    T row[row_slots];
  };

  COVEY_DEVICE explicit Fragment(int rank)
      : row_lane_(rank % Class::row_lanes),
        column_lane_(rank / Class::row_lanes % Class::column_lanes) {}

  COVEY_DEVICE Column& operator[](int slot) { return columns_[slot]; }
  COVEY_DEVICE const Column& operator[](int slot) const { return columns_[slot]; }

  COVEY_DEVICE int row_lane() const { return row_lane_; }
  COVEY_DEVICE int column_lane() const { return column_lane_; }
  COVEY_DEVICE int row(int slot) const { return first_row(slot) + row_lane_ * packet; }
  COVEY_DEVICE int column(int slot) const { return slot * Class::column_lanes + column_lane_; }

  /// The least and the greatest row that any lane has in a slot.
  COVEY_DEVICE static constexpr int first_row(int slot) {
    return slot / packet * packet * Class::row_lanes + slot % packet;
  }
  COVEY_DEVICE static constexpr int last_row(int slot) {
    return first_row(slot) + (Class::row_lanes - 1) * packet;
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
    for_each_column(0, [&](int c) { columns_[c] = read(tile + column(c) * leading); });
  }

  COVEY_DEVICE void store(T* tile) const {
    for_each_column(0, [&](int c) { write(columns_[c], tile + column(c) * leading); });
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
  template <class Visit>
  COVEY_DEVICE static void for_each_packet(int top, Visit visit) {
    COVEY_UNROLL
    for (int slot = 0; slot < row_slots; slot += packet) {
      if (last_row(slot + packet - 1) >= top) visit(slot);
    }
  }

  int row_lane_;
  int column_lane_;
  Column columns_[column_slots];
};

}  // namespace covey::kernels
