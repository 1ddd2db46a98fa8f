// Finds a source's bearing by power iteration, nulls an interferer through QR, and resolves two
// close sources with MUSIC and with ESPRIT, in every channel of a simulated sensor array. Runs on
// the GPU if there is one, and otherwise on the CPU.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <random>
#include <vector>

#include "covey/covey.h"
#include "examples/beams.h"
#include "examples/sensor_array.h"

namespace demo {
namespace {

constexpr Emitter source{.degrees = 20, .decibels = 0};
constexpr Emitter interferer{.degrees = -35, .decibels = 40};
// Half a beam's width apart, so that a steered beam sees one source.
constexpr std::array twins{Emitter{.degrees = 8, .decibels = 10},
                           Emitter{.degrees = 11, .decibels = 10}};
constexpr int twin_count = twins.size();

/// The arrays of a frame. `Array` is std::vector or covey::DeviceBuffer.
template <template <class...> class Array>
struct Frame {
  Array<Sample> quiet_covariances;
  Array<Sample> jammed_snapshots;
  Array<Sample> twin_covariances;
  Array<float> twin_powers = Array<float>(std::size_t{channels} * twin_count);
  Array<Sample> twin_subspaces = Array<Sample>(std::size_t{channels} * sensors * twin_count);
  Array<Sample> rotations = Array<Sample>(std::size_t{channels} * twin_count * twin_count);
  Array<float> misfits = Array<float>(std::size_t{channels} * twin_count);
  Array<Sample> twin_turns = Array<Sample>(std::size_t{channels} * twin_count);
  Array<Sample> powers = Array<Sample>(channels);
  Array<Sample> waves = Array<Sample>(std::size_t{channels} * sensors);
  Array<Sample> triangles = Array<Sample>(std::size_t{channels} * sensors * sensors);
  Array<covey::Status> status = Array<covey::Status>(std::size_t{5} * channels);

  template <class Executor>
  void solve(const Executor& on) {
    const auto flags = covey::scalars(status.data(), 5 * channels);
    covey::power_iteration(
        on, covey::row_major(quiet_covariances.data(), channels, sensors, sensors),
        covey::scalars(powers.data(), channels), covey::vectors(waves.data(), channels, sensors),
        flags.slice(0, channels), {.phase_reference = 0});
    covey::qr_r(on, covey::row_major(jammed_snapshots.data(), channels, snapshots, sensors),
                covey::row_major(triangles.data(), channels, sensors, sensors),
                flags.slice(channels, channels));
    covey::eigh(on, covey::row_major(twin_covariances.data(), channels, sensors, sensors),
                covey::vectors(twin_powers.data(), channels, twin_count),
                covey::column_major(twin_subspaces.data(), channels, sensors, twin_count),
                flags.slice(2 * channels, channels), {.select = covey::largest(twin_count)});

    // ESPRIT: one matrix takes the subspace at each sensor to the subspace at the next. Its
    // eigenvalues are the turns of the sources' waves from sensor to sensor.
    const auto subspace_from = [&](int sensor) {
      return covey::strided(twin_subspaces.data() + sensor, channels, sensors - 1, twin_count,
                            std::int64_t{sensors} * twin_count, 1, sensors);
    };
    const auto rotation = covey::row_major(rotations.data(), channels, twin_count, twin_count);
    covey::lstsq(on, subspace_from(0), subspace_from(1), rotation,
                 covey::vectors(misfits.data(), channels, twin_count),
                 flags.slice(3 * channels, channels));
    covey::eigvals(on, rotation, covey::vectors(twin_turns.data(), channels, twin_count),
                   flags.slice(4 * channels, channels));
  }
};

using HostFrame = Frame<std::vector>;

/// The mean time of `solve`, in microseconds. `wait` returns when the work is done.
template <class Solve, class Wait>
double time_per_frame(int frames, const Solve& solve, const Wait& wait) {
  solve();
  wait();
  const auto start = std::chrono::steady_clock::now();
  for (int frame = 0; frame < frames; ++frame) solve();
  wait();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
             .count() /
         frames;
}

double solve_on_gpu(HostFrame& host) {
  Frame<covey::DeviceBuffer> frame{covey::DeviceBuffer<Sample>(host.quiet_covariances),
                                   covey::DeviceBuffer<Sample>(host.jammed_snapshots),
                                   covey::DeviceBuffer<Sample>(host.twin_covariances)};
  const double time = time_per_frame(
      1000, [&] { frame.solve(covey::Cuda{}); }, [&] { frame.status.download(host.status); });
  frame.twin_subspaces.download(host.twin_subspaces);
  frame.twin_turns.download(host.twin_turns);
  frame.waves.download(host.waves);
  frame.triangles.download(host.triangles);
  return time;
}

double relative_difference(const std::vector<Sample>& found, const std::vector<Sample>& expected) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    // Magnitudes, since a row of R may take either sign.
    error += std::pow(std::abs(found[i]) - std::abs(expected[i]), 2);
    size += std::norm(expected[i]);
  }
  return std::sqrt(error / size);
}

