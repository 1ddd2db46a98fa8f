#include "bench/timing.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "bench/device.h"
#include "covey/covey.h"
#include "tests/support/vendor.h"

namespace covey::bench {
namespace {

using vendor::check;

double elapsed_ns(const std::function<void()>& run) {
  static const auto start = vendor::make<cudaEvent_t, cudaEventCreate, cudaEventDestroy>();
  static const auto stop = vendor::make<cudaEvent_t, cudaEventCreate, cudaEventDestroy>();
  hold_stream();
  check(cudaEventRecord(start.get()));
  run();
  check(cudaEventRecord(stop.get()));
  check(cudaEventSynchronize(stop.get()));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));
  return 1e6 * milliseconds;
}

template <class R>
double flops_per_ns() {
  const DeviceBuffer<R> sink(1);
  double flops = 0;
  const double time = median_ns([](auto) {}, [&] { flops = multiply_add_flat_out(sink.data()); });
  return flops / time;
}

}  // namespace

double median_ns(const std::function<void(std::uint64_t)>& prepare,
                 const std::function<void()>& run) {
  // The first run loads the kernel. The second says how many will fit the budget. A run that is
  // longer than that by itself hardly varies.
  constexpr double budget_ns = 5e6;
  constexpr int most_rounds = 15;
  double estimate = 0;
  for (int warm_up = 0; warm_up < 2; ++warm_up) {
    prepare(most_rounds + warm_up);
    estimate = elapsed_ns(run);
  }
  std::vector<double> times(estimate > budget_ns ? 1
                                                 : static_cast<std::size_t>(std::clamp<double>(
                                                       budget_ns / estimate, 3, most_rounds)));
  for (std::size_t round = times.size(); round-- > 0;) {
    prepare(round);
    times[round] = elapsed_ns(run);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

double copy_ns(std::int64_t bytes) {
  const DeviceBuffer<float> from(bytes / sizeof(float));
  const DeviceBuffer<float> to(from.size());
  return median_ns(
      [&](std::uint64_t seed) { fill_with_noise(from.data(), from.size(), seed); },
      [&] { check(cudaMemcpyAsync(to.data(), from.data(), bytes, cudaMemcpyDeviceToDevice)); });
}

Ceilings Ceilings::measure() {
  constexpr std::int64_t bytes = std::int64_t{512} << 20;
  return {2 * bytes / copy_ns(bytes), flops_per_ns<float>(), flops_per_ns<double>()};
}

double Ceilings::floor_ns(const Work& work) const {
  return std::max((work.input_bytes + work.output_bytes) / bytes_per_ns,
                  work.flops / (work.double_precision ? double_flops_per_ns : single_flops_per_ns));
}

}  // namespace covey::bench
