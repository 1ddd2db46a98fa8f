// The GPU's calls in programs that have worker threads, and graphs that own their memory.
#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <future>
#include <memory>
#include <thread>
#include <vector>

#include "covey/covey.h"
#include "fixtures/vendor.h"
#include "tests/gpu/frame.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

using vendor::check;

/// The column (3, 4), then room for its R, which is -5, and for a status.
struct Column {
  std::array<float, 2> a{3, 4};
  float r = 0;
  Status status = Status::overflow;

  static void factor(const Cuda& gpu, Column* at) {
    qr_r(gpu, column_major(reinterpret_cast<float*>(at), 1, 2, 1), scalars(&at->r, 1),
         scalars(&at->status, 1));
  }
  bool is_factored() const { return status == Status::ok && r == doctest::Approx(-5); }
};

auto make_stream() { return vendor::make<cudaStream_t, cudaStreamCreate, cudaStreamDestroy>(); }

TEST_SUITE_BEGIN("gpu");

TEST_CASE("hosts: a call may be its thread's first use of CUDA, on any kind of memory") {
  std::array<void*, 3> memories{};
  auto& [device, managed, pinned] = memories;
  check(cudaMalloc(&device, sizeof(Column)));
  check(cudaMallocManaged(&managed, sizeof(Column)));
  check(cudaMallocHost(&pinned, sizeof(Column)));
  for (void* const memory : memories) {
    Column column;
    check(cudaMemcpy(memory, &column, sizeof column, cudaMemcpyDefault));
    std::async(std::launch::async, Column::factor, Cuda{.kernel = target().kernel},
               static_cast<Column*>(memory))
        .get();
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(&column, memory, sizeof column, cudaMemcpyDefault));
    CHECK(column.is_factored());
  }
  check(cudaFree(device));
  check(cudaFree(managed));
  check(cudaFreeHost(pinned));
}

TEST_CASE("hosts: a new thread may add a frame to a capture that another has begun") {
  for (const int n : {6, 128, 256}) {
    CAPTURE(n);
    Frame frame(2, n);
    frame(frame.executor());
    const std::vector<float> direct = frame.take();
    const auto stream = make_stream();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
    std::async(std::launch::async, [&] { frame(frame.executor(stream.get())); }).get();
    check(cudaStreamEndCapture(stream.get(), &graph));
    check(cudaGraphInstantiate(&replay, graph));
    check(cudaGraphLaunch(replay, stream.get()));
    CHECK(frame.take(stream.get()) == direct);
    check(cudaGraphExecDestroy(replay));
    check(cudaGraphDestroy(graph));
  }
}

TEST_CASE("hosts: a graph may own its memory, and still refuses the host's") {
  const DeviceBuffer<Column> kept(std::vector<Column>(1));
  const auto stream = make_stream();
  const Cuda gpu{.stream = stream.get(), .kernel = target().kernel};
  int reaches_host_memory = 0;
  check(cudaDeviceGetAttribute(&reaches_host_memory, cudaDevAttrPageableMemoryAccess, 0));

  check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  void* own = nullptr;
  check(cudaMallocAsync(&own, sizeof(Column), stream.get()));
  check(cudaMemcpyAsync(own, kept.data(), sizeof(Column), cudaMemcpyDeviceToDevice, stream.get()));
  Column::factor(gpu, static_cast<Column*>(own));
  check(cudaMemcpyAsync(kept.data(), own, sizeof(Column), cudaMemcpyDeviceToDevice, stream.get()));
  check(cudaFreeAsync(own, stream.get()));
  if (Column on_host; reaches_host_memory == 0)
    CHECK_THROWS_WITH_AS(Column::factor(gpu, &on_host), doctest::Contains("host memory"), Error);
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream.get(), &graph));

  cudaGraphExec_t replay = nullptr;
  check(cudaGraphInstantiate(&replay, graph));
  check(cudaGraphLaunch(replay, stream.get()));
  CHECK(kept.download(stream.get())[0].is_factored());
  check(cudaGraphExecDestroy(replay));
  check(cudaGraphDestroy(graph));
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
