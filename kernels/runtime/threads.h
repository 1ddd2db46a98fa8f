// The threads of a call on the host.
#pragma once

#include <functional>

namespace covey::kernels {

/// Calls `work(number)` on the calling thread and on others that live for this call alone. A pool,
/// such as OpenMP's, would be shared with the host program, and would not survive a fork. The new
/// threads inherit the floating-point environment. If the system refuses a thread, fewer run, so
/// each must take its work from a common queue.
void on_threads(int threads, const std::function<void(int)>& work);

}  // namespace covey::kernels
