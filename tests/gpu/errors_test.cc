// Tests named "CUDA error" make the runtime fail on purpose, which compute-sanitizer reports.
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <string>
#include <vector>

#include "covey/covey.h"
#include "fixtures/vendor.h"
#include "kernels/runtime/cuda/runtime.h"
#include "tests/gpu/frame.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

using doctest::Contains;

TEST_SUITE_BEGIN("gpu");

/// An executor that plans the block tier for a card with far more shared memory than the real one.
struct Boastful {
  template <class Problem>
  friend void run(const Boastful& /*executor*/, const Problem& problem) {
    run_on(kernels::Card{1, std::size_t{1} << 30}, Cuda{.kernel = Kernel::block}, problem);
  }
};

TEST_CASE("classic fault 3: a launch that fails throws (CUDA error)") {
  Frame frame(1, 256);
  CHECK_THROWS_WITH_AS(frame(Boastful{}), Contains("covey::qr_r: cannot launch the kernel"),
                       DeviceError);
  const std::vector<float> results = frame.take();
  CHECK(results == std::vector<float>(results.size()));
  CHECK_NOTHROW(frame(frame.executor()));
}

TEST_CASE("classic fault 4: a failure to allocate or to write memory is not ignored (CUDA error)") {
  CHECK_THROWS_WITH_AS(DeviceBuffer<float>(std::size_t{1} << 50),
                       Contains("cudaErrorMemoryAllocation"), DeviceError);
  const DeviceBuffer<float> one(1);
  const std::vector<float> zeros(std::size_t{1} << 24);
  CHECK_THROWS_WITH_AS(
      detail::device_copy(one.data(), zeros.data(), sizeof(float) * zeros.size(), nullptr),
      Contains("cannot copy"), DeviceError);
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE("errors: the caller's own earlier error is left for the caller (CUDA error)") {
  for (const int n : {4, 256}) {
    CAPTURE(n);
    Frame frame(2, n);
    REQUIRE(cudaSetDevice(-1) == cudaErrorInvalidDevice);
    CHECK_NOTHROW(frame(frame.executor()));
    CHECK(gpu_name());
    CHECK_NOTHROW(frame.take());
    CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
  }
}

// A fault ends the process's use of the GPU, so the next test runs this one in a process of its
// own.
TEST_CASE("after a fault" * doctest::skip()) {
  const Frame frame(2, 4);
  Target by_a_warp = target();
  by_a_warp.guest_threads = 32;
  CHECK_THROWS_WITH_AS(spectrum(by_a_warp, noise<float>(1, 33, 33)), Contains("cudaErrorAssert"),
                       DeviceError);
  CHECK_THROWS_WITH_AS(frame(frame.executor()),
                       Contains("since earlier work on this GPU has failed"), DeviceError);
  CHECK(cudaDeviceSynchronize() == cudaErrorAssert);
}

TEST_CASE(
    "errors: a wrong call inside a kernel stops it, and later calls are not blamed (CUDA error)") {
  const std::string command = "/proc/" + std::to_string(getpid()) +
                              "/exe --on=gpu-automatic --no-skip -tc='after a fault' 2>&1";
  FILE* const child = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  std::string output(1 << 16, 0);
  output.resize(std::fread(output.data(), 1, output.size(), child));
  CHECK_MESSAGE(pclose(child) == 0, output);
  CHECK(output.find("an eigenproblem needs a group of n threads") != std::string::npos);
}

TEST_CASE("errors: a workspace that is too small is refused, with the size that would do") {
  const Frame frame(2, 256);
  Cuda gpu = frame.executor();
  const std::string needed = std::to_string(gpu.workspace.size());
  gpu.workspace = gpu.workspace.subspan(1);
  CHECK_THROWS_WITH_AS(frame(gpu), Contains(("needs " + needed).c_str()), Error);
}

TEST_CASE("errors: memory that the GPU cannot use is refused") {
  const DeviceBuffer<float> r(5);
  const DeviceBuffer<Status> status(1);
  const std::vector<float> host{3, 4, 0, 1};
  const auto call = [&](const void* a) {
    qr_r(Cuda{}, column_major(static_cast<const float*>(a), 1, 2, 2),
         column_major(r.data(), 1, 2, 2), scalars(status.data(), 1));
  };
  const DeviceBuffer<std::byte> bytes(32);
  CHECK_THROWS_WITH_AS(call(bytes.data() + 1), Contains("needs a multiple of 4 bytes"), Error);

  int reaches_host_memory = 0;
  vendor::check(cudaDeviceGetAttribute(&reaches_host_memory, cudaDevAttrPageableMemoryAccess, 0));
  if (reaches_host_memory == 0) {
    CHECK_THROWS_WITH_AS(call(host.data()), Contains("a is in host memory"), Error);
  } else {
    call(host.data());
    CHECK(status.download()[0] == Status::ok);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
