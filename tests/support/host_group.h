// The kernels' groups, on host threads: one thread for each that the GPU would run.
//
// They order memory no more than the GPU's do. `sync` does; a shuffle or a vote makes the lanes
// meet, but ThreadSanitizer sees no ordering in it, so it cannot stand in for a missing barrier.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <set>
#include <source_location>
#include <string>
#include <vector>

#include "kernels/runtime/cuda/group.h"
#include "tests/support/fibers.h"

namespace covey::testing {

using kernels::warp_size;

struct WarpState {
  using Register = std::array<std::uint32_t, 8>;
  using Registers = std::array<Register, warp_size>;

  /// Posts a lane's value, and returns every lane's. ThreadSanitizer does not see the writes.
  const Registers& exchange(int lane, int turn, const Register& value);

  Barrier sync{warp_size};
  Barrier meeting{warp_size};
  /// Two sets take turns, since a fast lane posts its next value while a slow one still reads.
  std::array<Registers, 2> posted{};
};

struct BlockState {
  explicit BlockState(int thread_count)
      : threads(thread_count), sync(thread_count), warps(thread_count / warp_size) {}

  int threads;
  Barrier sync;
  std::vector<WarpState> warps;
  std::set<std::string> listed;  ///< By `keeps_barrier`.
};

struct ThreadState {
  BlockState* block;
  int rank;
  int turn = 0;
  std::vector<std::function<void()>> fetches{};
};

/// For tools/barriers.py: COVEY_SKIP_BARRIER=FILE:LINE disables one, and COVEY_LIST_BARRIERS has
/// the first thread print each that it meets.
bool keeps_barrier(std::source_location where, const ThreadState& thread);

class HostThread {
 public:
  explicit HostThread(ThreadState& state) : state_(&state) {}

  /// The copy happens as late as it may, and until then the destination holds NaN.
  template <class T>
  void fetch(T& local, const T& global) const {
    local = kernels::not_a_number<T>();
    state_->fetches.emplace_back([&] { local = global; });
  }

  void await_fetches() const {
    for (const auto& copy : state_->fetches) copy();
    state_->fetches.clear();
  }

  /// Blocks run one at a time, so they can share this.
  template <class V>
  kernels::Mailbox<V>& mailbox() const {
    static kernels::Mailbox<V> box;
    return box;
  }

 protected:
  ThreadState& state() const { return *state_; }

 private:
  ThreadState* state_;
};

class HostWarp : public HostThread {
 public:
  using HostThread::HostThread;

  int thread_rank() const { return state().rank % warp_size; }
  static int size() { return warp_size; }
  void sync(std::source_location where = std::source_location::current()) const {
    if (keeps_barrier(where, state())) own().sync.arrive_and_wait(true);
  }
  HostWarp warp() const { return *this; }
  bool all(bool holds) const { return reduce(warp_size, holds ? 0 : 1, kernels::Max{}) == 0; }

  /// Each lane combines the values in the order its shuffles would.
  template <class V, class Combine>
  V reduce(int width, V value, Combine combine) const {
    return width == 1 ? value : combined<V>(exchange(value), thread_rank(), width, combine);
  }

  template <class V>
  V broadcast(int width, V value, int from) const {
    return width == 1
               ? value
               : as<V>(exchange(value)[thread_rank() / width * width + (from & (width - 1))]);
  }

  template <class V>
  V swap(V value, int distance) const {
    return as<V>(exchange(value)[thread_rank() ^ distance]);
  }

 private:
  template <class V>
  const WarpState::Registers& exchange(V value) const {
    static_assert(sizeof(V) <= sizeof(WarpState::Register));
    WarpState::Register words{};
    std::memcpy(words.data(), &value, sizeof(V));
    return own().exchange(thread_rank(), state().turn ^= 1, words);
  }

  template <class V>
  static V as(const WarpState::Register& words) {
    V value{};
    std::memcpy(static_cast<void*>(&value), words.data(), sizeof(V));
    return value;
  }

  /// What `lane` holds once its shuffles have spanned `width` lanes.
  template <class V, class Combine>
  // NOLINTNEXTLINE(misc-no-recursion): it is five deep at most.
  static V combined(const WarpState::Registers& posted, int lane, int width, Combine combine) {
    if (width == 1) return as<V>(posted[lane]);
    return combine(combined<V>(posted, lane, width / 2, combine),
                   combined<V>(posted, lane ^ (width / 2), width / 2, combine));
  }

  WarpState& own() const { return state().block->warps[state().rank / warp_size]; }
};

class HostBlock : public HostThread {
 public:
  using HostThread::HostThread;

  int thread_rank() const { return state().rank; }
  int size() const { return state().block->threads; }
  void sync(std::source_location where = std::source_location::current()) const {
    if (keeps_barrier(where, state())) state().block->sync.arrive_and_wait(true);
  }
  HostWarp warp() const { return HostWarp(state()); }
};

}  // namespace covey::testing
