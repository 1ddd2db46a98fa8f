// Runs one call on the back end that Python chose, without the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "covey/covey.h"
#include "python/graphs.h"
#include "python/signals.h"
#include "python/views.h"

namespace covey::python {

enum class Route : std::uint8_t {
  eigen,
  cpu,
  cuda,         ///< The arrays are on the current GPU.
  cuda_staged,  ///< The arrays are dense and on the host, and are copied to the GPU and back.
};

struct Executor {
  Route route;
  Kernel kernel;
  int threads;
  std::uintptr_t stream;
  /// For `Route::cuda`: returns an array of so many bytes from the pool of the caller's library,
  /// which will not hand them to another stream while this one's work is under way.
  nb::object allocate;
};

/// Marks an output that is also read.
template <class T>
struct InPlace : View<T> {};

/// A copy on the GPU of a dense view of host memory.
template <class T>
class Staged {
 public:
  Staged(const View<T>& host, bool is_read)
      : host_(host.data, host.batch * host.rows * host.columns), copy_(host_.size()), view_(host) {
    view_.data = copy_.data();
    if (is_read) copy_.upload(host_);
  }
  explicit Staged(const View<T>& host) : Staged(host, std::is_const_v<T>) {}
  explicit Staged(const InPlace<T>& host) : Staged(host, true) {}

  View<T> view() const { return view_; }

  void bring_back() const {
    if constexpr (!std::is_const_v<T>) copy_.download(host_);
  }

 private:
  std::span<T> host_;
  DeviceBuffer<std::remove_const_t<T>> copy_;
  View<T> view_;
};

/// Makes `call(executor, views...)`.
template <class Call, class... Views>
void execute(const Executor& chosen, const Call& call, const Views&... views) {
  if (chosen.route == Route::eigen || chosen.route == Route::cpu) {
    const Interruptible unlocked;
    return chosen.route == Route::cpu ? call(Cpu{.threads = chosen.threads}, views...)
                                      : call(Reference{}, views...);
  }

  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python knows a stream by its address.
  Cuda gpu{.stream = reinterpret_cast<CUstream_st*>(chosen.stream), .kernel = chosen.kernel};
  const std::size_t bytes = workspace_bytes(gpu, [&](const auto& on) { call(on, views...); });
  if (chosen.route == Route::cuda) {
    release_for_destroyed_graphs();
    const auto scratch =
        bytes > 0 ? nb::cast<nb::ndarray<>>(chosen.allocate(bytes)) : nb::ndarray<>();
    if (bytes > 0) gpu.workspace = {static_cast<std::byte*>(scratch.data()), bytes};
    const nb::gil_scoped_release unlocked;
    return call(gpu, views...);
  }

  const nb::gil_scoped_release unlocked;
  const DeviceBuffer<std::byte> scratch(bytes);
  gpu.workspace = scratch;
  [&](const auto&... staged) {
    call(gpu, staged.view()...);
    (staged.bring_back(), ...);
  }(Staged(views)...);
}

}  // namespace covey::python
