// From covey's results to bearings and beams.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <functional>
#include <numbers>
#include <vector>

#include "covey/covey.h"
#include "examples/sensor_array.h"

namespace demo {

/// The phase step from one sensor to the next, over all channels, gives the bearing.
inline double bearing(const std::vector<Sample>& waves) {
  std::complex<double> step = 0;
  for (std::size_t i = 0; i < waves.size(); ++i) {
    if (i % sensors > 0) step += waves[i] * std::conj(waves[i - 1]);
  }
  return std::asin(std::arg(step) / std::numbers::pi) * 180 / std::numbers::pi;
}

/// Solves R^H R w = wave, which passes that wave and as little else as can be.
inline std::vector<Sample> weights(covey::View<const Sample> r, std::vector<Sample> w) {
  for (int i = 0; i < sensors; ++i) {
    for (int k = 0; k < i; ++k) w[i] -= std::conj(r(0, k, i)) * w[k];
    w[i] /= r(0, i, i);
  }
  for (int i = sensors - 1; i >= 0; --i) {
    for (int k = i + 1; k < sensors; ++k) w[i] -= r(0, i, k) * w[k];
    w[i] /= r(0, i, i);
  }
  return w;
}

/// The gain towards the interferer over that towards the source, in the worst channel.
inline double null_depth(const std::vector<Sample>& triangles, double look_degrees, Emitter source,
                         Emitter interferer) {
  const auto r = covey::row_major(triangles.data(), channels, sensors, sensors);
  double worst = 0;
  for (int channel = 0; channel < channels; ++channel) {
    const std::vector<Sample> w = weights(r.slice(channel, 1), steering(look_degrees));
    worst = std::max(worst, response(w.data(), steering(interferer.degrees)) /
                                response(w.data(), steering(source.degrees)));
  }
  return 10 * std::log10(worst);
}

/// MUSIC: the bearings whose waves lie most nearly in the channels' signal subspaces, rising.
inline std::vector<double> music(const std::vector<Sample>& subspaces, std::size_t sources) {
  constexpr double step = 0.05;
  std::vector<double> fits;
  for (int i = 0; i * step <= 180; ++i) {
    const std::vector<Sample> wave = steering(i * step - 90);
    double& fit = fits.emplace_back();
    for (std::size_t first = 0; first < subspaces.size(); first += sensors)
      fit += response(&subspaces[first], wave);
  }
  std::vector<int> peaks;
  for (int i = 1; i + 1 < std::ssize(fits); ++i) {
    if (fits[i] > fits[i - 1] && fits[i] >= fits[i + 1]) peaks.push_back(i);
  }
  std::ranges::sort(peaks, std::greater{}, [&](int i) { return fits[i]; });
  std::vector<double> bearings(sources);
  for (std::size_t k = 0; k < sources; ++k) bearings[k] = peaks.at(k) * step - 90;
  std::ranges::sort(bearings);
  return bearings;
}

/// The bearings, rising, at which waves take ESPRIT's `turns`. Each is a mean over the channels.
inline std::vector<double> esprit(const std::vector<Sample>& turns, std::size_t sources) {
  std::vector<double> bearings(sources);
  std::vector<double> sines(sources);
  for (std::size_t first = 0; first < turns.size(); first += sources) {
    for (std::size_t k = 0; k < sources; ++k)
      sines[k] = std::arg(turns[first + k]) / std::numbers::pi;
    std::ranges::sort(sines);
    for (std::size_t k = 0; k < sources; ++k)
      bearings[k] += std::asin(sines[k]) * 180 / std::numbers::pi / channels;
  }
  return bearings;
}

}  // namespace demo
