#include "lib/call/checkpoint.h"

#include <functional>
#include <utility>

namespace covey::detail {
namespace {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
thread_local const Poller* innermost = nullptr;

}  // namespace

Poller::Poller(std::function<void()> poll)
    : poll_(std::move(poll)), outer_(std::exchange(innermost, this)) {}

Poller::~Poller() { innermost = outer_; }

void checkpoint() {
  if (innermost != nullptr) innermost->poll_();
}

}  // namespace covey::detail
