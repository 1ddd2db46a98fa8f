// Loads and equilibrates a general matrix, lane by lane, as `kernels/solve/scaling.h` explains.
#pragma once

#include "kernels/math/status.h"
#include "kernels/primitives/cpu/loading.h"
#include "kernels/solve/scaling.h"

namespace covey::kernels::cpu {

template <class S, int Span>
class Equilibration {
  using V = Real<S>;
  using Mask = typename V::Mask;
  using Exponents = Column<V, Span>;

 public:
  Equilibration(ChunkArena<Span>& arena, int n) : n_(n), shifts_(arena.template matrix<V>(n, 4)) {}

  /// The exponents by which each row and each column has been multiplied.
  Exponents rows() const { return shifts_.column(0); }
  Exponents columns() const { return shifts_.column(1); }

  /// Returns `non_finite`, or `rank_deficient` for a row of zeros. A lane that `retries` takes the
  /// other order.
  Verdict<V> apply(Matrix<S, Span> a, bool is_loaded, V loading, Mask retries) const {
    DiagonalLoad<V> load;
    if (is_loaded) load = DiagonalLoad<V>::of(loading, n_, [&](int i) { return a.get(i, i); });
    V least = Format<V>::infinity;
    V most = 0;
    for (int c = 0; c < a.chunks(); ++c) {
      V peak = 0;
      for (int j = 0; j < n_; ++j) peak = max(peak, magnitude_of(a.column(j)[c]));
      least = Span == 1 ? min(least, peak)
                        : select(Exponents::rows_of(c) < n_, min(least, peak), least);
      most = max(most, peak);
      rows()[c] = columns()[c] = 0;
    }
    least = -greatest<Span>(-least);
    most = greatest<Span>(most);

    Verdict<V> verdict;
    verdict.flag(is_beyond_range(max(most, magnitude_of(loading))), Status::non_finite);
    const Mask is_even = has_even_rows<V>(load.loaded_exponent(exponent_of(least)),
                                          load.loaded_exponent(exponent_of(most)));
    if (simd::any(retries || !is_even))
      verdict.flag(scale(a, load, is_even, retries), Status::rank_deficient);
    for (int i = 0; is_loaded && i < n_; ++i)
      a.set(i, i, a.get(i, i) + S{load.times_power_of_two(rows().get(i) + columns().get(i))});
    return verdict;
  }

 private:
  /// Exact for a subnormal number too.
  static V exact_exponent(S x) {
    const V own = magnitude_of(x);
    const V lifted = magnitude_of(x * power_of_two(V{Format<V>::digits}));
    return select(lifted == 0, V{no_exponent<V>},
                  select(own == 0, exponent_of(lifted) - Format<V>::digits, exponent_of(own)));
  }

  /// A row or column of zeros gets a shift that no number needs.
  static constexpr int of_zeros = -3 * Format<V>::bias;
  static V shift_to_unit(V largest) {
    return select(largest < no_exponent<V> / 2, V{of_zeros}, -largest);
  }

  /// One pass finds the rows' shifts once the columns have `of_columns`, and the columns' shifts
  /// once the rows have `of_rows`. Either may be absent.
  void find_shifts(Matrix<S, Span> a, V of_load, const Exponents* of_columns, Exponents to_rows,
                   const Exponents* of_rows, Exponents to_columns) const {
    for (int c = 0; c < a.chunks(); ++c) to_rows[c] = of_load + (of_columns ? (*of_columns)[c] : 0);
    for (int j = 0; j < n_; ++j) {
      const V of_column = of_columns ? of_columns->get(j) : 0;
      V largest = of_load + (of_rows ? of_rows->get(j) : 0);
      for (int c = 0; c < a.chunks(); ++c) {
        const V own = exact_exponent(a.column(j)[c]);
        to_rows[c] = max(to_rows[c], own + of_column);
        largest = max(largest, of_rows ? own + (*of_rows)[c] : own);
      }
      to_columns.set(j, shift_to_unit(greatest<Span>(largest)));
    }
    to_rows.update(0, n_, [](V largest, int) { return shift_to_unit(largest); });
  }

  /// Returns the lanes that have a row of zeros.
  COVEY_ROUTINE Mask scale(const Matrix<S, Span>& given, const DiagonalLoad<V>& load,
                           const Mask& is_even, const Mask& retries) const {
    const Matrix<S, Span> a = given;
    const Exponents own_rows = rows();
    const Exponents other_rows = shifts_.column(2);
    const Exponents other_columns = shifts_.column(3);
    const V of_load = load.loaded_exponent(no_exponent<V>);
    std::fill_n(other_columns.chunks, a.chunks(), V{0});
    find_shifts(a, of_load, nullptr, own_rows, nullptr, other_columns);
    own_rows.update(n_, a.chunks() * Span, [](V, int) { return V{0}; });
    find_shifts(a, of_load, &other_columns, other_rows, &own_rows, columns());

    V lead = 0;
    for (int j = 0; j < n_; ++j) {
      const V of_column = other_columns.get(j) - columns().get(j);
      for (int c = 0; c < a.chunks(); ++c)
        lead += select(is_zero(a.column(j)[c]), V{0}, other_rows[c] - own_rows[c] + of_column);
    }
    V spared = 0;
    Mask has_zero_row(false);
    for (int i = 0; i < n_; ++i) {
      spared += columns().get(i) - other_rows.get(i);
      has_zero_row = has_zero_row || own_rows.get(i) == of_zeros;
    }
    const Mask takes_columns_first =
        (prefers_columns_first(total<Span>(lead), spared) ^ retries) && !is_even;
    const Mask scales = retries || !is_even;
    const auto choose = [&](Exponents own, Exponents other) {
      own.update(0, n_, [&](V shift, int c) {
        return select(scales, select(takes_columns_first, other[c], shift), V{0});
      });
    };
    choose(own_rows, other_rows);
    choose(columns(), other_columns);
    for (int j = 0; j < n_; ++j) {
      const V of_column = columns().get(j);
      a.column(j).update(
          0, n_, [&](S x, int c) { return AnyPowerOfTwo(own_rows[c] + of_column).times(x); });
    }
    return has_zero_row;
  }

  int n_;
  Matrix<V, Span> shifts_;  ///< The last two columns are for scaling the columns first.
};

}  // namespace covey::kernels::cpu
