// What the benchmark prints as each cell ends, and the result file.
#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace covey::bench {

class Report : public benchmark::BenchmarkReporter {
 public:
  /// Opens `file` at once, unless it is empty, so that a bad path costs no run.
  Report(std::size_t cells, std::string card, const std::filesystem::path& file);

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;

  bool any_failed() const { return any_failed_; }

 private:
  void write(const std::string& cell, const benchmark::UserCounters& counters);

  std::size_t cells_;
  std::string card_;
  std::ofstream file_;
  std::size_t done_ = 0;
  bool any_failed_ = false;
};

}  // namespace covey::bench
