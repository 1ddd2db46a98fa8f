// The benchmark's own kernels. They run on the default stream.
#pragma once

#include <cstddef>
#include <cstdint>

namespace covey::bench {

/// Uniform in [-1, 1), and the same for the same seed.
template <class R>
void fill_with_noise(R* data, std::size_t count, std::uint64_t seed);

/// x = y / |y| for each of `batch` vectors of `length` reals, with `lanes` threads to a vector.
template <class R>
void normalise(const R* y, R* x, int length, int lanes, std::int64_t batch);

/// Fills the card with fused multiply-adds, and returns how many operations those are.
template <class R>
double multiply_add_flat_out(R* sink);

/// Keeps the GPU waiting while the host enqueues what is to be timed.
void hold_stream();

}  // namespace covey::bench
