// The launch of an elastic size class, and its block's shared memory. The rows that a subgroup
// holds are chosen for each call, so a matrix's scratch comes from an arena and not from a struct.
#pragma once

#include <cstddef>
#include <cstdint>

#include "covey/view.h"
#include "kernels/runtime/cuda/fragment.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/runtime/cuda/transfer.h"

namespace covey::kernels {

template <class T, class Class>
struct ElasticGrid {
  using Frag = Fragment<T, Class>;

  /// For `bytes` of scratch per matrix. An odd multiple of what one matrix's lanes read at once
  /// keeps the matrices in other banks.
  ElasticGrid(int row_lanes, std::size_t bytes) : width(row_lanes) {
    const int spread = max<int>(Frag::packet * (width < 8 ? width : 1), 16 / sizeof(T));
    stride = (ceil_div<int>(static_cast<int>(bytes), spread * sizeof(T)) | 1) * spread;
  }

  COVEY_HOST_DEVICE int rows() const { return width * Frag::row_slots; }
  COVEY_HOST_DEVICE int lanes() const { return width * Class::column_lanes; }

  Launch launch(std::int64_t batch) const {
    return {.blocks = ceil_div<std::int64_t>(batch, matrices),
            .threads = max(lanes(), warp_size),
            .shared_bytes = sizeof(T) * stride * matrices};
  }

  int width;
  int matrices = max(warp_size / lanes(), 1);  ///< In a block.
  int stride;                                  ///< Between their scratch, in entries.
};

template <class T>
class ElasticStaging {
 public:
  template <class Class>
  COVEY_DEVICE ElasticStaging(const ElasticGrid<T, Class>& grid, int rank,
                              const BlockContext& context, std::int64_t batch)
      : memory_(context.shared),
        stride_(grid.stride),
        first_(context.block * grid.matrices),
        count_(static_cast<int>(min<std::int64_t>(grid.matrices, batch - first_))),
        own_(rank >> log2_of(grid.lanes())) {}

  /// This thread's matrix. Threads past the batch's end keep in lockstep, on whatever their scratch
  /// holds. They get the last matrix's number, and write no result.
  COVEY_DEVICE std::int64_t matrix() const { return first_ + min(own_, count_ - 1); }
  COVEY_DEVICE bool in_batch() const { return own_ < count_; }
  COVEY_DEVICE std::byte* scratch() const { return memory_ + sizeof(T) * stride_ * own_; }

  /// The whole block's part of a view.
  template <class U>
  COVEY_DEVICE View<U> part_of(const View<U>& view) const {
    return view.slice(first_, count_);
  }

  /// The whole block's tiles, given this thread's own.
  COVEY_DEVICE Tiles<T, any_number> tiles(T* own, int leading) const {
    return {own - stride_ * own_, leading, stride_};
  }

 private:
  std::byte* memory_;
  int stride_;
  std::int64_t first_;
  int count_;
  int own_;
};

}  // namespace covey::kernels
