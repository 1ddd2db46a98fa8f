// Runs each suite on its targets, and ends on one tally.
//
// `--on=TEXT` keeps the targets whose name holds TEXT, and may be repeated. `--light` gives them
// all the fewer sizes that host threads get. Every other option is doctest's. A run in which no
// test passed fails, since it has shown nothing.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "covey/executor.h"
#include "tests/support/target.h"

namespace covey::testing {
namespace {

using kernels::cpu::InstructionSet;
using kernels::cpu::Packing;

constexpr Target on_cpu(std::string_view name, InstructionSet set, Packing packing) {
  return {.name = name, .machine = Machine::cpu, .instruction_set = set, .packing = packing};
}

// The power iteration keeps some rows of a small matrix in 512 bytes, and nothing of a large one.
constexpr std::array targets{
    reference,
    Target{"host-automatic", Machine::host_threads},
    Target{"host-block", Machine::host_threads, Kernel::block},
    Target{"host-global", Machine::host_threads, Kernel::block, 512},
    Target{"cpu-automatic", Machine::cpu},
    on_cpu("cpu-baseline-across", InstructionSet::baseline, Packing::across),
    on_cpu("cpu-baseline-along", InstructionSet::baseline, Packing::along),
    on_cpu("cpu-avx2-across", InstructionSet::avx2, Packing::across),
    on_cpu("cpu-avx2-along", InstructionSet::avx2, Packing::along),
    on_cpu("cpu-avx512-across", InstructionSet::avx512, Packing::across),
    on_cpu("cpu-avx512-along", InstructionSet::avx512, Packing::along),
    Target{"gpu-automatic", Machine::gpu},
    Target{
        .name = "gpu-main-classes", .machine = Machine::gpu, .coverage = kernels::Coverage::main},
    Target{
        .name = "gpu-small-classes", .machine = Machine::gpu, .coverage = kernels::Coverage::small},
    Target{"gpu-block", Machine::gpu, Kernel::block},
    Target{"gpu-global", Machine::gpu, Kernel::block, 512},
};

struct Progress {
  const Target* target = &reference;
  unsigned passed = 0;
  unsigned failed = 0;
  unsigned skipped = 0;
  bool skips_this_test = false;
  /// The command line asks for help, a count or a list, in place of a run.
  bool only_asks = false;
};

Progress& progress() {
  static Progress one;
  return one;
}

class Tally : public doctest::IReporter {
 public:
  explicit Tally(const doctest::ContextOptions& /*options*/) {}

  void report_query(const doctest::QueryData& query) override {
    if (query.run_stats != nullptr)
      progress().skipped += query.run_stats->numTestCasesPassingFilters;
  }
  // The run's own totals would also count the tests that --first and --last leave out.
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    Progress& done = progress();
    unsigned& unfailed = std::exchange(done.skips_this_test, false) ? done.skipped : done.passed;
    ++(stats.testCaseSuccess ? unfailed : done.failed);
  }

  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
  void test_case_start(const doctest::TestCaseData& /*test*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}
};

REGISTER_LISTENER("tally", 1, Tally);

void run_suites(const Target& on, std::span<char*> arguments) {
  const bool skips = (on.machine == Machine::gpu && !gpu_name()) ||
                     on.instruction_set > kernels::cpu::widest_set();
  std::cout << "== " << on.name << (skips ? ": skipped, since this machine has none" : "") << '\n';
  progress().target = &on;
  doctest::Context context(static_cast<int>(arguments.size()), arguments.data());
  progress().only_asks = context.shouldExit();
  context.setOption("no-intro", true);
  // doctest takes this flag from a command line only.
  constexpr std::array only_count{"--count"};
  if (skips) context.applyCommandLine(only_count.size(), only_count.data());
  if (on.machine != Machine::gpu) context.addFilter("test-suite-exclude", "gpu");
  if (on.machine != Machine::cpu) context.addFilter("test-suite-exclude", "cpu");
  if (on.kernel != Kernel::block || on.shared_bytes)
    context.addFilter("test-suite-exclude", "guest");
  if (on.machine != Machine::reference) context.addFilter("test-suite-exclude", "interface");
  context.run();
}

bool names(std::string_view text, const Target& on) {
  return on.name.find(text) != std::string_view::npos;
}

/// Says so if `--on=text` selects nothing, as a misspelling beside a sound name would go unseen.
bool names_a_target(std::string_view text) {
  if (std::ranges::any_of(targets, [&](const Target& on) { return names(text, on); })) return true;
  std::cout << "error: --on=" << text << " matches no target. The targets are:";
  for (const Target& on : targets) std::cout << ' ' << on.name;
  std::cout << '\n';
  return false;
}

/// Returns whether the run is a success.
bool run_targets(std::span<char*> arguments) {
  std::vector<std::string_view> wanted;
  bool is_light = false;
  for (const std::string_view argument : arguments) {
    is_light |= argument == "--light";
    if (argument.starts_with("--on=")) wanted.push_back(argument.substr(argument.find('=') + 1));
  }
  if (!std::ranges::all_of(wanted, names_a_target)) return false;
  for (Target on : targets) {
    on.is_light |= is_light;
    if (wanted.empty() || std::ranges::any_of(wanted, [&](auto text) { return names(text, on); }))
      run_suites(on, arguments);
  }
  const Progress& done = progress();
  if (done.failed > 0) return false;
  if (done.passed > 0 || done.only_asks) return true;
  std::cout << "error: no test ran, since "
            << (done.skipped > 0 ? "this machine lacks the targets of all that were chosen\n"
                                 : "none matches the filters\n");
  return false;
}

}  // namespace

const Target& target() { return *progress().target; }

bool skips_if(bool holds) { return progress().skips_this_test = holds; }

}  // namespace covey::testing

int main(int argc, char** argv) {
  const bool succeeded = covey::testing::run_targets(std::span(argv, argc));
  const auto& done = covey::testing::progress();
  std::cout << done.passed << " passed, " << done.failed << " failed, " << done.skipped
            << " skipped\n";
  return succeeded ? 0 : 1;
}
