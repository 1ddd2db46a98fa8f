// Reduces Av = lambda Bv to the standard problem of C = L^-1 A L^-H, where B = L L^H. Each of a
// crew's first n threads works on one row or column.
//
// Both matrices are first scaled on both sides, by the powers of two that bring B's diagonal
// near 1. That changes no rounding, and lets sensors differ in gain by any factor.
//
// L^-1 mixes each row into the later ones. So if A is then graded, its rows are sorted with the
// least first, and C is graded too.
#pragma once

#include <cmath>
#include <cstdint>

#include "covey/status.h"
#include "kernels/eigh/cholesky.h"
#include "kernels/eigh/hermitian.h"
#include "kernels/eigh/ordering.h"
#include "kernels/group/crew.h"
#include "kernels/group/tile.h"
#include "kernels/math/roots.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// The tile of B is followed by this many columns of scratch.
inline constexpr int pencil_spare_columns = 2;

template <Group G, class T>
class Pencil {
  using R = Real<T>;

 public:
  COVEY_DEVICE Pencil(Crew<G> crew, Tile<T> b)
      : crew_(crew),
        n_(b.rows),
        l_(b),
        inverse_diagonal_(reinterpret_cast<R*>(b.column(b.columns))),
        rows_(reinterpret_cast<RowNote*>(b.column(b.columns + 1))) {}

  /// Overwrites `a` with C. Both tiles, and the result, are as `fetch_lower_twice` leaves them.
  /// The caller has a barrier before, and needs one after.
  COVEY_DEVICE Status reduce(Tile<T> a, R loading) {
    const bool finite = all_finite(a);
    equilibrate(a, loading);
    sort_if_graded(a);
    cholesky(crew_, n_, l_, inverse_diagonal_);
    const bool definite = is_definite();
    for_own([&](int j) { substitute<false>(a.column(j), 1); });
    crew_.sync();  // The columns of L^-1 A are written before threads take its rows.
    for_own([&](int i) { substitute<true>(&a(i, 0), a.leading); });
    crew_.sync();  // The rows are final before other threads mirror entries into them.
    for_own([&](int i) {
      for (int j = 0; j < i; ++j) a(j, i) = a(i, j);
    });
    if (!finite) return Status::non_finite;
    return definite ? Status::ok : Status::not_positive_definite;
  }

  /// The pencil's eigenvalues are those of C, times 2 to this.
  COVEY_DEVICE int exponent_of_values() const { return exponent_of_values_; }

  /// The row of C that stands for row i of A.
  COVEY_DEVICE int place_of(int i) const {
    int place = is_sorted_ ? 0 : i;
    while (is_sorted_ && rows_[place].source != i) ++place;
    return place;
  }

  /// Turns an eigenvector of C into one of the pencil, and returns its largest magnitude.
  COVEY_DEVICE Magnitude restore(T* y) const {
    for (int i = n_ - 1; i >= 0; --i) {
      T sum = y[i];
      COVEY_UNROLL_BY(4)
      for (int k = i + 1; k < n_; ++k) sum = add_product(sum, -conj(l_(k, i)), y[k]);
      y[i] = sum * inverse_diagonal_[i];
    }
    if (is_sorted_) permute<true>(y, 1, n_, [&](int k) { return rows_[k].source; });
    Magnitude size = 0;
    for (int i = 0; i < n_; ++i) {
      y[i] = y[i] * power_of_two<R>(-rows_[i].exponent);
      size = max(size, magnitude(y[i]));
    }
    return size;
  }

 private:
  struct RowNote {
    std::int16_t exponent;  ///< By which row and column i of A and B have been divided.
    std::int16_t source;    ///< The row that has been sorted to place i.
  };

  template <class Visit>
  COVEY_DEVICE void for_own(Visit visit) const {
    if (crew_.rank() < n_) visit(crew_.rank());
  }

  template <class Visit>
  COVEY_DEVICE void along_own_row(Visit visit) const {
    for_own([&](int i) {
      for (int j = 0; j < n_; ++j) visit(i, j);
    });
  }

  COVEY_DEVICE static int exponent_of(T x) { return exponent<R>(magnitude(x)); }

  COVEY_DEVICE bool all_finite(Tile<T> a) const {
    Magnitude size = 0;
    along_own_row([&](int i, int j) {
      size = max(size, max(magnitude(hermitian_entry(a(i, j), i, j)),
                           magnitude(hermitian_entry(l_(i, j), i, j))));
    });
    return is_finite<R>(crew_.combined(size, Max{}));
  }

