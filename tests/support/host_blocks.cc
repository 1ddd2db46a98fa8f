#include "tests/support/host_blocks.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace covey::testing {
namespace {

/// Memory that starts as NaN, with a guard behind it.
class Scratch {
 public:
  explicit Scratch(std::size_t bytes) : bytes_(bytes), memory_(bytes + guard_bytes, garbage) {}

  std::byte* data() { return memory_.data(); }

  void check_and_spoil() {
    if (std::count(data() + bytes_, data() + memory_.size(), garbage) != guard_bytes) {
      throw std::logic_error("a kernel wrote past the memory that it asked for");
    }
    std::ranges::fill(memory_, garbage);
  }

 private:
  static constexpr std::byte garbage{0xff};
  static constexpr int guard_bytes = 4096;

  std::size_t bytes_;
  std::vector<std::byte> memory_;
};

std::string_view from_environment(const char* name) noexcept {
  const char* const text = std::getenv(name);
  return text == nullptr ? "" : text;
}

const std::string_view skipped_barrier = from_environment("COVEY_SKIP_BARRIER");
const bool lists_barriers = !from_environment("COVEY_LIST_BARRIERS").empty();

}  // namespace

const WarpState::Registers& WarpState::exchange(int lane, int turn, const Register& value) {
  posted[turn][lane] = value;
  meeting.arrive_and_wait(false);
  return posted[turn];
}

bool keeps_barrier(std::source_location where, const ThreadState& thread) {
  const auto place = [&] {
    return std::string(where.file_name()) + ":" + std::to_string(where.line());
  };
  if (lists_barriers && thread.rank == 0 && thread.block->listed.insert(place()).second)
    std::cout << "barrier " << place() << '\n';
  return skipped_barrier.empty() || !skipped_barrier.ends_with(std::to_string(where.line())) ||
         !place().ends_with(skipped_barrier);
}

void run_blocks(const kernels::Launch& launch,
                const std::function<void(ThreadState&, const kernels::BlockContext&)>& work) {
  Scratch shared(launch.shared_bytes);
  Scratch workspace(launch.workspace_bytes);
  BlockState block(launch.threads);
  for (std::int64_t number = 0; number < launch.blocks; ++number) {
    run_threads(launch.threads, [&](int rank) {
      ThreadState state{&block, rank};
      work(state, {number, launch.blocks, shared.data(), workspace.data()});
    });
    shared.check_and_spoil();
    workspace.check_and_spoil();
  }
}

}  // namespace covey::testing
