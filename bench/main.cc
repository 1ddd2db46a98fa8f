// Runs one Google Benchmark per cell.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/cell.h"
#include "bench/machine.h"
#include "bench/operations.h"
#include "bench/options.h"
#include "bench/peers.h"
#include "bench/report.h"
#include "bench/timing.h"
#include "bench/trial.h"
#include "covey/covey.h"

namespace covey::bench {
namespace {

/// In ns per matrix. Of each kind of rival the best counts, or 0 where there is none.
struct Times {
  double covey = 0;
  double baseline = 0;
  double lapack = 0;
  double peer = 0;
  double thread_gain = 1;  ///< The speed-up of covey over itself on one thread.

  void add_rival(const Contender& rival, double ns) {
    keep_best(rival.is_lapack ? lapack : baseline, rival, ns);
  }

  static void keep_best(double& best, const Contender& contender, double ns) {
    const double each = ns / static_cast<double>(contender.matrices);
    best = best == 0 ? each : std::min(best, each);
  }
};

Times time_on_gpu(const Cell& cell, Trial& trial, const Contender& ours, const Peers& peers) {
  const auto refill = [&](std::uint64_t seed) { trial.refill(seed); };
  const double covey = median_ns(refill, ours.run) / static_cast<double>(ours.matrices);
  trial.verify(0);

  // The kernels of one cell share its baseline, which takes far longer than they do.
  static std::map<std::string, Times> known;
  const Cell plain{cell.operation, cell.type, cell.shape, cell.batch, cell.posing, cell.row_major};
  Times& times = known[plain.name()];
  if (times.baseline == 0) {
    for (const Contender& rival : trial.rivals())
      times.add_rival(rival, median_ns(refill, rival.run));
    for (const Contender& peer : peers.contenders)
      Times::keep_best(times.peer, peer, median_ns([&](auto) { peers.refill(); }, peer.run));
  }
  times.covey = covey;
  return times;
}

/// With several threads, covey on one takes its turn as well.
Times time_on_cpu(const Cell& cell, Trial& trial, const Contender& ours, const Peers& peers) {
  std::vector<Contender> all = trial.rivals();
  const std::size_t rivals = all.size();
  all.insert(all.begin(), ours);
  all.insert(all.end(), peers.contenders.begin(), peers.contenders.end());
  Cell on_one = cell;
  on_one.threads = 1;
  const auto single = cell.threads > 1 ? operation_named(cell.operation).trial(on_one) : nullptr;
  if (single) all.push_back(single->covey());

  const auto refill = [&](std::uint64_t seed) {
    trial.refill(seed);
    peers.refill();
    if (single) single->refill(seed);
  };
  const std::vector<double> ns = best_ns(refill, all);
  trial.verify(0);
  Times times{.covey = ns[0] / static_cast<double>(ours.matrices),
              .thread_gain = single ? ns.back() / ns[0] : 1};
  for (std::size_t i = 1; i <= rivals; ++i) times.add_rival(all[i], ns[i]);
  for (std::size_t i = rivals + 1; i <= rivals + peers.contenders.size(); ++i)
    Times::keep_best(times.peer, all[i], ns[i]);
  return times;
}

benchmark::UserCounters measure(const Cell& cell, const Ceilings& ceilings,
                                const std::filesystem::path& of_peers) {
  const auto trial = operation_named(cell.operation).trial(cell);
  const Contender ours = trial->covey();
  const auto [covey, baseline, lapack, peer, thread_gain] =
      (machine::is_gpu() ? time_on_gpu : time_on_cpu)(cell, *trial, ours, peers_of(cell, of_peers));
  const auto matrices = static_cast<double>(ours.matrices);
  const Work work = trial->work();
  return {{"matrices", matrices},
          {"covey_ns", covey},
          {"baseline_ns", baseline},
          {"lapack_ns", lapack},
          {"peer_ns", peer},
          {"copy_ns", copy_ns(static_cast<std::int64_t>(work.input_bytes * matrices)) / matrices},
          {"speedup", baseline / covey},
          {"thread_gain", thread_gain},
          {"target", target_for(cell).value_or(0)},
          {"ceiling_share", ceilings.floor_ns(work) / cell.threads / covey}};
}

int run(const Request& request) {
  const std::vector<Cell> cells = cells_for(request);
  if (request.only_lists) {
    for (const Cell& cell : cells) std::puts(cell.name().c_str());
    return 0;
  }
  const std::string card = machine::name();
  Report report(cells.size(), card, request.out);
  const Ceilings ceilings = Ceilings::measure();
  std::printf("%s: %.0f GB/s, %.0f GFLOP/s in single precision and %.0f in double\n", card.c_str(),
              ceilings.bytes_per_ns, ceilings.single_flops_per_ns, ceilings.double_flops_per_ns);
  benchmark::AddCustomContext("card", card);

  for (const Cell& cell : cells) {
    const auto body = [=](benchmark::State& state) {
      for ([[maybe_unused]] auto once : state) {
        try {
          state.counters = measure(cell, ceilings, request.peers);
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
