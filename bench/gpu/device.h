// The benchmark's own kernels, besides those of machine.h. They run on the default stream.
#pragma once

#include <cstdint>

namespace covey::bench {

/// x = y / |y| for each of `batch` vectors of `length` reals, with `lanes` threads to a vector.
template <class R>
void normalise(const R* y, R* x, int length, int lanes, std::int64_t batch);

/// Keeps the GPU waiting while the host enqueues what is to be timed.
void hold_stream();

}  // namespace covey::bench
