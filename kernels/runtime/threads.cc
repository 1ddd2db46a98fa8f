#include "kernels/runtime/threads.h"

#include <chrono>
#include <exception>
#include <functional>
#include <future>
#include <stop_token>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "lib/call/checkpoint.h"

namespace covey::kernels {

void on_threads(int threads, const std::function<void(int)>& work) {
  struct Stopped : std::exception {};
  std::vector<std::future<void>> results;
  std::vector<std::jthread> others;
  for (int number = 1; number < threads; ++number) {
    std::packaged_task<void(std::stop_token)> task([&work, number](const std::stop_token& token) {
      const detail::Poller poller([&] {
        if (token.stop_requested()) throw Stopped{};
      });
      work(number);
    });
    std::future<void> result = task.get_future();
    try {
      others.emplace_back(std::move(task));
    } catch (const std::system_error&) {
      break;  // Outputs are already being written, so the running threads finish the work.
    }
    results.push_back(std::move(result));
  }
  try {
    work(0);
    for (std::future<void>& result : results) {
      while (result.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
        detail::checkpoint();
      result.get();
    }
  } catch (...) {
    // Every thread is asked to stop before any is joined.
    for (std::jthread& other : others) other.request_stop();
    throw;
  }
}

}  // namespace covey::kernels
