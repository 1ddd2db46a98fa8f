// A group is the threads that share barriers: one warp, or a block of whole warps. The algorithms
// see nothing else of the machine, so the tests can run them on host threads.
#pragma once

#include <concepts>

#include "kernels/math/portable.h"
#include "kernels/math/scalar.h"

namespace covey::kernels {

inline constexpr int warp_size = 32;

/// Room for one value from each warp of a block.
template <class V>
struct Mailbox {
  V from_warp[warp_size];
};

struct Plus {
  // The intrinsics are never fused with a multiplication that made an operand. Fusing would
  // give a + b and b + a different bits, and the lanes of a team would no longer agree.
#ifdef __CUDA_ARCH__
  COVEY_DEVICE float operator()(float a, float b) const { return __fadd_rn(a, b); }
  COVEY_DEVICE double operator()(double a, double b) const { return __dadd_rn(a, b); }
#endif
  template <std::floating_point R>
  COVEY_DEVICE R operator()(R a, R b) const {
    return a + b;
  }
  COVEY_DEVICE int operator()(int a, int b) const { return a + b; }
  template <class R>
  COVEY_DEVICE Complex<R> operator()(Complex<R> a, Complex<R> b) const {
    return {(*this)(a.re, b.re), (*this)(a.im, b.im)};
  }
};

struct Times {
  template <class V>
  COVEY_DEVICE V operator()(V a, V b) const {
    return a * b;
  }
};

struct Max {
  template <class V>
  COVEY_DEVICE V operator()(V a, V b) const {
    return max(a, b);
  }
};

template <class G>
concept Group = requires(const G group, float* local, const float* global) {
  { group.thread_rank() } -> std::same_as<int>;
  { group.size() } -> std::same_as<int>;
  // A barrier for the whole group, which orders its accesses to memory.
  group.sync();
  // The calling thread's warp, as a group of its own.
  group.warp().sync();
  // Combines a value over each team: `width` neighbouring lanes, a power of two up to 32. The
  // operation must commute exactly, so that a team agrees on the result to the bit. The whole
  // warp calls this and the next three, none of which orders any access to memory.
  { group.warp().reduce(4, 1.0F, Plus{}) } -> std::same_as<float>;
  // The value of the team's lane `from`.
  { group.warp().broadcast(4, 1.0F, /*from=*/3) } -> std::same_as<float>;
  // The value of the lane whose number differs from this one's by that bit.
  { group.warp().swap(1.0F, /*distance=*/2) } -> std::same_as<float>;
  { group.warp().all(true) } -> std::same_as<bool>;
  // Starts a copy from global to shared memory, and waits for those that this thread started.
  group.fetch(*local, *global);
  group.await_fetches();
  { group.template mailbox<float>() } -> std::same_as<Mailbox<float>&>;
};

template <Group G, class V>
COVEY_DEVICE V team_sum(G group, int width, V value) {
  return group.warp().reduce(width, value, Plus{});
}

/// Combines a value that each warp's lanes agree on, over so many `warps` from `first` on. The
/// whole group calls it.
template <Group G, class V, class Combine>
COVEY_DEVICE V reduce_over_warps(G group, int first, int warps, V value, Combine combine) {
  Mailbox<V>& mailbox = group.template mailbox<V>();
  if (group.warp().thread_rank() == 0) mailbox.from_warp[group.thread_rank() / warp_size] = value;
  group.sync();  // Every warp has posted its value before any reads them.
  value = mailbox.from_warp[first];
  for (int warp = 1; warp < warps; ++warp) value = combine(value, mailbox.from_warp[first + warp]);
  group.sync();  // Every warp has read the mailbox before the next reduction posts to it.
  return value;
}

/// `Group::reduce` for teams up to a warp wide, or else for the whole group. All threads call it.
template <Group G, class V, class Combine>
COVEY_DEVICE V reduce(G group, int width, V value, Combine combine) {
  value = group.warp().reduce(min(width, warp_size), value, combine);
  if (std::same_as<G, decltype(group.warp())> || width <= warp_size) return value;
  return reduce_over_warps(group, 0, width / warp_size, value, combine);
}

}  // namespace covey::kernels
