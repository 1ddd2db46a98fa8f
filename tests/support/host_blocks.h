#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <stdexcept>
#include <vector>

#include "kernels/runtime/cuda/launch.h"
#include "tests/support/host_group.h"

namespace covey::testing {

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

/// Calls `work` on a thread for each of the launch's, one block after another.
void run_blocks(const kernels::Launch& launch,
                const std::function<void(ThreadState&, const kernels::BlockContext&)>& work);

}  // namespace covey::testing
