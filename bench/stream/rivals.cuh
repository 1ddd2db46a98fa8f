// The streaming example's adaptive step on NVIDIA's libraries, in two ways. Neither looks for a bad
// frame, which would spoil its state for good.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "examples/beamformer.cuh"
#include "fixtures/vendor.h"

namespace covey::bench {

using demo::channels;
using demo::Complex;
using demo::frame_length;
using demo::rows_per_channel;
using demo::Sample;
using demo::sensors;

/// Column-major matrices, which start as a multiple of the identity, with a pointer to each.
struct Matrices {
  static std::vector<Sample> diagonals(int rows, int columns, float size) {
    std::vector<Sample> all(std::size_t{channels} * rows * columns);
    for (int k = 0; k < channels * columns; ++k) all[k * rows + k % columns] = size;
    return all;
  }

  Matrices(int rows, int columns, float size = 0)
      : entries(diagonals(rows, columns, size)),
        each(vendor::pointers(column_major(entries, channels, rows, columns))) {}

  Complex* data() const { return reinterpret_cast<Complex*>(entries.data()); }

  DeviceBuffer<Sample> entries;
  vendor::Pointers<Sample> each;
};

// A block of sensors x sensors threads takes a channel, in each of these.

/// Also starts the weights as the right-hand side, and lists them for the solver.
static __device__ void pose(const demo::Frame& frame, cuComplex** each_weight) {
  const std::size_t first = std::size_t{blockIdx.x} * sensors;
  if (threadIdx.y == 0) frame.weights[first + threadIdx.x] = frame.looks[first + threadIdx.x];
  if (threadIdx.y + threadIdx.x == 0)
    each_weight[blockIdx.x] = reinterpret_cast<cuComplex*>(frame.weights + first);
}

/// `sums` holds the covariances' transposes.
static __global__ void load_diagonal(demo::Frame frame, const Complex* sums, Complex* loaded,
                                     cuComplex** each_weight) {
  const std::size_t first = std::size_t{blockIdx.x} * sensors * sensors;
  const std::size_t i = threadIdx.x;
  const std::size_t j = threadIdx.y;
  loaded[first + i + j * sensors] =
      conj(sums[first + i + j * sensors]) + (i == j ? float{demo::ridge} : 0);
  pose(frame, each_weight);
}

inline constexpr int stacked_rows = sensors + rows_per_channel;

/// Each stack starts with the R so far.
static __global__ void stack_on_rows(demo::Frame frame, Complex* stacks, float weight,
                                     cuComplex** each_weight) {
  const std::size_t i = threadIdx.x;
  const std::size_t j = threadIdx.y;
  Complex* const column = stacks + (std::size_t{blockIdx.x} * sensors + j) * stacked_rows;
  column[i] = i <= j ? column[i] * weight : 0;
  for (std::size_t row = i; row < rows_per_channel; row += sensors)
    column[sensors + row] =
        frame.rows[(std::size_t{blockIdx.x} * rows_per_channel + row) * sensors + j];
  pose(frame, each_weight);
}

/// The quickest way, which squares the condition number.
class ByCholesky {
 public:
  void operator()(cudaStream_t stream, const demo::Frame& frame) const {
    vendor::check(cublasSetStream(vendor::blas(), stream));
    vendor::check(cublasSetWorkspace(vendor::blas(), workspace_.data(), workspace_.size()));
    vendor::check(cusolverDnSetStream(vendor::solver(), stream));
    const cuComplex one{1, 0};
    const cuComplex forget{demo::forget, 0};
    const auto* const rows = reinterpret_cast<const cuComplex*>(frame.rows);
    constexpr long long size = std::size_t{sensors} * rows_per_channel;
    vendor::check(cublasCgemmStridedBatched(
        vendor::blas(), CUBLAS_OP_N, CUBLAS_OP_C, sensors, sensors, frame_length, &one, rows,
        sensors, size, rows, sensors, size, &forget, vendor::cast(sums_.entries.data()), sensors,
        std::size_t{sensors} * sensors, channels));
    load_diagonal<<<channels, dim3(sensors, sensors), 0, stream>>>(frame, sums_.data(),
                                                                   loaded_.data(), weights_.data());
    vendor::check(cusolverDnCpotrfBatched(vendor::solver(), CUBLAS_FILL_MODE_LOWER, sensors,
                                          loaded_.each.data(), sensors, infos_.data(), channels));
    vendor::check(cusolverDnCpotrsBatched(vendor::solver(), CUBLAS_FILL_MODE_LOWER, sensors, 1,
                                          loaded_.each.data(), sensors, weights_.data(), sensors,
                                          infos_.data(), channels));
  }

 private:
  Matrices sums_{sensors, sensors};
  Matrices loaded_{sensors, sensors};
  vendor::Pointers<Sample> weights_{channels};
  DeviceBuffer<int> infos_{channels};
  DeviceBuffer<std::byte> workspace_{std::size_t{32} << 20};
};

/// The way that covey takes.
class ByQr {
 public:
  void operator()(cudaStream_t stream, const demo::Frame& frame) const {
    vendor::check(cublasSetStream(vendor::blas(), stream));
    const dim3 threads(sensors, sensors);
    const auto shape = column_major<Sample>(nullptr, channels, stacked_rows, sensors);
    stack_on_rows<<<channels, threads, 0, stream>>>(
        frame, stacks_.data(), std::sqrt(float{demo::forget}), weights_.data());
    vendor::geqrf_batched(shape, stacks_.each, tau_.each);
    const cuComplex one{1, 0};
    for (const cublasOperation_t form : {CUBLAS_OP_C, CUBLAS_OP_N}) {
      vendor::check(cublasCtrsmBatched(
          vendor::blas(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, form, CUBLAS_DIAG_NON_UNIT,
          sensors, 1, &one, stacks_.each.data(), stacked_rows, weights_.data(), sensors, channels));
    }
  }

 private:
  Matrices stacks_{stacked_rows, sensors, std::sqrt(float{demo::ridge})};
  Matrices tau_{sensors, 1};
  vendor::Pointers<Sample> weights_{channels};
};

}  // namespace covey::bench
