#include "bench/machine.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <fstream>
#include <new>
#include <string_view>
#include <xsimd/xsimd.hpp>

#include "bench/noise.h"
#include "covey/executor.h"

namespace covey::bench::machine {

bool is_gpu() { return false; }

std::string name() {
  std::ifstream file("/proc/cpuinfo");
  std::string model = "CPU";
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) model = line.substr(line.find(':') + 2);
  }
  std::erase(model, ',');
  return model + " with " + simd_name();
}

std::span<const Row> standard_table() {
  struct Targets {
    const char* operation;
    std::array<double, 4> single;  ///< Up to 8, at 16, at 32, and from 64 up.
  };
  static const std::vector<Row> table = [] {
    std::vector<Row> rows;
    for (const auto& [operation, single] : {Targets{"qr", {6, 4, 2, 1}},
                                            {"lstsq", {6, 4, 2, 1}},
                                            {"power", {3, 2, 1, 1}},
                                            {"eigh", {8, 5, 3, 1}},
                                            {"eig", {4, 3, 2, 1}},
                                            {"cholesky", {3, 2.5, 2, 1}},
                                            {"solve", {3, 2.5, 2, 1}},
                                            {"inv", {3, 2.5, 2, 1}},
                                            {"svd", {8, 5, 3, 1}},
                                            {"pinv", {8, 5, 3, 1}},
                                            {"polar", {8, 5, 3, 1}}}) {
      for (const int n : {COVEY_ORDERS}) {
        // Eigen inverts these by cofactors, which is not stable.
        if (std::string_view(operation) == "inv" && n <= 4) continue;
        const double target = single.at(
            std::ranges::count_if(std::array{8, 16, 32}, [&](int edge) { return n > edge; }));
        const double half = std::max(target / 2, 1.0);
        rows.push_back({operation, {n, n}, large, {target, target, half, half}});
      }
    }
    constexpr std::array<double, 4> level{1, 1, 1, 1};
    rows.insert(rows.end(),
                {{"qr", {65, 7}, large, level},
                 {"qr", {65'536, 8}, large, level},
                 {"qr-r", {65'536, 8}, large, level},
                 {"lstsq", {65, 7}, large, level},
                 {"lstsq", {65'536, 8}, large, level},
                 {"lstsq", {32, 8}, large, level, {.right_hand_sides = 14, .ridge = 0.1}},
                 {"lstsq-shared", {65, 7}, large, {0.5, 0.5, 0.5, 0.5}}});
    return rows;
  }();
  return table;
}

std::shared_ptr<void> allocate(std::size_t bytes) {
  static constexpr std::align_val_t cache_line{64};
  return {operator new(bytes, cache_line),
          [](void* memory) { operator delete(memory, cache_line); }};
}

void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

template <class R>
void fill_with_noise(R* data, std::size_t count, std::uint64_t seed) {
  for (std::size_t i = 0; i < count; ++i) data[i] = noise<R>(i, seed);
}

template <class R>
double multiply_add_flat_out(R* sink) {
  using Batch = xsimd::batch<R>;
  constexpr int length = 1'000'000;
  std::array<Batch, 12> chains;
  for (std::size_t i = 0; i < chains.size(); ++i) chains[i] = Batch(static_cast<R>(i + 3));
  for (int step = 0; step < length; ++step) {
    for (Batch& x : chains) x = xsimd::fma(x, Batch(0.5), Batch(1));
  }
  for (const Batch& x : chains) *sink += xsimd::reduce_add(x);
  return 2.0 * length * chains.size() * Batch::size;
}

double elapsed_ns(const std::function<void()>& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

template void fill_with_noise(float*, std::size_t, std::uint64_t);
template void fill_with_noise(double*, std::size_t, std::uint64_t);
template double multiply_add_flat_out(float*);
template double multiply_add_flat_out(double*);

}  // namespace covey::bench::machine
