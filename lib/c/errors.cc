#include "lib/c/errors.h"

#include <array>
#include <cstdio>
#include <exception>

namespace covey::c {
namespace {

/// Of a fixed size, since the error may be that memory has run out.
thread_local std::array<char, 1024> message{};

}  // namespace

covey_error noted(covey_error code, const std::exception& error) noexcept {
  static_cast<void>(std::snprintf(message.data(), message.size(), "%s", error.what()));
  return code;
}

}  // namespace covey::c

const char* covey_error_message() { return covey::c::message.data(); }
