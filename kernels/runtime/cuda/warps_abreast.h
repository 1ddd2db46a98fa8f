// Runs a kernel whose blocks are single warps in blocks of several. Those warps still share no
// barrier and no memory. But they start together, and so need the same instructions at about the
// same time. That pays where a kernel's code outgrows the instruction cache.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/runtime/cuda/group.h"
#include "kernels/runtime/cuda/launch.h"

namespace covey::kernels {

template <class WarpKernel>
struct WarpsAbreast {
  static constexpr int registers = WarpKernel::registers;
  static constexpr bool one_warp = false;

  /// `alone` is a register kernel's own launch. A multiprocessor keeps room for
  /// two blocks, and a small batch is still spread over the whole card.
  WarpsAbreast(const WarpKernel& given, const Launch& alone, const Card& card, int most_warps)
      : kernel(given),
        all_warps(alone.blocks),
        bytes_each(static_cast<int>(round_up(alone.shared_bytes, memory_alignment))),
        warps(most_warps) {
    while (warps > 1 && (std::size_t{2} * warps * bytes_each > card.shared_bytes ||
                         all_warps < std::int64_t{4} * warps * card.multiprocessors))
      warps /= 2;
  }

  Launch launch() const {
    return {.blocks = ceil_div<std::int64_t>(all_warps, warps),
            .threads = warps * warp_size,
            .shared_bytes = static_cast<std::size_t>(warps * bytes_each)};
  }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    // The broadcast tells the compiler that a warp's lanes agree, which frees their registers.
    const int own = block.warp().broadcast(warp_size, block.thread_rank() / warp_size, 0);
    const std::int64_t number = context.block * warps + own;
    if (number < all_warps)
      kernel(block.warp(),
             BlockContext{number, all_warps, context.shared + own * bytes_each, {}, context.part});
  }

  WarpKernel kernel;
  std::int64_t all_warps;
  int bytes_each;
  int warps;
};

/// A `go` that puts the warps of such kernels abreast, and passes other kernels on as they are.
template <class Go>
auto with_warps_abreast(const Go& go, const Card& card, int most_warps) {
  return [&go, &card, most_warps]<class Given>(const Given& kernel, const Launch& launch) {
    if constexpr (Given::one_warp) {
      const WarpsAbreast<Given> abreast(kernel, launch, card, most_warps);
      go(abreast, abreast.launch());
    } else {
      go(kernel, launch);
    }
  };
}

}  // namespace covey::kernels
