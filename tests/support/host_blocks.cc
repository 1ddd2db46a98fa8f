#include "tests/support/host_blocks.h"

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>

namespace covey::testing {
namespace {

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
  for (std::int64_t number = 0; number < launch.blocks * launch.parts; ++number) {
    run_threads(launch.threads, [&](int rank) {
      ThreadState state{&block, rank};
      work(state, {number % launch.blocks, launch.blocks, shared.data(), workspace.data(),
                   static_cast<int>(number / launch.blocks)});
    });
    shared.check_and_spoil();
    workspace.check_and_spoil();
  }
}

}  // namespace covey::testing
