// Moves the matrices that a block's thin teams hold, from and to the caller's memory.
//
// Mostly each lane reads and writes its own entries. Two cases are slow that way. A store that
// fills only part of a 32-byte sector sends the whole sector to the L2 cache. And narrow teams
// whose matrices lie a power of two apart all read one bank of the L1 cache. A contiguous batch is
// then *staged*: it is copied in order, and the lanes find their entries in shared memory.
//
// Where an input's rows are contiguous and aligned, a lane reads up to 16 bytes at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "covey/view.h"
#include "kernels/runtime/cuda/thin_rows.h"
#include "kernels/runtime/cuda/thin_team.h"
#include "kernels/runtime/cuda/transfer.h"

namespace covey::kernels {

/// `U` is const for an input.
template <class U, class Class>
class ThinTransfer {
  using T = std::remove_const_t<U>;
  static constexpr std::size_t sector = 32;
  static constexpr std::size_t line = 128;
  static constexpr bool is_input = std::is_const_v<U>;
  static constexpr bool may_stage = !is_input || Class::least_row_lanes * sizeof(T) < sector;
  static constexpr int packet =
      is_input ? min<int>(16 / sizeof(T), Class::columns & -Class::columns) : 1;

 public:
  /// A matrix that `is_streamed` comes a panel at a time, and is never staged.
  ThinTransfer(const View<U>& view, int width, bool is_streamed = false)
      : is_staged_(may_stage && !is_streamed && is_contiguous(view) && pays(view, width)),
        has_packets_(has_packets(view)),
        entries_(is_staged_ ? static_cast<int>(view.batch_stride) : 0) {}

  std::size_t shared_bytes(int matrices) const { return sizeof(T) * skewed(matrices * entries_); }
  COVEY_DEVICE bool is_staged() const { return may_stage && is_staged_; }

  /// Brings the block's part of a staged input to shared memory. The whole block calls it.
  template <Group G>
  COVEY_DEVICE void fetch(const ThinTeam<G, T, Class>& team, const View<U>& view, T* shared) const {
    const G block = team.block();
    const View<U> all = team.part_of(view);
    Cursor<U> global(all.data + block.thread_rank());
    T* local = shared + skewed(block.thread_rank());
    RowRange{block.thread_rank(), team.threads(), static_cast<int>(all.batch) * entries_}
        .for_each_row<8>(0, [&](int /*place*/) {
          block.fetch(*local, *global);
          global += team.threads();
          local += skewed(team.threads());
        });
    block.await_fetches();
    block.sync();  // Every thread's entries have arrived before the lanes read their own.
  }

  /// Calls `visit(slot, j, entry)` for this lane's entries of `own`, which is its team's matrix and
  /// begins in the team's row `top`.
  template <int Slots, Group G, class Visit>
  COVEY_DEVICE void for_each_entry(const ThinTeam<G, T, Class>& team, const View<U>& own, int top,
                                   T* shared, Visit visit) const {
    const ThinRows<Class> rows{team.lane(), team.width()};
    if (!is_staged()) {
      if constexpr (packet > 1) {
        if (has_packets_) return rows.template read_packets<Slots, packet>(own, top, visit);
      }
      rows.template for_each_entry<Slots, Class::columns>(own, top, visit);
      return;
    }
    rows.template walk<Slots>(top, [&](int slot, int i, bool /*starts*/, int /*step*/) {
      const int first = team.place() * entries_ + i * static_cast<int>(own.row_stride);
      unrolled<Class::columns>(0, [&](int j) {
        T* const entry = shared + skewed(first + j * static_cast<int>(own.column_stride));
        if (rows.has_row(own, i)) visit(slot, j, *entry);
      });
    });
  }

  /// Stores `entry(slot, j)` for a lane's first `Slots`. The whole block calls it.
  template <int Slots, Group G, class Entry>
  COVEY_DEVICE void store(const ThinTeam<G, T, Class>& team, const View<U>& view, T* shared,
                          Entry entry) const {
    for_each_entry<Slots>(team, team.own(view), 0, shared, [&](int slot, int j, T& place) {
      if (j < static_cast<int>(view.columns)) place = entry(slot, j);
    });
    if (!is_staged()) return;

    const G block = team.block();
    block.sync();  // The matrices are whole before other threads read them.
    const View<U> all = team.part_of(view);
    Cursor<U> global(all.data + block.thread_rank());
    const T* local = shared + skewed(block.thread_rank());
    const auto next = [&](int /*place*/) {
      const T x = *local;
      local += skewed(team.threads());
      return x;
    };
    in_bursts<8>(block.thread_rank(), team.threads(), static_cast<int>(all.batch) * entries_, next,
                 [&](int /*place*/, T x) {
                   *global = x;
                   global += team.threads();
                 });
  }

 private:
  static bool is_contiguous(const View<U>& view) {
    const View<U> lines = runs_along_rows(view) ? view.transposed() : view;
    return (lines.rows == 1 || lines.row_stride == 1) &&
           (lines.columns == 1 || lines.column_stride == lines.rows) &&
           view.batch_stride == view.rows * view.columns;
  }

  static bool has_packets(const View<U>& view) {
    return view.column_stride == 1 && view.row_stride % packet == 0 &&
           view.batch_stride % packet == 0 &&
           reinterpret_cast<std::uintptr_t>(view.data) % (packet * sizeof(T)) == 0;
  }

  static bool pays(const View<U>& view, int width) {
    const std::size_t run = width * sizeof(T);
    const std::size_t each = view.batch_stride * sizeof(T);
    // Packets of floats, or long rows of packets, are quicker read where they lie.
    constexpr bool prefers_packets = packet > 1 && (sizeof(T) == 4 || Class::columns >= 8);
    if (prefers_packets && has_packets(view)) return false;
    if (is_input) return run < sector && each > 0 && each % (line / 2) == 0;
    // Two whole sectors at a time are enough, except in a class of short matrices.
    const bool has_sectors = view.rows * sizeof(T) % sector == 0 && Class::row_lanes > 4;
    return each > sector / 4 && (runs_along_rows(view) || run < (has_sectors ? 2 * sector : line));
  }

  /// A gap after each line keeps lanes in other banks, though they lie a power of two apart.
  COVEY_HOST_DEVICE static constexpr unsigned skewed(unsigned place) {
    return place + place / static_cast<unsigned>(line / sizeof(T));
  }

  bool is_staged_;
  bool has_packets_;
  int entries_;  ///< Of one staged matrix.
};

}  // namespace covey::kernels
