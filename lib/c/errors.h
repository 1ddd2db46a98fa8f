// Turns exceptions into the C interface's error codes.
#pragma once

#include <exception>

#include "covey/c.h"
#include "covey/error.h"

namespace covey::c {

/// Keeps the message for `covey_error_message`, and returns `code`.
covey_error noted(covey_error code, const std::exception& error) noexcept;

template <class Action>
covey_error guarded(const Action& action) noexcept {
  try {
    action();
    return COVEY_SUCCESS;
  } catch (const DeviceError& error) {
    return noted(COVEY_DEVICE_ERROR, error);
  } catch (const Error& error) {
    return noted(COVEY_WRONG_CALL, error);
  } catch (const std::exception& error) {
    return noted(COVEY_SYSTEM_ERROR, error);
  }
}

}  // namespace covey::c
