// Who owns memory on the GPU: a covey::DeviceBuffer, or a graph.
#include <cuda_runtime_api.h>

#include <cstddef>
#include <limits>
#include <memory>
#include <tuple>
#include <utility>

#include "covey/device_buffer.h"
#include "covey/executor.h"
#include "kernels/runtime/cuda/runtime.h"
#include "lib/call/checks.h"

namespace covey::detail {

void* device_allocate(std::size_t count, std::size_t element_bytes) {
  if (count > std::numeric_limits<std::size_t>::max() / element_bytes) {
    fail("DeviceBuffer", count, " elements of ", element_bytes, " bytes exceed any memory");
  }
  void* memory = nullptr;
  kernels::check(cudaMalloc(&memory, count * element_bytes), "DeviceBuffer", "allocate GPU memory");
  return memory;
}

void DeviceFree::operator()(void* memory) const noexcept {
  // A destructor cannot throw. An error stays with the runtime, for the caller's next check.
  static_cast<void>(cudaFree(memory));
}

void device_copy(void* to, const void* from, std::size_t bytes, CUstream_st* stream) {
  kernels::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "DeviceBuffer",
                 "copy");
  kernels::check(cudaStreamSynchronize(stream), "DeviceBuffer", "finish the stream's work");
}

void hold_for_graph(CUstream_st* stream, std::shared_ptr<void> held) {
  constexpr const char* function = "hold_for_graph";
  cudaStreamCaptureStatus capture{};
  cudaGraph_t graph = nullptr;
  kernels::check(cudaStreamGetCaptureInfo(stream, &capture, nullptr, &graph), function,
                 "query the stream");
  if (capture != cudaStreamCaptureStatusActive) return;

  using Holder = std::shared_ptr<void>;
  auto holder = std::make_unique<Holder>(std::move(held));
  const auto destroy = [](void* own) { std::default_delete<Holder>()(static_cast<Holder*>(own)); };
  cudaUserObject_t object = nullptr;
  kernels::check(
      cudaUserObjectCreate(&object, holder.get(), destroy, 1, cudaUserObjectNoDestructorSync),
      function, "make a graph's object");
  std::ignore = holder.release();
  kernels::check(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove), function,
                 "give a graph its object");
}

}  // namespace covey::detail
