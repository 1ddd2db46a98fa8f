#pragma once

#include <cfenv>

namespace covey::detail {

/// While this lives, its thread rounds to nearest, keeps subnormal numbers, and traps on nothing.
/// Idle lanes and flagged matrices make NaN and Inf on purpose. Afterwards the thread has its own
/// modes again, and the exception flags that it had.
class DefaultFloatEnvironment {
 public:
  // Saving the whole environment with `fegetenv` would take as long as a small matrix does.
  DefaultFloatEnvironment() : flags_(std::fetestexcept(FE_ALL_EXCEPT)) {
    fegetmode(&modes_);
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

  ~DefaultFloatEnvironment() {
    if (const int raised = std::fetestexcept(FE_ALL_EXCEPT) & ~flags_; raised != 0)
      std::feclearexcept(raised);
    fesetmode(&modes_);
  }

 private:
  int flags_;
  femode_t modes_{};
};

}  // namespace covey::detail
