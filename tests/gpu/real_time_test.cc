#include <cuda_runtime_api.h>
#include <malloc.h>

#include <cstddef>
#include <cstdint>
#include <future>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "fixtures/vendor.h"
#include "tests/gpu/frame.h"
#include "tests/support/registered_call.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

using vendor::check;

TEST_SUITE_BEGIN("gpu");

auto make_stream() { return vendor::make<cudaStream_t, cudaStreamCreate, cudaStreamDestroy>(); }

// The three sizes need no opt-in to shared memory, an opt-in, and a workspace.
TEST_CASE("real time: a frame is captured in a graph, does nothing until launched, and replays") {
  for (const int n : {6, 128, 256}) {
    CAPTURE(n);
    Frame frame(5, n);
    const auto stream = make_stream();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
    frame(frame.executor(stream.get()));
    check(cudaStreamEndCapture(stream.get(), &graph));
    check(cudaGraphInstantiate(&replay, graph));
    const std::vector<float> before = frame.take();
    CHECK(before == std::vector<float>(before.size()));

    frame(frame.executor());
    const std::vector<float> direct = frame.take();
    CHECK(direct != before);
    for (int i = 0; i < 2; ++i) {
      check(cudaGraphLaunch(replay, stream.get()));
      CHECK(frame.take(stream.get()) == direct);
    }
    check(cudaGraphExecDestroy(replay));
    check(cudaGraphDestroy(graph));
  }
}

TEST_CASE("real time: every registered function is captured in a graph") {
  for (const detail::RegisteredFunction& function : detail::registry()) {
    for (const int n : {6, 256}) {
      CAPTURE(doctest::String(function.description->function));
      const RegisteredCall<DeviceBuffer> direct(function, 3, n);
      const RegisteredCall<DeviceBuffer> captured(function, 3, n);
      const auto stream = make_stream();
      Cuda gpu{.stream = stream.get(), .kernel = target().kernel};
      const DeviceBuffer<std::byte> scratch(direct.workspace_for(gpu));
      gpu.workspace = scratch;
      direct.submit(gpu);

      cudaGraph_t graph = nullptr;
      cudaGraphExec_t replay = nullptr;
      check(cudaStreamBeginCapture(gpu.stream, cudaStreamCaptureModeGlobal));
      captured.submit(gpu);
      check(cudaStreamEndCapture(gpu.stream, &graph));
      check(cudaGraphInstantiate(&replay, graph));
      CHECK(captured.outputs_of(2) != direct.outputs_of(2));
      check(cudaGraphLaunch(replay, gpu.stream));
      CHECK(captured.status() == std::vector(3, Status::ok));
      CHECK(captured.outputs_of(2) == direct.outputs_of(2));
      check(cudaGraphExecDestroy(replay));
      check(cudaGraphDestroy(graph));
    }
  }
}

TEST_CASE("real time: threads on their own streams get what one thread gets") {
  const auto results = [](int n) {
    Frame frame(3, n);
    const auto stream = make_stream();
    for (int i = 0; i < 4; ++i) frame(frame.executor(stream.get()));
    return frame.take(stream.get());
  };
  const std::vector sizes{4, 16, 40, 120, 128, 140, 200, 256};
  std::vector<std::future<std::vector<float>>> threads;
  threads.reserve(sizes.size());
  for (const int n : sizes) threads.push_back(std::async(std::launch::async, results, n));
  for (std::size_t i = 0; i < sizes.size(); ++i) CHECK(threads[i].get() == results(sizes[i]));
}

TEST_CASE("real time: what the workspace holds changes no bit") {
  Frame frame(3, 256);
  const auto results_after = [&](int garbage) {
    frame.fill_workspace(static_cast<std::byte>(garbage));
    frame(frame.executor());
    return frame.take();
  };
  REQUIRE(frame.executor().workspace.size() > 0);
  const std::vector<float> clean = results_after(0);
  // NaN, and the largest numbers.
  for (const int garbage : {0xff, 0x7f}) CHECK(results_after(garbage) == clean);
}

