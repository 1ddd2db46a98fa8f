#include <cstddef>
#include <cstdint>

#include "bench/device.h"
#include "tests/support/vendor.h"

namespace covey::bench {
namespace {

constexpr int threads = 256;

__device__ std::size_t thread_number() { return blockIdx.x * std::size_t{threads} + threadIdx.x; }

unsigned blocks_for(std::size_t count) { return (count + threads - 1) / threads; }

template <class R>
__global__ void noise_kernel(R* data, std::size_t count, std::uint64_t seed) {
  // SplitMix64.
  std::uint64_t bits = (thread_number() + (seed << 40) + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  if (thread_number() < count)
    data[thread_number()] = R(static_cast<std::int64_t>(bits)) * R(0x1p-63);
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
void fill_with_noise(R* data, std::size_t count, std::uint64_t seed) {
  noise_kernel<<<blocks_for(count), threads>>>(data, count, seed);
  vendor::check(cudaGetLastError());
}

template <class R>
void normalise(const R* y, R* x, int length, int lanes, std::int64_t batch) {
  normalise_kernel<<<blocks_for(batch * lanes), threads>>>(y, x, length, lanes, batch);
  vendor::check(cudaGetLastError());
}

template <class R>
double multiply_add_flat_out(R* sink) {
  constexpr int blocks = 16384;
  multiply_add_kernel<<<blocks, threads>>>(sink, R(0.5), R(1));
  vendor::check(cudaGetLastError());
  return 2.0 * chains * chain_length * threads * blocks;
}

void hold_stream() {
  hold_kernel<<<1, 1>>>();
  vendor::check(cudaGetLastError());
}

template void fill_with_noise(float*, std::size_t, std::uint64_t);
template void fill_with_noise(double*, std::size_t, std::uint64_t);
template void normalise(const float*, float*, int, int, std::int64_t);
template void normalise(const double*, double*, int, int, std::int64_t);
template double multiply_add_flat_out(float*);
template double multiply_add_flat_out(double*);

}  // namespace covey::bench
