// The downlink of a base station: 64 antennas serve 4 users, on 3,276 subcarriers. The SVD of each
// channel gives independent streams, and water-filling shares the power among those.
//
// One user is not scheduled, so its row of the channel is zero. The SVD needs no special case for
// that: the fourth stream has no gain, and gets no power.
#include <covey/covey.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <random>
#include <span>
#include <vector>

namespace {

using Sample = std::complex<float>;

constexpr int subcarriers = 3276;
constexpr int antennas = 64;
constexpr int users = 4;
constexpr int unscheduled = 2;
constexpr float budget = 0.1F;  // The power to share out, over that of the noise.

struct Streams {
  std::vector<Sample> combiners;  ///< U, whose adjoint the users apply together.
  std::vector<float> gains;       ///< Descending.
  std::vector<Sample> beams;      ///< Vh, whose adjoint the antennas apply.
};

template <class T>
std::vector<T> on_host(const std::vector<T>& array) {
  return array;
}
template <class T>
std::vector<T> on_host(const covey::DeviceBuffer<T>& array) {
  return array.download();
}

/// `Array` is std::vector or covey::DeviceBuffer.
template <template <class...> class Array, class Executor>
Streams find_streams(Executor executor, const Array<Sample>& channels) {
  Array<Sample> u(subcarriers * users * users);
  Array<float> s(subcarriers * users);
  Array<Sample> vh(subcarriers * users * antennas);
  Array<covey::Status> status(subcarriers);
  covey::svd(executor, covey::row_major(channels, subcarriers, users, antennas),
             covey::row_major(u, subcarriers, users, users), covey::vectors(s, subcarriers, users),
             covey::row_major(vh, subcarriers, users, antennas),
             covey::scalars(status, subcarriers));
  return {on_host(u), on_host(s), on_host(vh)};
}

/// Fills each stream up to one level above its floor, 1 / gain^2. Those whose floor lies higher
/// stay dry.
std::vector<float> water_fill(std::span<const float> gains) {
  const auto floor_of = [&](std::size_t k) { return 1 / (gains[k] * gains[k]); };
  float volume = budget + floor_of(0);
  std::size_t wet = 1;
  for (; wet < gains.size() && volume / static_cast<float>(wet) > floor_of(wet); ++wet)
    volume += floor_of(wet);
  std::vector<float> powers(gains.size());
  for (std::size_t k = 0; k < wet; ++k) powers[k] = volume / static_cast<float>(wet) - floor_of(k);
  return powers;
}

}  // namespace

int main() try {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run has one channel.
  std::normal_distribution<float> normal(0, std::sqrt(0.5F));
  std::vector<Sample> channels(subcarriers * users * antennas);
  for (std::size_t i = 0; i < channels.size(); ++i) {
    if (i / antennas % users != unscheduled) channels[i] = {normal(random), normal(random)};
  }
  const Streams streams = covey::gpu_name()
                              ? find_streams(covey::Cuda{}, covey::DeviceBuffer<Sample>(channels))
                              : find_streams(covey::Cpu{}, channels);

  // Send each stream through the channel itself, and see where its power arrives.
  const auto h = covey::row_major(channels, subcarriers, users, antennas);
  const auto u = covey::row_major(streams.combiners, subcarriers, users, users);
  const auto vh = covey::row_major(streams.beams, subcarriers, users, antennas);
  double bits = 0;
  double leaked = 0;
  double wasted = 0;
  for (int f = 0; f < subcarriers; ++f) {
    const auto powers = water_fill(std::span(streams.gains).subspan(f * users, users));
    wasted += powers.back();
    for (int pair = 0; pair < users * users; ++pair) {
      const int sent = pair / users;
      const int heard = pair % users;
      Sample gain = 0;
      for (int i = 0; i < users * antennas; ++i) {
        gain += std::conj(u(f, i / antennas, heard)) * h(f, i / antennas, i % antennas) *
                std::conj(vh(f, sent, i % antennas));
      }
      const double power = powers[sent] * std::norm(gain);
      sent == heard ? bits += std::log2(1 + power) : leaked += power;
    }
  }
  std::printf("%.2f bits per subcarrier on %s, with %.0f dB of crosstalk\n", bits / subcarriers,
              covey::gpu_name().value_or("the CPU").c_str(), 10 * std::log10(leaked / subcarriers));
  // Three streams, each with a third of the budget and a gain of about 64, carry 4.9 bits.
  return std::abs(bits / subcarriers - 4.9) < 0.1 && leaked < 1e-6 && wasted == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
