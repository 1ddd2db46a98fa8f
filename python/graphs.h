// A graph writes to the memory that it was captured with, every time that it is launched. So that
// memory must not go back to its pool while the graph lives.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>

namespace covey::python {

/// Holds `kept` until the graph that `stream` is capturing, and each copy of it, is destroyed.
void keep_for_graph(std::uintptr_t stream, const nanobind::object& kept);

/// Drops what was kept for graphs that are gone. CUDA reports their end on a thread of its own,
/// which may neither call CUDA nor count on Python being alive. So this waits for the next GPU
/// call.
void release_for_destroyed_graphs();

}  // namespace covey::python
