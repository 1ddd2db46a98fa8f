// Triangular solves with the R that a `ThinMatrix` holds.
#pragma once

#include "kernels/lstsq/gpu/thin_matrix.h"
#include "kernels/math/rank.h"

namespace covey::kernels {

/// A vector's entries lie as R's rows do. It is also the probe of
/// `kernels/math/rank.h`.
template <Group G, class T, class Class>
class ThinTriangle {
  using R = Real<T>;
  using Matrix = ThinMatrix<G, T, Class>;
  static constexpr int slots = Matrix::head_slots;

 public:
  COVEY_DEVICE ThinTriangle(G block, Matrix& a, int n) : block_(block), a_(a), n_(n) {
    R norms2[Matrix::N]{};
    a.for_each_step([&](int place, int j) {
      unrolled<slots>(0, [&](int slot) {
        if (a.row(slot) <= j) norms2[place] = add_abs2(norms2[place], a.column(place)[slot]);
      });
    });
    a.reduce(norms2, 0, Matrix::N, Plus{});
    for_each_own([&](int slot, int) { inverses_[slot] = reciprocal(a.diagonal(slot)); });
    a.for_each_step([&](int place, int j) {
      unrolled<slots>(0, [&](int slot) {
        norms2_[slot] = select(a.row(slot) == j, norms2[place], norms2_[slot]);
        shifts_[slot] = select(a.row(slot) == j, a.scaling(place).shift(), shifts_[slot]);
      });
    });
  }

  /// Calls `visit(slot, row)` for this lane's rows of R.
  template <class Visit>
  COVEY_DEVICE void for_each_own(Visit visit) const {
    unrolled<slots>(0, [&](int slot) {
      if (a_.row(slot) < n_) visit(slot, a_.row(slot));
    });
  }

  /// That of the column with the same number as the slot's row.
  COVEY_DEVICE int shift(int slot) const { return shifts_[slot]; }

  template <bool Grows = false>
  COVEY_DEVICE void solve(T* x) const {
    a_.template for_each_step<true>([&](int place, int k) {
      T own[slots];
      unrolled<slots>(
          0, [&](int slot) { own[slot] = (Grows ? grown(x[slot]) : x[slot]) * inverses_[slot]; });
      const T solved = a_.of_row(k, own);
      unrolled<slots>(0, [&](int slot) {
        if (a_.row(slot) < k) x[slot] = add_product(x[slot], a_.column(place)[slot], -solved);
        if (a_.row(slot) == k) x[slot] = solved;
      });
    });
  }

  COVEY_DEVICE void solve_adjoint(T* x) const {
    a_.for_each_step([&](int place, int k) {
      T known = 0;
      unrolled<slots>(0, [&](int slot) {
        if (a_.row(slot) < k) known = add_product(known, conj(a_.column(place)[slot]), x[slot]);
      });
      known = a_.reduce(known, Plus{});
      unrolled<slots>(0, [&](int slot) {
        if (a_.row(slot) == k) x[slot] = (x[slot] - known) * inverses_[slot];
      });
    });
  }

  template <class Factor>
  COVEY_DEVICE R product(Factor factor) const {
    R own = 1;
    for_each_own([&](int slot, int) { own *= factor(norms2_[slot], inverses_[slot]); });
    return a_.reduce(own, Times{});
  }

  template <class Term>
  COVEY_DEVICE R sum(Term term) {
    R own = 0;
    for_each_own([&](int slot, int) { own += term(w_[slot], norms2_[slot]); });
    return a_.reduce(own, Plus{});
  }

  COVEY_DEVICE void solve_growing() { solve<true>(w_); }
  COVEY_DEVICE void solve_adjoint() { solve_adjoint(w_); }
  COVEY_DEVICE bool all(bool holds) const { return block_.warp().all(holds); }

 private:
  G block_;
  Matrix& a_;
  int n_;
  R inverses_[slots]{};
  R norms2_[slots]{};
  int shifts_[slots]{};
  T w_[slots]{};
};

}  // namespace covey::kernels
