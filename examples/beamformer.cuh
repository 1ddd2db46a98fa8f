// An adaptive (MVDR) beamformer whose whole frame is one CUDA graph: the samples go up, each
// channel's weights adapt to them, and the beam comes down.
#pragma once

#include <covey/covey.h>
#include <cuda_runtime.h>

#include <cmath>
#include <cstddef>
#include <cuda/std/complex>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "examples/sensor_array.h"

namespace demo {

using Complex = cuda::std::complex<float>;

inline constexpr int frame_length = 16;  ///< In snapshots.
inline constexpr double forget = 0.9;
inline constexpr double ridge = 10;  ///< Keeps a channel solvable when a sensor is silent.
/// Below its snapshots, a channel has a row for each sensor, which makes up for the ridge that the
/// frame forgets.
inline constexpr int rows_per_channel = frame_length + sensors;

/// For each channel, `rows` rows that end in `size` times the identity.
inline std::vector<Sample> ending_in_identity(int rows, double size) {
  std::vector<Sample> all(std::size_t{channels} * rows * sensors);
  const auto matrices = covey::row_major(all, channels, rows, sensors);
  for (int channel = 0; channel < channels; ++channel) {
    for (int i = 0; i < sensors; ++i)
      matrices(channel, rows - sensors + i, i) = static_cast<float>(size);
  }
  return all;
}

inline void check(cudaError_t code) {
  if (code != cudaSuccess) throw std::runtime_error(cudaGetErrorString(code));
}

/// One frame in the GPU's memory.
struct Frame {
  Complex* rows;     ///< Per channel, the conjugated snapshots, and the ridge's rows.
  Complex* looks;    ///< The wave to pass.
  Complex* weights;  ///< Not yet normalised.
  covey::Status* updated;
  covey::Status* solved;
};

/// Keeps each channel's covariance, with the ridge, as its triangular root, and solves with that.
class Adapter {
 public:
  void operator()(cudaStream_t stream, const Frame& frame) const {
    const covey::Cuda gpu{.stream = stream};
    const auto r = covey::row_major(roots_, channels, sensors, sensors);
    covey::qr_update(gpu, covey::row_major(frame.rows, channels, rows_per_channel, sensors), r,
                     covey::scalars(frame.updated, channels), {.forget = forget});
    covey::cholesky_solve(gpu, r, covey::vectors(frame.looks, channels, sensors),
                          covey::vectors(frame.weights, channels, sensors),
                          covey::scalars(frame.solved, channels),
                          {.triangle = covey::Triangle::upper});
  }

 private:
  covey::DeviceBuffer<Sample> roots_{ending_in_identity(sensors, std::sqrt(ridge))};
};

/// A dead sensor is left out of the wave. It has no noise, and would otherwise get all the weight.
static __global__ void steer(Frame frame, const Complex* wave) {
  const std::size_t channel = blockIdx.x;
  bool is_dead = true;
  for (int t = 0; t < frame_length; ++t)
    is_dead &= frame.rows[(channel * rows_per_channel + t) * sensors + threadIdx.x] == 0.0F;
  frame.looks[channel * sensors + threadIdx.x] = is_dead ? 0 : wave[threadIdx.x];
}

/// A flagged channel is muted for this frame.
static __global__ void form_beam(Frame frame, Complex* beam) {
  const std::size_t channel = blockIdx.x;
  const std::size_t snapshot = channel * frame_length + threadIdx.x;
  Complex sum = 0;
  float gain = 0;
  for (int i = 0; i < sensors; ++i) {
    const Complex weight = frame.weights[channel * sensors + i];
    sum += frame.rows[(channel * rows_per_channel + threadIdx.x) * sensors + i] * weight;
    gain += real(conj(frame.looks[channel * sensors + i]) * weight);
  }
  const bool is_ok =
      frame.updated[channel] == covey::Status::ok && frame.solved[channel] == covey::Status::ok;
  beam[snapshot] = is_ok && gain > 0 ? conj(sum) / gain : 0;
}

class Beamformer {
 public:
  /// `adapt(stream, frame)` enqueues the work from the rows and the looks to the weights.
  template <class Adapt>
  Beamformer(double degrees, const Adapt& adapt) : wave_(steering(degrees)) {
    const Frame frame{reinterpret_cast<Complex*>(rows_.data()), looks_.data(), weights_.data(),
                      updated_.data(), solved_.data()};
    cudaStream_t stream = nullptr;
    check(cudaStreamCreate(&stream));
    stream_.reset(stream);

    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    constexpr std::size_t row_bytes = sensors * sizeof(Sample);
    check(cudaMemcpy2DAsync(frame.rows, rows_per_channel * row_bytes, input().data(),
                            frame_length * row_bytes, frame_length * row_bytes, channels,
                            cudaMemcpyDefault, stream));
    steer<<<channels, sensors, 0, stream>>>(frame, reinterpret_cast<Complex*>(wave_.data()));
    adapt(stream, frame);
    form_beam<<<channels, frame_length, 0, stream>>>(frame,
                                                     reinterpret_cast<Complex*>(beam_.get()));
    cudaGraph_t captured = nullptr;
    check(cudaStreamEndCapture(stream, &captured));

    cudaGraphExec_t graph = nullptr;
    check(cudaGraphInstantiate(&graph, captured));
    graph_.reset(graph);
    check(cudaGraphDestroy(captured));
  }

  /// Where the next frame's rows go.
  std::span<Sample> input() const { return {input_.get(), snapshot_count * sensors}; }

  /// Returns a sample for each channel and snapshot.
  std::span<const Sample> run_frame() const {
    check(cudaGraphLaunch(graph_.get(), stream_.get()));
    check(cudaStreamSynchronize(stream_.get()));
    return {beam_.get(), snapshot_count};
  }

 private:
  static constexpr std::size_t snapshot_count = std::size_t{channels} * frame_length;
  static constexpr std::size_t sensor_count = std::size_t{channels} * sensors;

  template <class T>
  using Owned = std::unique_ptr<T, cudaError_t (*)(T*)>;

  /// Host memory that the GPU can reach.
  static Owned<Sample> pinned(std::size_t count) {
    Sample* memory = nullptr;
    check(cudaMallocHost(&memory, count * sizeof(Sample)));
    return {memory, [](Sample* own) { return cudaFreeHost(own); }};
  }

  covey::DeviceBuffer<Sample> wave_;
  covey::DeviceBuffer<Sample> rows_{
      ending_in_identity(rows_per_channel, std::sqrt((1 - forget) * ridge))};
  covey::DeviceBuffer<Complex> looks_{sensor_count};
  covey::DeviceBuffer<Complex> weights_{sensor_count};
  covey::DeviceBuffer<covey::Status> updated_{std::vector<covey::Status>(channels)};
  covey::DeviceBuffer<covey::Status> solved_{std::vector<covey::Status>(channels)};
  Owned<Sample> input_ = pinned(snapshot_count * sensors);
  Owned<Sample> beam_ = pinned(snapshot_count);
  Owned<CUstream_st> stream_{nullptr, cudaStreamDestroy};
  Owned<CUgraphExec_st> graph_{nullptr, cudaGraphExecDestroy};
};

}  // namespace demo