TEST_CASE("real time: a million calls take no more memory, on the host or the GPU") {
  if (skips_if(target().shared_bytes.has_value())) return;
  Frame frame(2, 4);
  const auto in_use_after = [&](int frames) {
    for (int i = 0; i < frames; ++i) frame(frame.executor());
    check(cudaDeviceSynchronize());
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    const auto heap = mallinfo2();
    return std::pair(heap.uordblks + heap.hblkhd, total - free);
  };
  const auto [host, gpu] = in_use_after(10'000);
  const auto [host_later, gpu_later] = in_use_after(1'000'000 / Frame::calls + 1);
  CHECK(host_later <= host);
  CHECK(gpu_later <= gpu);
}

TEST_EVERY_SCALAR("real time: small matrices need no workspace, and that of large ones is capped") {
  const auto bytes = [](std::int64_t count, int m, int n) {
    return workspace_bytes(Cuda{.kernel = target().kernel}, [&](const auto& on) {
      const auto matrices = [&](int rows, int columns) {
        return row_major<T>(nullptr, count, rows, columns);
      };
      const auto status = scalars<Status>(nullptr, count);
      qr(on, matrices(m, n), matrices(m, m), matrices(m, n), status);
      power_iteration(on, matrices(n, n), matrices(1, 1), matrices(n, 1), status);
    });
  };
  const auto eigh_bytes = [](std::int64_t count, int n) {
    return workspace_bytes(Cuda{.kernel = target().kernel}, [&](const auto& on) {
      const auto a = row_major<T>(nullptr, count, n, n);
      eigh(on, a, vectors<Real<T>>(nullptr, count, n), a, scalars<Status>(nullptr, count),
           {.b = a});
    });
  };
  CHECK(eigh_bytes(1'000'000, 16) == 0);
  CHECK(eigh_bytes(1, 256) < 4 * sizeof(T) * 256 * 256);
  CHECK(eigh_bytes(1'000'000, 256) == eigh_bytes(1000, 256));
  CHECK(bytes(1'000'000, 64, 32) == 0);
  CHECK(bytes(1, 4096, 256) > 0);
  CHECK(bytes(1, 4096, 256) < 2 * sizeof(T) * 4096 * 256);
  CHECK(bytes(1'000'000, 4096, 256) == bytes(1000, 4096, 256));
}

TEST_EVERY_SCALAR(
    "real time: a very tall matrix's workspace stops growing, and serves fewer matrices") {
  const auto bytes = [](std::int64_t count, int m, int n) {
    return workspace_bytes(Cuda{.kernel = target().kernel}, [&](const auto& on) {
      const auto matrices = [&](int rows, int columns) {
        return row_major<T>(nullptr, count, rows, columns);
      };
      const auto status = scalars<Status>(nullptr, count);
      qr(on, matrices(m, n), matrices(m, n), matrices(n, n), status);
      qr_r(on, matrices(m, n), matrices(n, n), status);
      qr_update(on, matrices(m, n), matrices(n, n), status);
      lstsq(on, matrices(m, n), matrices(m, 1), matrices(n, 1), vectors<Real<T>>(nullptr, count, 1),
            status);
    });
  };
  for (const int n : {4, 60, 200}) {
    CAPTURE(n);
    // The panels of a stream are evened out, and so differ a little with its length.
    CHECK(bytes(64, 1 << 20, n) <= bytes(64, 1 << 19, n) * 2);
    CHECK(bytes(1 << 20, 1 << 20, n) == bytes(1 << 15, 1 << 20, n));
    for (const int count : {2, 3, 100, 5000})
      CHECK(bytes(count - 1, 70'000, n) <= bytes(count, 70'000, n));
  }
  CHECK(bytes(1000, 1 << 20, 8) < std::size_t{32} << 20);
}

TEST_CASE("real time: the workspace of a batch that shares its factors serves one that does not") {
  const auto check = [](int m, int n, int k, int batch_stride, int most) {
    std::size_t of_smaller = 0;
    for (int count = 1; count <= most; ++count) {
      const std::size_t bytes =
          workspace_bytes(Cuda{.kernel = target().kernel}, [&](const auto& on) {
            lstsq(on, strided<float>(nullptr, count, m, n, batch_stride, n, 1),
                  row_major<float>(nullptr, count, m, k), row_major<float>(nullptr, count, n, k),
                  vectors<float>(nullptr, count, k), scalars<Status>(nullptr, count));
          });
      REQUIRE(bytes >= of_smaller);
      of_smaller = bytes;
    }
  };
  check(400, 200, 1, 0, 1100);
  check(8192, 8, 256, 8192 * 8, 200);
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
