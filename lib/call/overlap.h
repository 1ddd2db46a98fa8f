// The checks of a call's pointers and strides.
#pragma once

#include <cstddef>
#include <span>

#include "covey/detail/call.h"

namespace covey::detail {

/// Refuses null pointers, and an output that overlaps itself or another argument.
/// Layouts that interleave without sharing an element are fine.
void require_sound_memory(const char* function, std::span<const Argument> arguments);

/// Refuses a workspace that has fewer than `needed` bytes, or whose first `needed` bytes overlap an
/// argument. Returns those bytes.
Argument require_workspace(const char* function, std::span<std::byte> workspace, std::size_t needed,
                           std::span<const Argument> arguments);

/// Whether two arguments are the same elements in the same order.
bool identical(const Argument& a, const Argument& b);

}  // namespace covey::detail
