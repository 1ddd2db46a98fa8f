#include "bench/report.h"

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <ios>
#include <system_error>
#include <utility>

#include "bench/machine.h"

namespace covey::bench {
namespace {

constexpr std::array figures{"covey_ns", "baseline_ns",   "lapack_ns",   "copy_ns", "speedup",
                             "target",   "ceiling_share", "thread_gain", "peer_ns"};

const char* verdict(const benchmark::UserCounters& counters) {
  const auto of = [&](const char* name) { return counters.at(name).value; };
  if (of("lapack_ns") > 0 && of("lapack_ns") < of("covey_ns")) return "short";
  if (of("target") == 0) return "";
  if (of("speedup") >= of("target")) return "reached";
  // A GPU's cell that runs at nearly the speed of a copy has no more to give.
  return machine::is_gpu() && of("covey_ns") <= 1.5 * of("copy_ns") ? "near copy" : "short";
}

void print(const benchmark::UserCounters& counters) {
  const auto of = [&](const char* name) { return counters.at(name).value; };
  std::printf("%11.3f %11.3f %10.3f %9.2f ", of("covey_ns"), of("baseline_ns"),
              of(machine::is_gpu() ? "copy_ns" : "lapack_ns"), of("speedup"));
  if (of("target") > 0) {
    std::printf("%7g", of("target"));
  } else {
    std::printf("%7s", "");
  }
  std::printf(" %7.0f%%  %s", 100 * of("ceiling_share"), verdict(counters));
  if (of("peer_ns") > 0) {
    std::printf(" (%.2f times %s)", of("peer_ns") / of("covey_ns"),
                machine::is_gpu() ? "cuSolverDx" : "MKL");
  }
  if (of("thread_gain") != 1) std::printf(" (%.2f times one thread)", of("thread_gain"));
  std::printf("\n");
}

}  // namespace

Report::Report(std::size_t cells, std::string card, const std::filesystem::path& file)
    : cells_(cells), card_(std::move(card)) {
  if (file.empty()) return;
  file_.open(file);
  if (!file_)
    throw std::system_error(errno, std::generic_category(), "cannot write " + file.string());
  file_.exceptions(std::ios::badbit);
  file_.precision(4);
  file_ << "cell,matrices";
  for (const char* figure : figures) file_ << ',' << figure;
  file_ << ",verdict,card\n";
}

bool Report::ReportContext(const Context& /*context*/) {
  std::printf("%9s %-36s %11s %11s %10s %9s %7s %8s\n", "", "ns per matrix", "covey",
              machine::is_gpu() ? "baseline" : "Eigen", machine::is_gpu() ? "copy" : "OpenBLAS",
              "speed-up", "target", "ceiling");
  return true;
}

void Report::ReportRuns(const std::vector<Run>& runs) {
  const Run& run = runs.front();
  const std::string& name = run.run_name.function_name;
  std::printf("%4zu/%-4zu %-36s ", ++done_, cells_, name.c_str());
  if (run.skipped != 0) {
    any_failed_ = true;
    std::printf("%s\n", run.skip_message.c_str());
  } else {
    print(run.counters);
    if (file_.is_open()) write(name, run.counters);
  }
  std::fflush(stdout);
}

void Report::write(const std::string& cell, const benchmark::UserCounters& counters) {
  file_ << cell << ',' << static_cast<std::int64_t>(counters.at("matrices").value);
  for (const char* figure : figures) file_ << ',' << counters.at(figure).value;
  file_ << ',' << verdict(counters) << ',' << card_ << '\n' << std::flush;
}

}  // namespace covey::bench
