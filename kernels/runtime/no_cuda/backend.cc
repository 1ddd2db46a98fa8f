// The Cuda executor of a build without the CUDA toolkit: programs link, and are told why not.
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "covey/device_buffer.h"
#include "covey/executor.h"
#include "lib/call/submit.h"
#include "lib/operations/registry.h"

namespace covey {

std::optional<std::string> gpu_name() { return std::nullopt; }

namespace detail {
namespace {

[[noreturn]] void refuse(const char* function) {
  fail<DeviceError>(function, "cannot use a GPU: this build of covey has no CUDA back end, since ",
                    COVEY_WHY_NO_CUDA);
}

}  // namespace

void* device_allocate(std::size_t /*count*/, std::size_t /*element_bytes*/) {
  refuse("DeviceBuffer");
}

void DeviceFree::operator()(void* /*memory*/) const noexcept {}

void device_copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/,
                 CUstream_st* /*stream*/) {
  refuse("DeviceBuffer");
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps it.
void hold_for_graph(CUstream_st* /*stream*/, std::shared_ptr<void> /*held*/) {
  refuse("hold_for_graph");
}

template <class Problem>
void run(const Cuda& /*executor*/, const Problem& problem) {
  refuse(problem.call->function());
}

template <class Problem>
std::size_t scratch_bytes(const Cuda& /*executor*/, const Problem& problem) {
  refuse(problem.call->function());
}

}  // namespace detail
}  // namespace covey

#define COVEY_EMIT_REFUSAL(Problem) COVEY_EMIT_BACKEND(Cuda, Problem)
#define COVEY_REFUSE(Problem) COVEY_FOR_EACH_SCALAR(COVEY_EMIT_REFUSAL, Problem)
COVEY_FOR_EACH_OPERATION(COVEY_REFUSE);
