// The shared memory of a register-tier block, and the copies between it and the caller's memory.
//
// Each of the block's matrices has a `Scratch`: a struct of fixed arrays. It begins with the tile
// through which the fragments are loaded and stored.
#pragma once

#include <cstddef>
#include <cstdint>

#include "covey/view.h"
#include "kernels/runtime/arena.h"
#include "kernels/runtime/cuda/fragment.h"
#include "kernels/runtime/cuda/group.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/runtime/cuda/transfer.h"

namespace covey::kernels {

template <class T, class Class, int SpareColumns = 0>
using ClassTile = T[Fragment<T, Class>::leading * (Class::columns + SpareColumns)];

template <class T, class Class, class Scratch>
class Staging {
  using Frag = Fragment<T, Class>;

  // An odd multiple of what one matrix's lanes read at once keeps the matrices in other banks.
  static constexpr int spread =
      max<int>(Frag::packet * (Class::row_lanes < 8 ? Class::row_lanes : 1), 16 / sizeof(T));
  static constexpr int stride = (ceil_div<int>(sizeof(Scratch), spread * sizeof(T)) | 1) * spread;

  static constexpr int abreast =
      clamp(warp_size / ceil_power_of_two(Class::rows * Class::columns), 1, Class::matrices);

 public:
  static constexpr std::size_t bytes = sizeof(T) * stride * Class::matrices;

  static constexpr Launch launch(std::int64_t batch) {
    return {.blocks = ceil_div<std::int64_t>(batch, Class::matrices),
            .threads = Class::threads,
            .shared_bytes = bytes};
  }

  COVEY_DEVICE Staging(Arena& shared, int rank, const BlockContext& context, std::int64_t batch)
      : memory_(shared.take<T>(stride * Class::matrices)),
        first_(context.block * Class::matrices),
        count_(static_cast<int>(min<std::int64_t>(Class::matrices, batch - first_))),
        own_(Class::matrices == 1 ? 0 : rank / Class::lanes) {}

  /// This thread's matrix. Threads past the batch's end keep in lockstep, and write no result.
  COVEY_DEVICE std::int64_t matrix() const { return first_ + own_; }
  COVEY_DEVICE bool in_batch() const { return own_ < count_; }
  COVEY_DEVICE T* tile() const { return memory_ + own_ * stride; }
  COVEY_DEVICE Scratch& scratch() const { return *reinterpret_cast<Scratch*>(tile()); }

  /// The whole block's part of a view, and the memory that it moves to or from.
  template <class U>
  COVEY_DEVICE View<U> part_of(const View<U>& view) const {
    return view.slice(first_, count_);
  }
  COVEY_DEVICE auto tiles(int row = 0, int column = 0) const {
    return Tiles<T, Class::matrices, abreast>{memory_ + column * Frag::leading + row, Frag::leading,
                                              stride};
  }

  /// Calls `visit(entry of view, entry in memory)` for the block's part of a view of vectors, with
  /// up to `Length` entries. `own` is the vector of this thread's matrix.
  template <int Length, Group G, class U, class Visit>
  COVEY_DEVICE void for_each_vector_entry(G group, const View<U>& view, const T* own,
                                          Visit visit) const {
    COVEY_UNROLL
    for (int done = 0; done < Class::matrices * Length; done += Class::threads) {
      const unsigned number = done + group.thread_rank();
      const int which = static_cast<int>(number / Length);
      const int i = static_cast<int>(number % Length);
      if (which < count_ && i < static_cast<int>(view.rows))
        visit(view(first_ + which, i),
              memory_[which * stride + static_cast<int>(own - tile()) + i]);
    }
  }

  /// Starts to fetch such vectors.
  template <int Length, Group G>
  COVEY_DEVICE void start_vector(G group, const View<const T>& from, T* own) const {
    for_each_vector_entry<Length>(group, from, own,
                                  [&](const T& global, T& local) { group.fetch(local, global); });
  }

  /// Clears the memory, unless the block's part of `a` fills every tile. Comes before any fetch.
  template <Group G>
  COVEY_DEVICE void pad(G group, const View<const T>& a) const {
    if (a.rows == Class::rows && a.columns == Class::columns && count_ == Class::matrices) return;
    struct alignas(16) Widest {
      T entry[16 / sizeof(T)];
    };
    constexpr int count = bytes / sizeof(Widest);
    COVEY_UNROLL
    for (int done = 0; done < count; done += Class::threads) {
      if (done + Class::threads <= count || done + group.thread_rank() < count)
        reinterpret_cast<Widest*>(memory_)[done + group.thread_rank()] = {};
    }
    group.sync();  // The zeros are written before other threads fetch entries over them.
  }

  /// Fills the tiles with `a`, from row and column `skip` on, and ends all fetches.
  template <Group G>
  COVEY_DEVICE void load(G group, const View<const T>& a, int skip = 0) const {
    fetch<Space::shared>(group, part_of(a), tiles(skip, skip));
    group.sync();  // Every thread's entries have arrived before the fragments are read.
  }

 private:
  T* memory_;
  std::int64_t first_;
  int count_;
  int own_;
};

}  // namespace covey::kernels
