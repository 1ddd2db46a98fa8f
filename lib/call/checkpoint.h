// How a long call on the host can be stopped from outside. Python's Ctrl-C works this way.
#pragma once

#include <functional>

namespace covey::detail {

/// While this lives, the calls that its thread makes on the host run `poll` now and then, and may
/// do so often. If `poll` throws, the call ends with that exception, and with its outputs half
/// written.
class Poller {
 public:
  explicit Poller(std::function<void()> poll);
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;
  ~Poller();

 private:
  friend void checkpoint();

  std::function<void()> poll_;
  const Poller* outer_;
};

/// Runs this thread's `poll`, if it has one. A back end calls this between pieces of its work.
void checkpoint();

}  // namespace covey::detail
