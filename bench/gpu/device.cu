#include <cstddef>
#include <cstdint>

#include "bench/gpu/device.h"
#include "bench/machine.h"
#include "bench/noise.h"
#include "fixtures/vendor.h"

namespace covey::bench {
namespace {

constexpr int threads = 256;

__device__ std::size_t thread_number() { return blockIdx.x * std::size_t{threads} + threadIdx.x; }

unsigned blocks_for(std::size_t count) { return (count + threads - 1) / threads; }

template <class R>
__global__ void noise_kernel(R* data, std::size_t count, std::uint64_t seed) {
  if (thread_number() < count) data[thread_number()] = noise<R>(thread_number(), seed);
}

template <class R>
__global__ void normalise_kernel(const R* y, R* x, int length, int lanes, std::size_t batch) {
  const std::size_t vector = thread_number() / lanes;
  const std::size_t first = vector * length + thread_number() % lanes;
  const std::size_t end = vector < batch ? (vector + 1) * length : 0;
  R sum = 0;
  for (std::size_t i = first; i < end; i += lanes) sum += y[i] * y[i];
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    sum += __shfl_xor_sync(~0U, sum, distance);
  for (std::size_t i = first; i < end; i += lanes) x[i] = y[i] * rsqrt(sum);
}

constexpr int chains = 8;
constexpr int chain_length = 4096;

template <class R>
__global__ void multiply_add_kernel(R* sink, R factor, R term) {
  R x[chains];
  for (int i = 0; i < chains; ++i) x[i] = R(threadIdx.x + i);
#pragma unroll 32
  for (int step = 0; step < chain_length; ++step) {
    for (R& each : x) each = each * factor + term;
  }
  R sum = 0;
  for (const R each : x) sum += each;
  if (sum < 0) *sink = sum;  // It never is, but the compiler cannot know.
}

__global__ void hold_kernel() {
  constexpr long long cycles = 200'000;
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

}  // namespace

template <class R>
void machine::fill_with_noise(R* data, std::size_t count, std::uint64_t seed) {
  noise_kernel<<<blocks_for(count), threads>>>(data, count, seed);
  vendor::check(cudaGetLastError());
}

template <class R>
void normalise(const R* y, R* x, int length, int lanes, std::int64_t batch) {
  normalise_kernel<<<blocks_for(batch * lanes), threads>>>(y, x, length, lanes, batch);
  vendor::check(cudaGetLastError());
}

template <class R>
double machine::multiply_add_flat_out(R* sink) {
  constexpr int blocks = 16384;
  multiply_add_kernel<<<blocks, threads>>>(sink, R(0.5), R(1));
  vendor::check(cudaGetLastError());
  return 2.0 * chains * chain_length * threads * blocks;
}

void hold_stream() {
  hold_kernel<<<1, 1>>>();
  vendor::check(cudaGetLastError());
}

template void machine::fill_with_noise(float*, std::size_t, std::uint64_t);
template void machine::fill_with_noise(double*, std::size_t, std::uint64_t);
template void normalise(const float*, float*, int, int, std::int64_t);
template void normalise(const double*, double*, int, int, std::int64_t);
template double machine::multiply_add_flat_out(float*);
template double machine::multiply_add_flat_out(double*);

}  // namespace covey::bench
