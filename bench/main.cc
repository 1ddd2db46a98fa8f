// Runs one Google Benchmark per cell.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <limits>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/cell.h"
#include "bench/operations.h"
#include "bench/options.h"
#include "bench/report.h"
#include "bench/timing.h"
#include "bench/trial.h"
#include "covey/covey.h"

namespace covey::bench {
namespace {

/// Every time is in ns per matrix.
benchmark::UserCounters measure(const Cell& cell, const Ceilings& ceilings) {
  const auto trial = operation_named(cell.operation).trial(cell);
  const auto time = [&](const Contender& contender) {
    return median_ns([&](std::uint64_t seed) { trial->refill(seed); }, contender.run) /
           static_cast<double>(contender.matrices);
  };
  const Contender ours = trial->covey();
  const double covey = time(ours);
  trial->verify(0);

  // The kernels of one cell share its baseline, which takes far longer than they do.
  static std::map<std::string, double> baselines;
  const Cell plain{cell.operation, cell.type, cell.shape, cell.batch, cell.row_major};
  if (!baselines.contains(plain.name())) {
    double best = std::numeric_limits<double>::infinity();
    for (const Contender& rival : trial->rivals()) best = std::min(best, time(rival));
    baselines[plain.name()] = best;
  }
  const double baseline = baselines[plain.name()];

  const auto matrices = static_cast<double>(ours.matrices);
  const Work work = trial->work();
  return {{"matrices", matrices},
          {"covey_ns", covey},
          {"baseline_ns", baseline},
          {"copy_ns", copy_ns(static_cast<std::int64_t>(work.input_bytes * matrices)) / matrices},
          {"speedup", baseline / covey},
          {"target", target_for(cell).value_or(0)},
          {"ceiling_share", ceilings.floor_ns(work) / covey}};
}

int run(const Request& request) {
  const std::vector<Cell> cells = cells_for(request);
  const auto card = gpu_name();
  if (!card) throw std::runtime_error("there is no GPU to time");
  Report report(cells.size(), *card, request.out);
  const Ceilings ceilings = Ceilings::measure();
  std::printf("%s: %.0f GB/s, %.0f GFLOP/s in single precision and %.0f in double\n", card->c_str(),
              ceilings.bytes_per_ns, ceilings.single_flops_per_ns, ceilings.double_flops_per_ns);
  benchmark::AddCustomContext("gpu", *card);

  for (const Cell& cell : cells) {
    const auto body = [=](benchmark::State& state) {
      for ([[maybe_unused]] auto once : state) {
        try {
          state.counters = measure(cell, ceilings);
          state.SetIterationTime(1e-9 * state.counters["covey_ns"] * state.counters["matrices"]);
        } catch (const std::exception& error) {
          state.SkipWithError(error.what());
        }
      }
    };
    benchmark::RegisterBenchmark(cell.name(), body)->UseManualTime()->Iterations(1);
  }
  return benchmark::RunSpecifiedBenchmarks(&report) == 0 || report.any_failed() ? 1 : 0;
}

}  // namespace
}  // namespace covey::bench

int main(int argc, char** argv) {
  using namespace covey::bench;
  benchmark::Initialize(&argc, argv, [] { std::fputs(usage, stdout); });
  try {
    return run(parse_options(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 2;
  }
}
