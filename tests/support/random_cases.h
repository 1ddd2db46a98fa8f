// Random problems for the property tests, over the whole range of each type, and the arithmetic
// that judges their answers. That is in long double, whose range holds any product of a few
// doubles.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <vector>

#include "tests/support/fixtures.h"
#include "tests/support/oracles.h"
#include "tests/support/target.h"

namespace covey::testing {

inline std::int64_t from_environment(const char* name, std::int64_t otherwise) {
  const char* const text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoll(text);
}

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }
  bool one_in(int odds) { return between(1, odds) == 1; }
  double part() { return std::uniform_real_distribution(-1.0, 1.0)(random_); }
  Layout layout() { return every_layout.at(between(0, every_layout.size() - 1)); }

  /// Mostly small, so that a million are soon judged.
  int order() {
    const int luck = between(1, 100);
    if (target().machine == Machine::host_threads || luck <= 70) return between(1, 9);
    if (luck <= 94) return between(1, 33);
    return between(1, luck <= 99 ? 70 : 140);
  }
  int count_for(int rows, int columns) {
    const int most = target().machine == Machine::host_threads ? 3 : 70;
    return between(1, std::clamp(8000 / (rows * columns), 1, most));
  }

  /// Often at one end of the type's range, subnormals included.
  template <class T>
  int exponent() {
    constexpr int top = Limits<T>::max_exponent;
    constexpr int bottom = Limits<T>::min_exponent - Limits<T>::digits;
    switch (between(0, 4)) {
      case 0:
        return between(top - 6, top);
      case 1:
        return between(bottom, Limits<T>::min_exponent + 6);
      case 2:
        return between(bottom, top);
      default:
        return between(-8, 8);
    }
  }

 private:
  std::mt19937_64 random_;
};

/// The entries of one matrix, of a random kind. A `tame` one is well conditioned, with a clear
/// dominant eigenvalue, and far from the range's ends, so nothing may flag it.
template <class T>
class RandomEntries {
 public:
  RandomEntries(Dice& dice, bool tame, int rows, int columns)
      : dice_(&dice),
        rows_(rows),
        kind_(tame ? Kind::dense : static_cast<Kind>(dice.between(0, 6))),
        shared_(tame ? dice.between(-20, 20) : dice.exponent<T>()),
        diagonal_(tame ? 4 * std::sqrt(std::max(rows, columns)) : 0),
        parts_(rows + columns),
        exponents_(rows + columns) {
    for (Wide& part : parts_) part = {dice.part() * 0.7, is_complex<T> ? dice.part() * 0.7 : 0};
    for (int& own : exponents_) own = dice.exponent<T>();
  }

  bool repeats_column(int j) const { return kind_ == Kind::repeats && j % 3 == 2; }

  T operator()(int i, int j) const {
    const Wide x = unscaled(i, j);
    const int e = exponent(i, j);
    const auto scaled = [&](double part) {
      return std::clamp<double>(std::ldexp(part, e), -Limits<T>::max(), Limits<T>::max());
    };
    return narrow<T>({scaled(x.real()), scaled(x.imag())});
  }

 private:
  enum class Kind : std::uint8_t { dense, sparse, low_rank, repeats, by_column, by_row, by_entry };

  Wide unscaled(int i, int j) const {
    if (kind_ == Kind::sparse) return dice_->one_in(3) ? dice_->between(-2, 2) / 2.0 : 0;
    if (kind_ == Kind::low_rank) return parts_[i] * std::conj(parts_[rows_ + j]);
    const Wide x{dice_->part(), dice_->part()};
    if (i != j) return x;
    return x + (i == 0 ? 6 : 1) * diagonal_;
  }

  int exponent(int i, int j) const {
    if (kind_ == Kind::by_column) return exponents_[rows_ + j];
    if (kind_ == Kind::by_row) return exponents_[i];
    return kind_ == Kind::by_entry ? dice_->exponent<T>() : shared_;
  }

  Dice* dice_;
  int rows_;
  Kind kind_;
  int shared_;
  double diagonal_;
  std::vector<Wide> parts_;
  std::vector<int> exponents_;
};

template <class T>
T not_finite(Dice& dice) {
  const double bad = dice.one_in(2) ? Limits<T>::quiet_NaN() : -Limits<T>::infinity();
  return narrow<T>(is_complex<T> && dice.one_in(2) ? Wide(0, bad) : Wide(bad));
}

/// A batch in which each matrix is of its own kind.
template <class T>
Batch<T> random_matrices(Dice& dice, const std::vector<bool>& tame, int rows, int columns) {
  Batch<T> a(std::ssize(tame), rows, columns, dice.layout());
  for (std::int64_t b = 0; b < a.count(); ++b) {
    const RandomEntries<T> entries(dice, tame[b], rows, columns);
    for (int j = 0; j < columns; ++j) {
      for (int i = 0; i < rows; ++i)
        a(b, i, j) = entries.repeats_column(j) ? a(b, i, j - 2) : entries(i, j);
    }
    if (!tame[b] && dice.one_in(12))
      a(b, dice.between(0, rows - 1), dice.between(0, columns - 1)) = not_finite<T>(dice);
  }
  return a;
}

}  // namespace covey::testing