  COVEY_DEVICE void equilibrate(Tile<T> a, R loading) {
    R diagonal = 0;
    for_own([&](int i) { diagonal = real(l_(i, i)); });
    // The load is held as a number and an exponent, since it may be beyond the type's range.
    const int unit = crew_.combined(exponent_of(diagonal), Max{}) + 1;
    const R load =
        loading * (crew_.combined(std::ldexp(diagonal, -unit), Plus{}) / static_cast<R>(n_));
    const int own =
        (load == 0 ? exponent_of(diagonal) : max(exponent_of(diagonal), exponent_of(load) + unit)) /
        2;
    for_own([&](int i) {
      rows_[i].exponent = static_cast<std::int16_t>(min(own, Format<R>::bias - 1));
    });
    crew_.sync();  // The exponents are written before other threads scale by them.

    const auto shift = [&](int i, int j) { return -rows_[i].exponent - rows_[j].exponent; };
    int largest = -4 * Format<R>::bias;
    along_own_row([&](int i, int j) {
      a(i, j) = hermitian_entry(a(i, j), i, j);
      largest = max(largest, exponent_of(a(i, j)) + shift(i, j));
    });
    exponent_of_values_ = crew_.combined(largest, Max{}) - pencil_exponent<R>;
    along_own_row([&](int i, int j) {
      a(i, j) = times_power_of_two(a(i, j), shift(i, j) - exponent_of_values_);
      l_(i, j) = times_power_of_two(l_(i, j), shift(i, j));
    });
    for_own([&](int i) { l_(i, i) = real(l_(i, i)) + std::ldexp(load, unit + shift(i, i)); });
  }

  COVEY_DEVICE void sort_if_graded(Tile<T> a) {
    crew_.sync();  // The diagonals are written before every warp reads them.
    const auto key = [&](int i) { return a.diagonal(i) * quick_reciprocal(l_.diagonal(i)); };
    is_sorted_ = has_wide_diagonal(crew_, n_, key);
    if (crew_.warp().all(!is_sorted_)) return;

    const int own = crew_.rank();
    const int place = rank_of(crew_, inverse_diagonal_, n_, own < n_ ? key(own) : 0);
    const bool has_row = is_sorted_ && own < n_;
    const auto source = [&](int k) { return rows_[k].source; };
    if (has_row) rows_[place].source = static_cast<std::int16_t>(own);
    crew_.sync();  // The order is written before threads sort a column each.
    if (has_row) {
      for (int i = 0; i < own; ++i) l_(i, own) = conj(l_(i, own));
      permute(a.column(own), 1, n_, source);
      permute(l_.column(own), 1, n_, source);
    }
    crew_.sync();  // The columns are sorted before threads sort a row each.
    if (has_row) {
      permute(&a(own, 0), a.leading, n_, source);
      permute(&l_(own, 0), l_.leading, n_, source);
    }
  }

  /// Whether the trace of B's inverse, once B has a unit diagonal, is below 1 / (4 eps). The pivots
  /// alone would pass many a singular B. Column j of L^-1 goes to the free part of row j.
  COVEY_DEVICE bool is_definite() const {
    R share = 0;
    for_own([&](int j) {
      R norm2 = abs2(inverse_diagonal_[j]);
      for (int i = j + 1; i < n_; ++i) {
        T sum = l_(i, j) * inverse_diagonal_[j];
        COVEY_UNROLL_BY(4)
        for (int k = j + 1; k < i; ++k) sum = add_product(sum, l_(i, k), l_(j, k));
        l_(j, i) = sum * -inverse_diagonal_[i];
        norm2 = add_abs2(norm2, l_(j, i));
      }
      share = norm2 * real(l_(j, j));
    });
    return 4 * Format<R>::epsilon * crew_.combined(share, Plus{}) < 1;
  }

  /// x = L^-1 x, or the same with L conjugated.
  template <bool Conjugated>
  COVEY_DEVICE void substitute(T* x, int stride) const {
    for (int i = 0; i < n_; ++i) {
      T sum = x[i * stride];
      COVEY_UNROLL_BY(4)
      for (int k = 0; k < i; ++k)
        sum = add_product(sum, Conjugated ? -conj(l_(i, k)) : -l_(i, k), x[k * stride]);
      x[i * stride] = sum * inverse_diagonal_[i];
    }
  }

  Crew<G> crew_;
  int n_;
  Tile<T> l_;
  R* inverse_diagonal_;
  RowNote* rows_;
  int exponent_of_values_ = 0;
  bool is_sorted_ = false;
};

}  // namespace covey::kernels
