#include "python/batches.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

#include "covey/device_buffer.h"
#include "kernels/runtime/threads.h"
#include "lib/call/checkpoint.h"

namespace covey::python {
namespace {

using detail::Argument;

/// In the units of `threads_for`, this is 0.1 to 1 ms, where a thread takes about 0.05 ms to start.
constexpr double work_for_a_thread = 1 << 24;

/// A GPU copies several times as much in the time of one launch.
constexpr std::int64_t least_bytes_for_a_launch = 1 << 20;
/// So many launches cost no more than the calls that a copy takes.
constexpr std::int64_t few_launches = 8;

std::int64_t bytes_of_one(const Argument& matrix) {
  return matrix.shape[1] * matrix.shape[2] * matrix.element_bytes;
}

const std::byte* moved(const Argument& view, std::int64_t entries) {
  return static_cast<const std::byte*>(view.data) + entries * view.element_bytes;
}

bool merge(const BatchedCall::Axis& outer, const BatchedCall::Axis& inner) {
  return std::ranges::equal(outer.strides, inner.strides, {}, {},
                            [&](std::int64_t stride) { return stride * inner.length; });
}

}  // namespace

void set_dense_strides(std::span<const std::int64_t> shape, std::span<std::int64_t> strides) {
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
}

int usable_processors() {
  cpu_set_t allowed;
  const int processors = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                             ? CPU_COUNT(&allowed)
                             : static_cast<int>(std::thread::hardware_concurrency());
  // It may be a list, whose first number is for the outermost level.
  const char* const setting = std::getenv("OMP_NUM_THREADS");
  const long asked = setting == nullptr ? 0 : std::strtol(setting, nullptr, 10);
  return asked > 0 ? static_cast<int>(std::min<long>(asked, processors)) : processors;
}

bool BatchedCall::add(const detail::Operand& operand, const Strided& array,
                      std::string_view omitted) {
  Argument matrix;
  matrix.name = operand.name;
  matrix.data = array.data;
  matrix.element_bytes = array.element_bytes;
  matrix.is_output = operand.access != detail::Access::read;
  matrix.shape = matrix.strides = {1, 1, 1};
  std::size_t rank = array.shape.size();
  for (std::size_t own = operand.axes.size(); own > 0; --own) {
    if (operand.axes.substr(own - 1, 1) == omitted) continue;
    if (rank-- == 0) return false;
    matrix.shape.at(own) = array.shape[rank];
    matrix.strides.at(own) = array.strides[rank];
  }

  if (rank > axes_.size()) axes_.insert(axes_.begin(), rank - axes_.size(), Axis{});
  for (std::size_t own = 0; own < rank; ++own) {
    if (array.shape[own] == 1) continue;
    Axis& axis = axes_[axes_.size() - rank + own];
    if (axis.length != 1 && axis.length != array.shape[own]) return false;
    axis.length = array.shape[own];
    axis.strides.at(matrices_.size()) = array.strides[own];
  }
  matrices_.push_back(matrix);
  return true;
}

detail::CheckedCall BatchedCall::checked() const {
  const detail::Description& description = *function_.description;
  return {{&description, 1}, scalar_, {description.function, matrices_, options_}};
}

BatchedCall::Runs BatchedCall::runs() const {
  Runs runs;
  for (const Axis& axis : axes_) {
    if (axis.length == 0) return {.inner = axis, .outer = {}};
    if (axis.length == 1) continue;
    if (runs.outer.empty() || !merge(runs.outer.back(), axis)) {
      runs.outer.push_back(axis);
    } else {
      runs.outer.back() = {runs.outer.back().length * axis.length, axis.strides};
    }
  }
  if (runs.outer.empty()) return runs;
  const auto longest = std::ranges::max_element(runs.outer, {}, &Axis::length);
  runs.inner = *longest;
  runs.outer.erase(longest);
  for (const Axis& axis : runs.outer) runs.count *= axis.length;
  return runs;
}

BatchedCall::Arguments BatchedCall::arguments_of(const Runs& runs, std::int64_t number) const {
  Arguments arguments;
  for (Argument view : matrices_) {
    const std::size_t array = arguments.size();
    view.shape[0] = runs.inner.length;
    view.strides[0] =
        runs.inner.length > 1 ? runs.inner.strides.at(array) : view.shape[1] * view.shape[2];
    std::int64_t rest = number;
    for (auto axis = runs.outer.rbegin(); axis != runs.outer.rend() && !view.empty(); ++axis) {
      view.data = moved(view, rest % axis->length * axis->strides.at(array));
      rest /= axis->length;
    }
    arguments.push_back(view);
  }
  return arguments;
}

BatchedCall::Footprint BatchedCall::footprint_of(std::size_t array) const {
  Footprint footprint;
  const auto extend = [&](std::int64_t length, std::int64_t stride) {
    if (stride != 0 || length == 0) footprint.entries *= length;
    footprint.first += std::min<std::int64_t>(stride * (length - 1), 0);
    footprint.places += std::abs(stride * (length - 1));
  };
  for (const Axis& axis : axes_) extend(axis.length, axis.strides.at(array));
  const Argument& matrix = matrices_[array];
  for (const int own : {1, 2}) extend(matrix.shape.at(own), matrix.strides.at(own));
  return footprint.entries > 0 ? footprint : Footprint{0, 0, 0};
}

bool BatchedCall::prefers_copies(Route route) const {
  if (route == Route::cuda_staged) {
    for (std::size_t array = 0; array < matrices_.size(); ++array) {
      if (const Footprint one = footprint_of(array); one.places > 2 * one.entries) return true;
    }
  }
  if (route != Route::cuda) return false;
  const Runs all = runs();
  std::int64_t bytes = 0;
  for (const Argument& matrix : matrices_) bytes += all.inner.length * bytes_of_one(matrix);
  return all.count > few_launches && bytes < least_bytes_for_a_launch;
}

int BatchedCall::threads_for(const Executor& executor,
                             const std::function<int()>& thread_limit) const {
  if (executor.route != Route::cpu) return 1;
  if (executor.threads > 0) return executor.threads;
  // Every operation passes over its arrays about once for each column.
  double work = 0;
  for (const Argument& matrix : matrices_) work += static_cast<double>(bytes_of_one(matrix));
  work *= static_cast<double>(4 + std::min(matrices_[0].shape[1], matrices_[0].shape[2]));
  for (const Axis& axis : axes_) work *= static_cast<double>(axis.length);
  if (work < 2 * work_for_a_thread) return 1;
  return static_cast<int>(std::min<double>(work / work_for_a_thread, std::max(thread_limit(), 1)));
}

void BatchedCall::submit(const detail::AnyExecutor& executor, const Runs& runs,
                         std::int64_t number) const {
  function_.submit(executor, scalar_,
                   {function_.description->function, arguments_of(runs, number), options_});
}

void BatchedCall::run_on_host(const Executor& executor, int threads) const {
  if (executor.route == Route::cuda_staged) {
    run_staged(executor.kernel);
    return;
  }
  const Runs all = runs();
  // With enough runs, each thread takes whole ones, and is started only once.
  const bool shares_runs = threads > 1 && all.count >= std::int64_t{4} * threads;
  detail::AnyExecutor host = Reference{};
  if (executor.route == Route::cpu) host = Cpu{.threads = shares_runs ? 1 : threads};
  std::atomic<std::int64_t> next = 0;
  const auto work = [&](int /*thread*/) {
    for (std::int64_t number = 0; (number = next++) < all.count;) {
      if (number > 0) detail::checkpoint();
      submit(host, all, number);
    }
  };
  if (shares_runs) {
    const auto processors = static_cast<int>(std::thread::hardware_concurrency());
    kernels::on_threads(std::min(threads, processors), work);
  } else {
    work(0);
  }
}

std::size_t BatchedCall::workspace_for(const Cuda& gpu, const Runs& runs) const {
  return function_.workspace_for(
      gpu, scalar_, {function_.description->function, arguments_of(runs, 0), options_});
}

void BatchedCall::run_on_gpu(Cuda gpu, const std::function<void*(std::size_t)>& allocate) const {
  const Runs all = runs();
  if (const std::size_t bytes = workspace_for(gpu, all); bytes > 0)
    gpu.workspace = {static_cast<std::byte*>(allocate(bytes)), bytes};
  for (std::int64_t number = 0; number < all.count; ++number) submit(gpu, all, number);
}

void BatchedCall::run_staged(Kernel kernel) const {
  const DeviceBuffer<std::byte> workspace(workspace_for({.kernel = kernel}, runs()));
  BatchedCall on_gpu = *this;
  on_gpu.matrices_ = {};
  std::vector<std::span<std::byte>> on_host;
  std::vector<DeviceBuffer<std::byte>> copies;
  for (Argument matrix : matrices_) {
    const Footprint footprint = footprint_of(copies.size());
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): only an output is written.
    on_host.emplace_back(const_cast<std::byte*>(moved(matrix, footprint.first)),
                         footprint.places * matrix.element_bytes);
    DeviceBuffer<std::byte>& copy = copies.emplace_back(on_host.back().size());
    if (!matrix.is_output) copy.upload(on_host.back());
    matrix.data = copy.data() - footprint.first * matrix.element_bytes;
    on_gpu.matrices_.push_back(matrix);
  }
  on_gpu.run_on_gpu({.kernel = kernel}, [&](std::size_t /*bytes*/) { return workspace.data(); });
  for (std::size_t array = 0; array < copies.size(); ++array) {
    if (matrices_[array].is_output) copies[array].download(on_host[array]);
  }
}

}  // namespace covey::python
