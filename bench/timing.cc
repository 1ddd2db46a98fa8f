#include "bench/timing.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "bench/machine.h"
#include "bench/matrices.h"

namespace covey::bench {
namespace {

template <class R>
double flops_per_ns() {
  const Matrices<R> sink(1, 1);
  sink.fill(0);
  double flops = 0;
  const double time =
      median_ns([](auto) {}, [&] { flops = machine::multiply_add_flat_out(sink.data()); });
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
    estimate = machine::elapsed_ns(run);
  }
  const double least_rounds = estimate > budget_ns ? 1 : 3;
  std::vector<double> times(static_cast<std::size_t>(
      std::clamp<double>(budget_ns / estimate, least_rounds, most_rounds)));
  for (std::size_t round = times.size(); round-- > 0;) {
    prepare(round);
    times[round] = machine::elapsed_ns(run);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

std::vector<double> best_ns(const std::function<void(std::uint64_t)>& prepare,
                            const std::vector<Contender>& contenders) {
  static std::vector<char> filler(std::size_t{96} << 20);
  std::vector best(contenders.size(), std::numeric_limits<double>::infinity());
  for (int round = 7; round-- > 0;) {
    for (std::size_t i = contenders.size(); i-- > 0;) {
      prepare(round);
      for (std::size_t line = 0; line < filler.size(); line += 64) ++filler[line];
      best[i] = std::min(best[i], machine::elapsed_ns(contenders[i].run));
    }
  }
  return best;
}

double copy_ns(std::int64_t bytes) {
  const Matrices<float> from(bytes / sizeof(float), 1);
  const Matrices<float> to(from.batch(), 1);
  return median_ns([&](std::uint64_t seed) { from.fill(seed); },
                   [&] { machine::copy(to.data(), from.data(), bytes); });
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
