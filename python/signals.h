#pragma once

#include <nanobind/nanobind.h>

#include <chrono>

#include "lib/call/checkpoint.h"

namespace covey::python {

/// Releases the GIL for a call on the host, but takes it back now and then to run Python's signal
/// handlers. One that raises, as Ctrl-C's does, ends the call.
class Interruptible {
  using Clock = std::chrono::steady_clock;
  /// Where another thread holds the GIL, each turn waits 5 ms for it.
  static constexpr std::chrono::milliseconds interval{100};

  void poll() {
    if (Clock::now() < due_) return;
    const nanobind::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
    due_ = Clock::now() + interval;
  }

  Clock::time_point due_ = Clock::now() + interval;
  detail::Poller poller_{[this] { poll(); }};
  nanobind::gil_scoped_release unlocked_;
};

}  // namespace covey::python
