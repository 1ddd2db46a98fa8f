// The Cuda executor of a build without the CUDA toolkit: programs link, and are told why not.
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "covey/detail/arguments.h"
#include "covey/detail/problems.h"
#include "covey/device_buffer.h"
#include "covey/executor.h"

namespace covey {

std::optional<std::string> gpu_name() { return std::nullopt; }

namespace detail {
namespace {

[[noreturn]] void refuse(const char* function) {
  fail<DeviceError>(function, "cannot use a GPU: this build of covey has no CUDA back end");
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
  refuse(problem.function);
}

template <class Problem>
std::size_t scratch_bytes(const Cuda& /*executor*/, const Problem& problem) {
  refuse(problem.function);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define COVEY_REFUSE(Problem)                     \
  template void run(const Cuda&, const Problem&); \
  template std::size_t scratch_bytes(const Cuda&, const Problem&)
// NOLINTEND(bugprone-macro-parentheses)

COVEY_FOR_EVERY_PROBLEM(COVEY_REFUSE);

}  // namespace detail
}  // namespace covey
