// This file is built without ThreadSanitizer, so that the taking of turns is no race, and no order.
#include "tests/support/fibers.h"

#include <sanitizer/tsan_interface.h>
#include <ucontext.h>

#include <array>
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <vector>

// They are null in a program that has no ThreadSanitizer.
#pragma weak __tsan_acquire
#pragma weak __tsan_release
#pragma weak __tsan_create_fiber
#pragma weak __tsan_get_current_fiber
#pragma weak __tsan_switch_to_fiber

namespace covey::testing {
namespace {

bool is_watched() { return __tsan_acquire != nullptr; }

void release(void* mark) {
  if (is_watched()) __tsan_release(mark);
}

void acquire(void* mark) {
  if (is_watched()) __tsan_acquire(mark);
}

struct Context {
  /// For the compiler's own setjmp. Unlike swapcontext it makes no system call, and unlike the C
  /// library's it is hidden from ThreadSanitizer.
  std::array<void*, 5> registers{};
  void* sanitizers_name = nullptr;
};

[[gnu::noinline, noreturn]] void resume(Context& context) {
  __builtin_longjmp(context.registers.data(), 1);
}

struct Fiber : Context {
  bool is_done = false;
  /// It may run once this is no longer `round`.
  const int* waits_on = nullptr;
  int round = 0;
  std::vector<std::byte> stack = std::vector<std::byte>(std::size_t{256} * 1024);

  bool can_run() const { return !is_done && (waits_on == nullptr || *waits_on != round); }
};

class Turns {
 public:
  void run(int count, const std::function<void(int)>& work) {
    count_ = count;
    work_ = &work;
    for (int rank = 0; rank < count; ++rank) prepare(rank);
    if (is_watched()) caller_.sanitizers_name = __tsan_get_current_fiber();
    release(&start_mark_);
    rank_ = count - 1;
    pass_on(caller_);
    acquire(&end_mark_);
    for (int rank = 0; rank < count; ++rank) {
      if (fibers_[rank]->is_done) continue;
      fibers_.clear();
      throw std::logic_error("some threads of a group never reached a barrier");
    }
  }

  void wait_for_change(const int& round) {
    Fiber& own = *fibers_[rank_];
    own.waits_on = &round;
    own.round = round;
    pass_on(own);
    own.waits_on = nullptr;
  }

  static Turns& instance() {
    static Turns one;
    return one;
  }

 private:
  void prepare(int rank) {
    if (rank == std::ssize(fibers_)) create();
    fibers_[rank]->is_done = false;
    fibers_[rank]->waits_on = nullptr;
  }

  /// Takes a new fiber as far as its first turn.
  void create() {
    Fiber& fiber = *fibers_.emplace_back(std::make_unique<Fiber>());
    if (is_watched()) fiber.sanitizers_name = __tsan_create_fiber(0);
    ucontext_t start{};
    getcontext(&start);
    start.uc_stack = {.ss_sp = fiber.stack.data(), .ss_flags = 0, .ss_size = fiber.stack.size()};
    makecontext(&start, [] { instance().live(); }, 0);
    if (__builtin_setjmp(caller_.registers.data()) == 0) setcontext(&start);
  }

  [[noreturn]] void live() {
    Fiber& own = *fibers_.back();
    switch_to(caller_, own);
    for (;;) {
      acquire(&start_mark_);
      (*work_)(rank_);
      release(&end_mark_);
      own.is_done = true;
      pass_on(own);
    }
  }

  [[gnu::noinline]] static void switch_to(Context& to, Context& from) {
    if (__builtin_setjmp(from.registers.data()) == 0) resume(to);
  }

  /// To the next thread that can run, or else back to the caller.
  void pass_on(Context& from) {
    Context* to = &caller_;
    for (int tried = 0; tried < count_ && to == &caller_; ++tried) {
      if (++rank_ == count_) rank_ = 0;
      if (fibers_[rank_]->can_run()) to = fibers_[rank_].get();
    }
    if (is_watched()) __tsan_switch_to_fiber(to->sanitizers_name, __tsan_switch_to_fiber_no_sync);
    switch_to(*to, from);
  }

  Context caller_;
  std::vector<std::unique_ptr<Fiber>> fibers_;
  const std::function<void(int)>* work_ = nullptr;
  int count_ = 0;
  int rank_ = 0;
  char start_mark_ = 0;
  char end_mark_ = 0;
};

}  // namespace

void run_threads(int count, const std::function<void(int)>& work) {
  Turns::instance().run(count, work);
}

void Barrier::arrive_and_wait(bool orders_memory) {
  char* const mark = &marks_[round_ % 2];
  if (orders_memory) release(mark);
  if (++arrived_ == threads_) {
    arrived_ = 0;
    ++round_;
  } else {
    Turns::instance().wait_for_change(round_);
  }
  if (orders_memory) acquire(mark);
}

}  // namespace covey::testing
