// What the calls from a user's kernel share: checks, and the way from bare pointers to tiles and
// views.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>

#include "covey/detail/call.h"
#include "covey/status.h"
#include "covey/view.h"
#include "kernels/runtime/cuda/group.h"
#include "kernels/runtime/cuda/tile.h"

// A kernel cannot throw. This stops it with a message, as `assert` does, but in every build. Most
// conditions are known when compiling, and cost nothing.
#ifdef __CUDA_ARCH__
#define COVEY_REQUIRE(condition, message) \
  ((condition) ? void() : __assert_fail(message, __FILE__, __LINE__, __func__))
#else
#define COVEY_REQUIRE(condition, message) assert((condition) && (message))
#endif

namespace covey::kernels {

inline constexpr std::size_t device_scratch_alignment = 16;

template <class Scratch, class... Arguments>
COVEY_HOST_DEVICE constexpr std::size_t device_scratch_bytes(const Arguments&... arguments) {
  return round_up(bytes_for<Scratch>(arguments...), device_scratch_alignment);
}

/// The kernels' own type for the caller's, which may be const.
template <class T, class Own = Native<detail::Element<std::remove_const_t<T>>>>
using NativeFor = std::conditional_t<std::is_const_v<T>, const Own, Own>;

template <class T>
COVEY_DEVICE NativeFor<T>* native_pointer(T* given) {
  COVEY_REQUIRE(reinterpret_cast<std::uintptr_t>(given) % sizeof(T) == 0,
                "covey::device: an array must be aligned to the size of its entries");
  return reinterpret_cast<NativeFor<T>*>(given);
}

template <class T>
COVEY_DEVICE Tile<NativeFor<T>> callers_tile(T* data, int rows, int columns, int leading) {
  COVEY_REQUIRE(rows >= 1 && columns >= 1, "covey::device: a matrix must not be empty");
  COVEY_REQUIRE(rows <= detail::max_rows && columns <= detail::max_columns,
                "covey::device: a matrix may have at most 4,096 rows and 256 columns");
  COVEY_REQUIRE(leading >= rows, "covey::device: a leading dimension must be at least the rows");
  return {native_pointer(data), rows, columns, leading};
}

template <class T>
COVEY_DEVICE View<T> as_view(T* data, int rows = 1, int columns = 1, int leading = 0) {
  return {data, 1, data == nullptr ? 0 : rows, columns, 0, 1, leading};
}

/// As many lanes for each column as the group has, but not so many that they have little to do. No
/// lane sums more than 128 rows, or its rounding errors would grow past what the rank rule allows.
template <Group G, class T>
COVEY_DEVICE int width_for(G group, Tile<T> a) {
  const int busy = 1 << log2_of(clamp(min(group.size() / a.columns, a.rows / 2), 1, warp_size));
  return max(busy, ceil_power_of_two(ceil_div(a.rows, 128)));
}

/// Hands every thread the status that one of them has written.
template <Group G>
COVEY_DEVICE Status shared_status(G group, const Status& written) {
  group.sync();  // The status and the results are written before any thread reads them.
  const Status status = written;
  group.sync();  // Every thread has read the status before the caller reuses the scratch.
  return status;
}

}  // namespace covey::kernels