bool run() {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every run hears the same scene.
  std::mt19937 random(1);
  HostFrame eigen{covariances(listen({source}, random)), listen({source, interferer}, random),
                  covariances(listen({twins[0], twins[1]}, random))};
  HostFrame frame = eigen;
  const double eigen_time = time_per_frame(5, [&] { eigen.solve(covey::Reference{}); }, [] {});
  const auto gpu = covey::gpu_name();
  const double time =
      gpu ? solve_on_gpu(frame) : time_per_frame(100, [&] { frame.solve(covey::Cpu{}); }, [] {});

  const double degrees = bearing(frame.waves);
  const double depth = null_depth(frame.triangles, degrees, source, interferer);
  const std::vector<double> pair = music(frame.twin_subspaces, twin_count);
  const std::vector<double> by_esprit = esprit(frame.twin_turns, twin_count);
  std::printf("%d channels of %d sensors and %d snapshots, in complex64\n", channels, sensors,
              snapshots);
  std::printf("Ran on          %s\n",
              gpu.value_or("one CPU thread, with " + covey::simd_name()).c_str());
  std::printf("Bearing         %.3f degrees by power iteration, %.3f from the truth\n", degrees,
              std::abs(degrees - source.degrees));
  std::printf("Interferer      at %.1f dB or less in every channel, through QR\n", depth);
  std::printf("Close sources   %.2f and %.2f degrees by MUSIC, for a true %g and %g\n", pair[0],
              pair[1], twins[0].degrees, twins[1].degrees);
  std::printf("                %.2f and %.2f degrees by ESPRIT, with no search\n", by_esprit[0],
              by_esprit[1]);
  std::printf(
      "Against Eigen   the eigenvectors differ by %.1e, R by %.1e, and the subspaces by %.1e\n",
      relative_difference(frame.waves, eigen.waves),
      relative_difference(frame.triangles, eigen.triangles),
      relative_difference(frame.twin_subspaces, eigen.twin_subspaces));
  std::printf("Time per frame  %.1f us; Eigen takes %.0f us\n", time, eigen_time);
  const bool all_ok =
      std::ranges::all_of(frame.status, [](auto status) { return status == covey::Status::ok; });
  const auto finds = [](double found, Emitter truth) {
    return std::abs(found - truth.degrees) < 0.1;
  };
  return all_ok && finds(degrees, source) && finds(pair[0], twins[0]) && finds(pair[1], twins[1]) &&
         finds(by_esprit[0], twins[0]) && finds(by_esprit[1], twins[1]) &&
         depth < -interferer.decibels;
}

}  // namespace
}  // namespace demo

int main() {
  try {
    if (demo::run()) return 0;
    std::fputs("demo: the results are not what the simulation calls for\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "demo: %s\n", error.what());
  }
  return 1;
}
