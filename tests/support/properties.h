// Runs a property on random calls, and judges each matrix.
//
// COVEY_MATRICES=1000000 is the long mode, with so many for each operation. COVEY_SEED varies them.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <future>
#include <iostream>
#include <vector>

#include "tests/support/oracles.h"
#include "tests/support/random_cases.h"
#include "tests/support/suite.h"
#include "tests/support/target.h"

namespace covey::testing {

inline constexpr double limit = 30;

template <class T>
constexpr Long least = Limits<T>::min();

/// One random call, and the verdicts on its matrices.
template <class T>
struct Trial {
  Dice dice;
  int rows = dice.order();
  int columns = dice.one_in(2) ? rows : dice.order();
  std::vector<bool> tame = std::vector<bool>(dice.count_for(rows, std::max(rows, columns)));
  std::int64_t solved = 0;
  double worst = 0;

  explicit Trial(std::uint64_t seed) : dice(seed) {
    std::generate(tame.begin(), tame.end(), [&] { return dice.one_in(4); });
  }

  std::int64_t count() const { return std::ssize(tame); }
  Batch<T> matrices(int m, int n) { return random_matrices<T>(dice, tame, m, n); }

  /// `excuses(status)` says whether a matrix of finite entries may be flagged so. `ratio()`
  /// measures one that is not.
  template <class Excuses, class Ratio>
  void judge(std::int64_t matrix, Status status, bool is_finite, bool is_spoilt,
             const Excuses& excuses, const Ratio& ratio) {
    CAPTURE(matrix);
    CAPTURE(status);
    CHECK((status == Status::non_finite) == !is_finite);
    if (status == Status::ok) {
      const double found = ratio();
      CHECK(found < limit);
      worst = std::max(worst, found);
      ++solved;
    } else {
      CHECK(is_spoilt);
      CHECK((!is_finite || (!tame[matrix] && excuses(status))));
    }
  }

  /// For a result as large as `size`.
  static auto overflow_at(Long size) {
    return [=](Status status) { return status == Status::overflow && size > Limits<T>::max() / 2; };
  }

  /// The largest error over its bound, in units of the rounding that this shape may cause.
  double ratio(const Sizes& errors, const Sizes& bounds) const {
    const Sizes ratios = errors.cwiseQuotient(bounds) / (eps<T> * (rows + columns));
    return static_cast<double>(ratios.maxCoeff<Eigen::PropagateNaN>());
  }
};

struct Score {
  std::int64_t tried = 0;
  std::int64_t solved = 0;
  double worst = 0;

  void add(const Score& more) {
    *this = {tried + more.tried, solved + more.solved, std::max(worst, more.worst)};
  }
};

template <class Property>
Score try_calls(const Property& property, std::uint64_t seed, std::int64_t matrices) {
  Score score;
  const auto attempt = [&]<class T>(T) {
    Trial<T> trial(++seed);
    INFO("seed ", seed, ", ", doctest::toString<T>(), ", ", trial.rows, " x ", trial.columns);
    property(trial);
    score.add({trial.count(), trial.solved, trial.worst});
  };
  while (score.tried < matrices) {
    attempt(float{});
    attempt(double{});
    attempt(std::complex<float>{});
    attempt(std::complex<double>{});
  }
  return score;
}

template <class Property>
void for_random_calls(const char* operation, const Property& property) {
  const bool on_host_threads = target().machine == Machine::host_threads;
  const int quick = on_host_threads ? 12 : target().effort(3000, 500);
  const std::int64_t wanted = from_environment("COVEY_MATRICES", quick);
  const std::uint64_t seed = from_environment("COVEY_SEED", 0) << 32;
  // Most of the time goes on judging. The number is fixed, so that every machine tries the same.
  const int threads = wanted == quick || on_host_threads ? 1 : 8;
  std::vector<std::future<Score>> others;
  const auto share = [&](int k) { return try_calls(property, seed + (k << 28), wanted / threads); };
  for (int k = 1; k < threads; ++k) others.push_back(std::async(std::launch::async, share, k));
  Score score = share(0);
  for (auto& other : others) score.add(other.get());
  CHECK(score.solved > 0);
  if (wanted != quick) {
    std::cout << operation << ": " << score.tried << " matrices, " << score.solved
              << " ok, worst ratio " << score.worst << '\n'
              << std::flush;
  }
}

}  // namespace covey::testing
