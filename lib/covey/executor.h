// Executors: where a call runs. One is the first argument of every operation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "covey/detail/needs_cxx20.h"

struct CUstream_st;  // cudaStream_t points to this.

namespace covey {

/// Which GPU kernels may run.
enum class Kernel : std::uint8_t {
  automatic,  ///< covey's own choice for the type and shape.
  block,      ///< One block per matrix, working in shared memory, at every size.
};

/// Runs on the calling thread's current GPU. A call only enqueues work on `stream`: it neither
/// allocates nor waits, so it can be captured in a graph. Views must be of memory that the GPU
/// can reach. CUDA itself may wait while it loads a kernel, so make each call once before the first
/// deadline.
struct Cuda {
  /// Null is the legacy default stream, also in a program built with `--default-stream per-thread`.
  /// Pass `cudaStreamPerThread` for the thread's own.
  CUstream_st* stream = nullptr;
  /// Scratch memory on the GPU, sized by `workspace_bytes`. It may hold anything. Calls that
  /// can run at the same time must not share it.
  std::span<std::byte> workspace{};
  Kernel kernel = Kernel::automatic;
};

/// Runs on the CPU's vector units, with views of host memory, and returns when the work is done.
struct Cpu {
  /// The most to use, the calling one included. The results are the same bits for any number.
  int threads = 1;
  /// Scratch memory, sized by `workspace_bytes`. It may hold anything. Without it, a call allocates
  /// its own. Calls that can run at the same time must not share it.
  std::span<std::byte> workspace{};
};

/// Runs on Eigen, on the calling thread, with views of host memory. It shares no arithmetic
/// with the kernels, and is there to check them against.
struct Reference {};

/// The name of the calling thread's current GPU, or nothing if `Cuda` cannot run here.
std::optional<std::string> gpu_name();

/// The name of the instruction set that `Cpu` uses on this machine.
std::string simd_name();

namespace detail {

/// An executor that only notes how much scratch memory each call would need.
template <class Executor>
struct DryRun {
  const Executor* executor;
  std::size_t* most_bytes;
};

}  // namespace detail

/// The workspace that `executor` needs for all the calls that `calls` makes, one after another.
/// It serves the same calls on any smaller batch too. `calls` is run once, so it should hold
/// nothing but covey's calls. It is given a stand-in executor that reads only shapes, so the views
/// may be of null:
///
///     auto frame = [&](const auto& on) { covey::qr_r(on, a, r, status); };
///     covey::DeviceBuffer<std::byte> scratch(covey::workspace_bytes(covey::Cuda{}, frame));
///     frame(covey::Cuda{.workspace = {scratch.data(), scratch.size()}});
template <class Executor, class Calls>
std::size_t workspace_bytes(const Executor& executor, const Calls& calls) {
  std::size_t most_bytes = 0;
  calls(detail::DryRun<Executor>{&executor, &most_bytes});
  return most_bytes;
}

}  // namespace covey
