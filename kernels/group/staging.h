// The shared memory of a register-tier block: for each of its matrices, the tile through which
// the fragments are loaded and stored, and a few vectors.
#pragma once

#include <cstddef>
#include <cstdint>

#include "covey/view.h"
#include "kernels/group/fragment.h"
#include "kernels/group/group.h"
#include "kernels/group/launch.h"
#include "kernels/group/transfer.h"

namespace covey::kernels {

template <class T, class Shape, int Vectors>
class Staging {
  using Part = Fragment<T, Shape>;

  static constexpr int tile_size = Part::leading * Shape::columns;
  static constexpr int vector_size = round_up(Shape::columns, Part::packet);
  // An odd multiple of what one matrix's lanes read at once keeps the matrices in other banks.
  static constexpr int spread =
      max<int>(Part::packet * (Shape::row_lanes < 8 ? Shape::row_lanes : 1), 16 / sizeof(T));
  static constexpr int stride = (ceil_div(tile_size + Vectors * vector_size, spread) | 1) * spread;

  static constexpr int abreast =
      clamp(warp_size / ceil_power_of_two(Shape::rows * Shape::columns), 1, Shape::matrices);

 public:
  static constexpr std::size_t bytes = sizeof(T) * stride * Shape::matrices;

  static constexpr Launch launch(std::int64_t batch) {
    return {.blocks = ceil_div<std::int64_t>(batch, Shape::matrices),
            .threads = Shape::threads,
            .shared_bytes = bytes};
  }

  COVEY_DEVICE Staging(int rank, const Place& place, std::int64_t batch)
      : memory_(reinterpret_cast<T*>(place.shared)),
        first_(place.block * Shape::matrices),
        count_(static_cast<int>(min<std::int64_t>(Shape::matrices, batch - first_))),
        own_(Shape::matrices == 1 ? 0 : rank / Shape::lanes) {}

  /// This thread's matrix. Threads past the batch's end go through the motions, and write nothing.
  COVEY_DEVICE std::int64_t matrix() const { return first_ + own_; }
  COVEY_DEVICE bool in_batch() const { return own_ < count_; }
  COVEY_DEVICE T* tile() const { return memory_ + own_ * stride; }
  COVEY_DEVICE T* vector(int which) const { return tile() + tile_size + which * vector_size; }

  /// The whole block's part of a view, and the memory that it moves to or from.
  template <class U>
  COVEY_DEVICE View<U> part_of(const View<U>& view) const {
    return view.slice(first_, count_);
  }
  COVEY_DEVICE auto tiles(int row = 0, int column = 0) const {
    return Stack<T, Shape::matrices, abreast>{memory_ + column * Part::leading + row, Part::leading,
                                              stride};
  }

  /// Calls `visit(entry of view, entry in memory)` for the block's part of a view of vectors, with
  /// up to `Length` entries. Each lies `offset` into its matrix's memory.
  template <int Length, Group G, class U, class Visit>
  COVEY_DEVICE void for_each_vector_entry(G group, const View<U>& view, int offset,
                                          Visit visit) const {
    COVEY_UNROLL
    for (int done = 0; done < Shape::matrices * Length; done += Shape::threads) {
      const unsigned number = done + group.rank();
      const int which = static_cast<int>(number / Length);
      const int i = static_cast<int>(number % Length);
      if (which < count_ && i < static_cast<int>(view.rows))
        visit(view(first_ + which, i), memory_[which * stride + offset + i]);
    }
  }

  /// Clears the memory, unless the block's part of `a` fills every tile. Comes before any fetch.
  template <Group G>
  COVEY_DEVICE void pad(G group, const View<const T>& a) const {
    if (a.rows == Shape::rows && a.columns == Shape::columns && count_ == Shape::matrices) return;
    struct alignas(16) Widest {
      T entry[16 / sizeof(T)];
    };
    constexpr int count = bytes / sizeof(Widest);
    COVEY_UNROLL
    for (int done = 0; done < count; done += Shape::threads) {
      if (done + Shape::threads <= count || done + group.rank() < count)
        reinterpret_cast<Widest*>(memory_)[done + group.rank()] = {};
    }
    group.sync();  // The zeros are written before other threads fetch entries over them.
  }

  /// Fills the tiles with `a`, from row and column `skip` on, and ends all fetches.
  template <Group G>
  COVEY_DEVICE void load(G group, const View<const T>& a, int skip = 0) const {
    fetch<Home::shared>(group, part_of(a), tiles(skip, skip));
    group.sync();  // Every thread's entries have arrived before the fragments are read.
  }

 private:
  T* memory_;
  std::int64_t first_;
  int count_;
  int own_;
};

}  // namespace covey::kernels
