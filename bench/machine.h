// What the benchmark needs of the machine that it times. `gpu/` and `cpu/` each define it, and make
// a program of their own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "bench/cell.h"

namespace covey::bench::machine {

bool is_gpu();

/// Throws if the machine is not there.
std::string name();

/// The cells that are timed by default, and their targets.
std::span<const Row> standard_table();

std::shared_ptr<void> allocate(std::size_t bytes);

/// Within the machine's memory, or from there to the host's.
void copy(void* to, const void* from, std::size_t bytes);

/// Uniform in [-1, 1), and the same for the same seed.
template <class R>
void fill_with_noise(R* data, std::size_t count, std::uint64_t seed);

/// Does nothing but fused multiply-adds, and returns how many operations those are.
template <class R>
double multiply_add_flat_out(R* sink);

/// Until the work that `run` starts is done.
double elapsed_ns(const std::function<void()>& run);

}  // namespace covey::bench::machine
