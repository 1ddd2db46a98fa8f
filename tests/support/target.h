// A target is an executor that stands for any back end and tier, so that one compiled test
// serves them all.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <vector>

#include "covey/covey.h"
#include "kernels/runtime/cpu/backend.h"
#include "kernels/runtime/cuda/launch.h"
#include "lib/call/submit.h"
#include "lib/operations/registry.h"
#include "tests/support/fixtures.h"
#include "tests/support/guest.h"
#include "tests/support/host_launch.h"

#ifdef COVEY_WITH_CUDA
#include "kernels/runtime/cuda/runtime.h"
#endif

namespace covey::testing {

enum class Machine : std::uint8_t { reference, host_threads, cpu, gpu };

struct Target {
  std::string_view name;
  Machine machine;
  Kernel kernel = Kernel::automatic;
  /// Stands in for the card's shared memory. Little of it sends matrices to global memory.
  std::optional<std::size_t> shared_bytes{};

  /// The CPU's, in place of its own choices.
  std::optional<kernels::cpu::InstructionSet> instruction_set{};
  kernels::cpu::Packing packing = kernels::cpu::Packing::automatic;

  /// Call <covey/device.cuh> with a group of so many threads, in place of covey's own kernels.
  int guest_threads = 0;

  /// The most size classes that the GPU's plans may take.
  kernels::Coverage coverage = kernels::Coverage::all;
  /// Host threads are far slower than the GPU's, and the CPU has many forced forms.
  /// Both are given less to do, as is every target under `--light`.
  bool is_light = machine == Machine::host_threads || instruction_set;

  template <class Amount>
  Amount effort(const Amount& full, const Amount& light) const {
    return is_light ? light : full;
  }
};

inline constexpr Target reference{"reference", Machine::reference};

/// The target on which the suites are being run.
const Target& target();

/// Returns `holds`, and if so tallies the running test as skipped.
bool skips_if(bool holds);

/// Calls `test(on)` with the target. One that runs the block tier in shared memory is then also
/// given as <covey/device.cuh>, for a warp and for a block.
template <class Test>
void for_each_caller(const Test& test) {
  Target on = target();
  test(on);
  if (on.kernel != Kernel::block || on.shared_bytes) return;
  for (const int threads : {32, 96}) {
    on.guest_threads = threads;
    test(on);
  }
}

#ifdef COVEY_WITH_CUDA
/// The real card, or as much of it as the target allows.
inline kernels::Card card_of(const Target& on) {
  kernels::Card card = kernels::current_card("a test");
  card.shared_bytes = on.shared_bytes.value_or(card.shared_bytes);
  card.coverage = std::min(card.coverage, on.coverage);
  return card;
}
#endif

/// The workspace that a GPU target needs. `workspace_bytes` calls this when it is given a target.
template <class Problem>
std::size_t scratch_bytes([[maybe_unused]] const Target& on, const Problem& problem) {
#ifdef COVEY_WITH_CUDA
  return scratch_bytes_on(card_of(on), Cuda{.kernel = on.kernel}, problem);
#else
  return detail::scratch_bytes(Cuda{}, problem);
#endif
}

template <class Problem>
void run_on_gpu([[maybe_unused]] const Target& on, const Problem& problem) {
#ifdef COVEY_WITH_CUDA
  // Left uninitialised, for compute-sanitizer's initcheck.
  const DeviceBuffer<std::byte> scratch(scratch_bytes(on, problem));
  run_on(card_of(on), Cuda{.workspace = {scratch.data(), scratch.size()}, .kernel = on.kernel},
         problem);
  kernels::check(cudaDeviceSynchronize(), problem.call->function(), "finish the kernel");
#else
  detail::run(Cuda{}, problem);
#endif
}

template <class Problem>
void run_on_cpu(const Target& on, const Problem& problem) {
  if (!on.instruction_set) return detail::run(Cpu{.threads = 2}, problem);
  // The workspace starts as NaN, and off any alignment.
  std::vector scratch(1 + scratch_bytes_with(*on.instruction_set, on.packing, Cpu{}, problem),
                      std::byte{0xff});
  run_with(*on.instruction_set, on.packing, Cpu{.workspace = std::span(scratch).subspan(1)},
           problem);
}

template <class Problem>
void run_as_guest(const Target& on, const Problem& problem) {
  using T = typename detail::ScalarOf<Problem>::type;
  if constexpr (!requires { problem.a; } || std::is_same_v<Problem, detail::EigProblem<T>>) {
    throw std::logic_error("<covey/device.cuh> has no such call");
  } else if (on.machine == Machine::host_threads) {
    run_as_guest_on_host(on.guest_threads, problem);
  } else {
#ifdef COVEY_WITH_CUDA
    run_as_guest_on_gpu(on.guest_threads, problem);
#endif
  }
}

template <class Problem>
void run(const Target& on, const Problem& problem) {
  if (on.guest_threads > 0) return run_as_guest(on, problem);
  // Hopper's shared memory; and so few multiprocessors that a block takes several matrices.
  const kernels::Card host_card{2, on.shared_bytes.value_or(std::size_t{226} * 1024)};
  switch (on.machine) {
    case Machine::reference:
      return detail::run(Reference{}, problem);
    case Machine::host_threads:
      return run_on_host_threads(host_card, on.kernel, problem);
    case Machine::cpu:
      return run_on_cpu(on, problem);
    case Machine::gpu:
      return run_on_gpu(on, problem);
  }
}

/// So that a target can be compared with Eigen.
template <class Call, class... T>
void call_from_host(const Target& on, const Call& call, detail::HostBatch<T>&... batches) {
  if (on.machine != Machine::gpu) return call(on, batches.view()...);
  const auto in_place_of_cuda = [&](const auto& executor, auto... views) {
    if constexpr (std::is_same_v<decltype(executor), const Cuda&>) call(on, views...);
  };
  detail::call_from_host(Cuda{}, in_place_of_cuda, batches...);
}

/// A batch where a target can reach it. `B` is const for an input.
template <class B>
class Mirror {
 public:
  Mirror(const Target& on, B& batch) : batch_(&batch), before_(batch) {
    if (on.machine == Machine::gpu) device_.emplace(batch.storage());
  }

  auto view() const {
    using Pointer = decltype(batch_->storage().data());
    return device_ ? batch_->view_of(Pointer{device_->data()}) : batch_->view();
  }

  /// Brings an output back. Returns whether the call kept to what it may write.
  bool finish() const {
    auto after = *batch_;
    if (device_) device_->download(after.storage());
    if constexpr (std::is_const_v<B>) {
      return after.guards_intact() && identical(after, before_);
    } else {
      *batch_ = after;
      return after.guards_intact();
    }
  }

 private:
  B* batch_;
  std::remove_const_t<B> before_;
  std::optional<DeviceBuffer<typename decltype(before_.storage())::value_type>> device_;
};

/// Calls `operation(views...)` with each batch in the target's memory. Throws if it wrote to an
/// input or to a guard.
template <class Operation, class... Batches>
void with_views(const Target& on, const Operation& operation, Batches&... batches) {
  [&](const auto&... mirrors) {
    operation(mirrors.view()...);
    if (!(mirrors.finish() && ...)) throw std::logic_error("a call wrote outside its outputs");
  }(Mirror(on, batches)...);
}

}  // namespace covey::testing
